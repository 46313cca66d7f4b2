package dev.averti.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.api.CrossShardTransactionException;
import dev.averti.it.jdbc.OnBothMaps.Maps;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Transactions that write on one shard and read any. */
class OneShardTransactionTest {
  private static final String BUMP = "UPDATE items SET stock = stock + 1 WHERE id = 2";
  private static final String LOOK = "SELECT SUM(stock) FROM items";

  private static long value(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getLong(1);
    }
  }

  @OnBothMaps
  void throughJdbc(Sides sides) throws Exception {
    sides.compare(
        t -> {
          Connection connection = t.connection;
          connection.setAutoCommit(false);
          Savepoint start = connection.setSavepoint();
          t.sql(BUMP, LOOK);
          Savepoint named = connection.setSavepoint("it's odd");
          t.sql(BUMP, "INSERT INTO items (id) VALUES (2)", LOOK);
          connection.rollback(named);
          t.sql(LOOK);
          connection.rollback(start);
          t.run("a later savepoint is gone", () -> connection.rollback(named));
          t.sql(LOOK, "UPDATE items SET stock = 0 WHERE id = 1");
          connection.releaseSavepoint(start);
          t.run("released", () -> connection.rollback(start));
          connection.commit();
          t.sql(BUMP);
          connection.rollback();
          t.sql(BUMP);
          connection.setAutoCommit(true);
          t.sql("ROLLBACK", LOOK);
          connection.setReadOnly(true);
          t.sql(BUMP, "UPDATE items SET stock = 0 WHERE name = 'item 2'", LOOK);
        });
  }

  @OnBothMaps
  void throughSql(Sides sides) throws Exception {
    sides.compare(
        t -> {
          t.sql(
              "BEGIN",
              BUMP,
              "SAVEPOINT a",
              BUMP,
              "ROLLBACK TO SAVEPOINT A",
              "RELEASE SAVEPOINT a",
              "ROLLBACK TO a",
              "COMMIT",
              LOOK);
          t.sql("START TRANSACTION", BUMP, "ROLLBACK WORK AND CHAIN", BUMP, "ROLLBACK", LOOK);
          t.sql("BEGIN", BUMP, "BEGIN", BUMP, "ROLLBACK", LOOK);
          t.sql("START TRANSACTION READ ONLY", LOOK, BUMP, "COMMIT");
          t.sql("SET TRANSACTION READ ONLY", BUMP, "COMMIT", BUMP, LOOK);
          t.sql(
              "SET autocommit = 0",
              "SELECT @@autocommit",
              BUMP,
              "ROLLBACK",
              BUMP,
              "SELECT @@autocommit",
              "SET autocommit = 1",
              "ROLLBACK",
              LOOK);
          t.sql(
              "BEGIN",
              BUMP,
              "CREATE TABLE commits_first (n INT)",
              "ROLLBACK",
              "DROP TABLE commits_first",
              LOOK);
          t.sql("BEGIN", BUMP, "SET TRANSACTION READ ONLY", "ROLLBACK", LOOK);
          t.sql("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
          t.see("isolation", t.connection::getTransactionIsolation);
          t.sql("SET SESSION TRANSACTION READ ONLY");
          t.see("read-only", t.connection::isReadOnly);
        });
  }

  @Test
  void onOneShardRoutinesAndXaMayControlTheTransaction() throws Exception {
    Maps.one()
        .compare(
            t -> {
              t.sql(
                  "CREATE PROCEDURE opens() BEGIN START TRANSACTION; " + BUMP + "; END",
                  "CREATE PROCEDURE closes() COMMIT");
              t.sql(
                  "CALL opens()",
                  BUMP,
                  "ROLLBACK",
                  LOOK,
                  "BEGIN",
                  BUMP,
                  "CALL closes()",
                  BUMP,
                  "ROLLBACK",
                  LOOK);
              t.sql(
                  "XA START 'x'",
                  BUMP,
                  "XA END 'x'",
                  "XA PREPARE 'x'",
                  "XA COMMIT 'x'",
                  BUMP,
                  "ROLLBACK",
                  LOOK);
              t.sql(
                  "BEGIN",
                  BUMP,
                  "CREATE TABLE oops (",
                  "ROLLBACK",
                  LOOK,
                  "DROP PROCEDURE opens",
                  "DROP PROCEDURE closes");
            });
  }

  @Test
  void aWriteOnASecondShardChangesNothingAndLeavesTheTransactionOpen() throws Exception {
    Sides sides = Maps.four();
    sides.reset();
    try (Connection connection = sides.sharded("");
        Statement statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.execute(BUMP);
      for (String second :
          List.of(
              "UPDATE items SET stock = 0 WHERE id = 1",
              "DELETE FROM items WHERE name = 'item 1'",
              "INSERT INTO notes (body) VALUES ('a')",
              "SELECT * FROM items WHERE id = 1 FOR UPDATE")) {
        assertThatThrownBy(() -> statement.execute(second))
            .isInstanceOf(CrossShardTransactionException.class)
            .hasMessageContaining("shard s1");
      }
      assertThat(statement.executeUpdate("UPDATE items SET stock = 0 WHERE id = 1 AND stock < 0"))
          .isZero();
      statement.execute(BUMP);
      connection.commit();
      assertThat(value(connection, LOOK)).isEqualTo(362);
      assertThat(value(connection, "SELECT COUNT(*) FROM notes")).isZero();
    }
  }

  @OnBothMaps
  void aBatchThatChangesNothingIsNoWrite(Sides sides) throws Exception {
    sides.compare(
        t -> {
          t.connection.setAutoCommit(false);
          Statement batch = t.connection.createStatement();
          batch.addBatch("DELETE FROM items WHERE id = 1 AND stock < 0");
          t.see("batch", batch::executeBatch);
          t.sql(BUMP, "COMMIT", LOOK);
        });
  }

  @Test
  void aKeylessWriteSeesPastTheSnapshotOfAPinnedConnection() throws Exception {
    Sides sides = Maps.four();
    sides.reset();
    try (Connection connection = sides.sharded("")) {
      value(connection, "SELECT GET_LOCK('pins home', 0)");
      connection.setAutoCommit(false);
      assertThat(value(connection, LOOK)).isEqualTo(360);
      sides.cluster.shard(0).execute("UPDATE items SET name = 'new' ORDER BY id LIMIT 1");
      sides.cluster.shard(1).execute("UPDATE items SET name = 'new' ORDER BY id LIMIT 1");
      assertThatThrownBy(
              () -> connection.createStatement().execute("DELETE FROM items WHERE name = 'new'"))
          .isInstanceOf(CrossShardTransactionException.class);
    }
  }

  @Test
  void theIsolationLevelAppliesOnEachShard() throws Exception {
    Sides sides = Maps.four();
    for (int level :
        List.of(Connection.TRANSACTION_REPEATABLE_READ, Connection.TRANSACTION_READ_COMMITTED)) {
      sides.reset();
      try (Connection reader = sides.sharded("");
          Connection writer = sides.sharded("")) {
        reader.setTransactionIsolation(level);
        reader.setAutoCommit(false);
        assertThat(value(reader, LOOK)).isEqualTo(360);
        writer.createStatement().execute(BUMP);
        assertThat(value(reader, LOOK))
            .isEqualTo(level == Connection.TRANSACTION_READ_COMMITTED ? 361 : 360);
        reader.createStatement().execute("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        writer.createStatement().execute(BUMP);
        assertThat(value(reader, LOOK))
            .isEqualTo(level == Connection.TRANSACTION_READ_COMMITTED ? 362 : 361);
      }
    }
  }

  @Test
  void aTransactionThatLosesAConnectionCanOnlyRollBack() throws Exception {
    Sides sides = Maps.four();
    sides.reset();
    try (Connection connection = sides.sharded("")) {
      connection.setAutoCommit(false);
      connection.createStatement().execute(BUMP);
      sides
          .cluster
          .shard(1)
          .execute("KILL " + value(connection, "SELECT CONNECTION_ID() FROM items WHERE id = 2"));
      assertThatThrownBy(() -> connection.createStatement().execute(BUMP))
          .hasMessageContaining("shard s1");
      assertThatThrownBy(() -> value(connection, "SELECT stock FROM items WHERE id = 1"))
          .hasFieldOrPropertyWithValue("SQLState", "40001");
      assertThatThrownBy(connection::commit).hasFieldOrPropertyWithValue("SQLState", "40001");
      assertThat(value(connection, LOOK)).isEqualTo(360);
    }
  }

  @Test
  void withOneConnectionAShardOppositeOrdersDoNotHang() throws Exception {
    Sides sides = Maps.four();
    sides.reset();
    CyclicBarrier bothHoldOne = new CyclicBarrier(2);
    ExecutorService threads = Executors.newFixedThreadPool(2);
    for (boolean autoCommit : List.of(true, false)) {
      List<Callable<Long>> readers =
          List.of(1, 2).stream()
              .<Callable<Long>>map(
                  id ->
                      () -> {
                        try (Connection connection = sides.sharded("&maxPoolSize=1")) {
                          connection.setAutoCommit(autoCommit);
                          ResultSet open =
                              connection
                                  .createStatement()
                                  .executeQuery("SELECT stock FROM items WHERE id = " + id);
                          bothHoldOne.await();
                          long other =
                              value(connection, "SELECT stock FROM items WHERE id = " + (3 - id));
                          open.next();
                          return open.getLong(1) + other;
                        }
                      })
              .toList();
      for (Future<Long> sum : threads.invokeAll(readers)) {
        assertThat(sum.get()).isEqualTo(30);
      }
    }
    threads.shutdown();
  }

  @Test
  void aResultSetOutlivesItsPhysicalConnection() throws Exception {
    Sides sides = Maps.four();
    sides.reset();
    try (Connection connection = sides.sharded("&maxPoolSize=2")) {
      ResultSet rows =
          connection
              .createStatement()
              .executeQuery("SELECT CONNECTION_ID(), name, NOW() FROM items WHERE id = 2");
      rows.next();
      sides.cluster.shard(1).execute("KILL " + rows.getLong(1));
      Transcript transcript = new Transcript(connection);
      transcript.sql(BUMP, BUMP);
      assertThat(transcript.lines.get(1)).contains("[[1]]");
      assertThat(rows.getString("name")).isEqualTo("item 2");
      assertThat(rows.getMetaData().getPrecision(2)).isEqualTo(20);
      assertThat(rows.getTimestamp(3)).isNotNull();
    }
  }
}
