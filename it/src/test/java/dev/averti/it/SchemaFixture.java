package dev.averti.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.SharedServers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Three shards and one server, whose schemas a test changes. Keys 1, 2 and 42 are on s0 to s2. */
final class SchemaFixture implements AutoCloseable {
  static final String OWNERS =
      "schemes: {default: {type: hash, owners: {s0: '900-1023', s1: '300-899', s2: '0-299'}}}\n";

  final LocalCluster cluster;
  final Database single;
  final Connection sharded;
  final Connection reference;

  SchemaFixture(String tables) throws SQLException {
    this(SharedServers.newCluster(3), OWNERS + tables);
  }

  SchemaFixture(LocalCluster cluster, String map) throws SQLException {
    this.cluster = cluster;
    single = SharedServers.referenceServer().createDatabase(cluster.name());
    Operator.apply(cluster, cluster.map(map));
    sharded = DriverManager.getConnection(cluster.url() + "&nonAtomic=true");
    reference = single.connect();
  }

  /** A statement's rows or count as text, or its error's class, state and code. */
  static List<String> outcome(Connection connection, String sql) {
    try (Statement statement = connection.createStatement()) {
      if (!statement.execute(sql)) {
        return List.of("count " + statement.getUpdateCount());
      }
      ResultSet rows = statement.getResultSet();
      List<String> lines = new ArrayList<>();
      while (rows.next()) {
        List<String> cells = new ArrayList<>();
        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
          cells.add(rows.getString(i));
        }
        lines.add(String.join(", ", cells));
      }
      return lines;
    } catch (SQLException e) {
      String detail = e instanceof SQLFeatureNotSupportedException ? " " + e.getMessage() : "";
      return List.of("error " + e.getErrorCode(), e.getSQLState(), e.getClass().getName() + detail);
    }
  }

  private String named(String sql) {
    return sql.replace("$db", cluster.name());
  }

  /** Runs statements that must succeed alike on both sides, and returns the last outcome. */
  List<String> both(String... statements) {
    List<String> expected = List.of();
    for (String sql : statements) {
      expected = outcome(reference, named(sql));
      assertThat(expected).as(sql).noneMatch(line -> line.startsWith("error "));
      assertThat(outcome(sharded, named(sql))).as(sql).isEqualTo(expected);
    }
    return expected;
  }

  /** Runs a statement that must fail alike on both sides, and returns the shards' error. */
  SQLException bothFail(String sql) {
    SQLException expected = failure(reference, sql);
    SQLException actual = failure(sharded, sql);
    assertThat(actual.getErrorCode()).as(actual.toString()).isEqualTo(expected.getErrorCode());
    assertThat(actual.getSQLState()).isEqualTo(expected.getSQLState());
    return actual;
  }

  SQLException failure(Connection connection, String sql) {
    SQLException failure = catchThrowableOfType(SQLException.class, () -> run(connection, sql));
    assertThat((Throwable) failure).as(sql).isNotNull();
    return failure;
  }

  void refuses(String sql, String reason) {
    assertThat((Throwable) failure(sharded, sql))
        .as(sql)
        .isInstanceOf(SQLFeatureNotSupportedException.class)
        .hasMessageContaining(reason);
  }

  void run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(named(sql));
    }
  }

  /** The first value that a query gives on each shard. */
  List<String> onEachShard(String sql) throws SQLException {
    List<String> values = new ArrayList<>();
    for (Database shard : cluster.shards()) {
      try (Connection connection = shard.connect()) {
        values.add(outcome(connection, sql).get(0));
      }
    }
    return values;
  }

  /** Checks that every shard has the table as the one server does. */
  void assertDefinedAlike(String table) throws SQLException {
    String show = "SHOW CREATE TABLE " + table;
    assertThat(onEachShard(show)).containsOnly(outcome(reference, show).get(0));
  }

  @Override
  public void close() throws SQLException {
    try (reference) {
      sharded.close();
    }
  }
}
