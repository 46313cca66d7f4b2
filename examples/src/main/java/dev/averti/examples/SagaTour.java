package dev.averti.examples;

import dev.averti.api.SagaException;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.Relay;
import java.io.IOException;
import java.io.PrintStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;

/** The tour's step in which a transfer loses its second shard, and the {@link Bank} reverses it. */
final class SagaTour {
  private static final Relay.Step SECOND_COMMIT = new Relay.Step("'part'.*\ncommit", false);

  private SagaTour() {}

  /** Makes a cluster of its own on the shop's servers, behind a relay that can cut connections. */
  static void run(LocalCluster shop, PrintStream out)
      throws IOException, SQLException, InterruptedException {
    LocalCluster cluster =
        LocalCluster.create(
            shop.zooKeeper(),
            shop.name() + "_bank",
            shop.shards().stream().map(Database::server).toList());
    String hook = "sagaHook=" + Bank.Reversal.class.getName();
    try (Relay relay = new Relay(cluster, "tables:\n" + Bank.TABLES);
        Connection connection = DriverManager.getConnection(relay.url("tour") + "&" + hook);
        Statement statement = connection.createStatement()) {
      for (String sql : Bank.SCHEMA) {
        statement.execute(sql);
      }
      statement.execute("INSERT INTO accounts VALUES (1, 1000), (2, 1000)");
      connection.setAutoCommit(false);
      out.printf("  The URL has %s.%n", hook);
      out.println("  Transfer 'rent' moves 300 from account 1 to account 2, on another shard.");
      Bank.transfer(connection, 1, 2, 300, "rent");
      out.println("  Transfer 'gift' moves 50, but loses its second shard between the commits.");
      var unused = relay.cut("tour", SECOND_COMMIT, server -> {});
      try {
        Bank.transfer(connection, 1, 2, 50, "gift");
      } catch (SagaException e) {
        out.println("    " + e);
      }
      connection.setAutoCommit(true);
      awaitReversal(statement);
      out.println("  The hook has reversed the half that committed:");
      Table.of(statement.executeQuery("SELECT * FROM entries ORDER BY reference DESC, cents"))
          .print(out);
    }
  }

  private static void awaitReversal(Statement statement) throws SQLException, InterruptedException {
    Instant deadline = Instant.now().plusSeconds(60);
    while (Instant.now().isBefore(deadline)) {
      try (ResultSet sum = statement.executeQuery("SELECT SUM(cents) FROM entries")) {
        if (sum.next() && sum.getLong(1) == 0) {
          return;
        }
      }
      Thread.sleep(100);
    }
    throw new SQLException("No driver has compensated the transfer.");
  }
}
