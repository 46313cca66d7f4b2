package dev.averti.shardctl;

import dev.averti.cluster.Cluster;
import java.sql.SQLException;
import java.sql.Statement;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "explain", description = "Show which shards a statement would go to. Runs nothing.")
final class Explain extends SqlCommand {
  @Parameters(index = "1", paramLabel = "SQL", description = "One statement.")
  String sql = "";

  @Override
  void run(Statement statement, Cluster cluster) throws SQLException {
    print(statement.executeQuery("EXPLAIN SHARDS " + sql));
  }
}
