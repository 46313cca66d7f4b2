package dev.averti.it.commit;

import static dev.averti.it.kit.Await.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.examples.local.Database;
import dev.averti.it.kit.Fixture;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.Twin;
import dev.averti.support.SqlSupplier;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What a statement has read, or found missing, stays so for as long as on one server. Keys 4, 2, 5,
 * 1 are on s0 to s3.
 */
class SourceLocksTest {
  private static Twin twin;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  @BeforeAll
  static void start() throws Exception {
    twin =
        new Twin(
            new Fixture(
                """
                tables:
                  cart: {key: k}
                  sold: {key: k}
                  tags: {key: k, indexes: [label]}
                  rates: {reference: true}
                """,
                """
                CREATE TABLE cart (k INT, sku INT, qty INT, PRIMARY KEY (k, sku));
                CREATE TABLE sold (id INT PRIMARY KEY AUTO_INCREMENT, k INT, sku INT, KEY (k));
                CREATE TABLE tags (k INT PRIMARY KEY, label INT, KEY (label));
                CREATE TABLE rates (id INT PRIMARY KEY, n INT);
                CREATE TABLE notes (id INT PRIMARY KEY, n INT);
                INSERT INTO cart VALUES (1, 1, 1), (2, 2, 1), (4, 4, 1);
                INSERT INTO sold VALUES (1, 1, 1), (2, 2, 1);
                INSERT INTO rates VALUES (1, 1);
                INSERT INTO notes VALUES (1, 1);
                """));
  }

  @AfterEach
  void end() throws SQLException {
    threads.shutdownNow();
    twin.restore();
  }

  @AfterAll
  static void stop() throws Exception {
    twin.close();
  }

  private static List<SqlSupplier<Connection>> sides() {
    return List.of(twin.reference()::connect, twin.cluster()::connect);
  }

  private static List<String> run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return statement.execute(sql)
          ? Rows.of(statement.getResultSet()).texts()
          : List.of("count " + statement.getUpdateCount());
    }
  }

  private static Connection begin(SqlSupplier<Connection> side, String level) throws SQLException {
    Connection connection = side.get();
    run(connection, "SET SESSION TRANSACTION ISOLATION LEVEL " + level);
    connection.setAutoCommit(false);
    return connection;
  }

  /** Starts a statement, and returns once it has ended or waits for a lock. */
  private Future<?> started(Connection connection, String sql) throws Exception {
    Future<?> result = threads.submit(() -> run(connection, sql));
    List<Database> all = new ArrayList<>(twin.cluster().shards());
    all.add(twin.reference());
    eventually(() -> assertThat(result.isDone() || RivalsTest.hasWaiter(all)).isTrue());
    return result;
  }

  /** Rolls back the holder and its rival, and says whether the rival had to wait for that. */
  private boolean holdsUp(Connection holder, SqlSupplier<Connection> side, String sql)
      throws Exception {
    try (Connection rival = begin(side, "REPEATABLE READ")) {
      Future<?> result = started(rival, sql);
      boolean waits = !result.isDone();
      holder.rollback();
      result.get(1, MINUTES);
      rival.rollback();
      return waits;
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT k, sku FROM cart WHERE k = 1 | UPDATE cart SET qty = 5 WHERE k = 1
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, sku FROM cart WHERE qty = 1 | UPDATE cart SET qty = 5 WHERE k = 1
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, sku FROM cart WHERE qty = 9 | INSERT INTO cart VALUES (5, 5, 9)
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, sku FROM cart WHERE sku = 1 FOR UPDATE | INSERT INTO cart VALUES (5, 1, 1)
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, (SELECT MAX(id) FROM sold WHERE k = 1) FROM cart WHERE k = 1 FOR UPDATE | DELETE FROM sold WHERE k = 1
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, c.sku FROM cart c JOIN notes n ON n.n = c.qty | UPDATE notes SET n = 2
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, n FROM rates | UPDATE rates SET n = 2
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, COUNT(*) FROM tags WHERE label = 7 | INSERT INTO tags VALUES (5, 7)
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) VALUES (2, (SELECT qty FROM cart WHERE k = 1)) | UPDATE cart SET qty = 5 WHERE k = 1
          REPEATABLE READ | true  | INSERT INTO notes SELECT 2, SUM(qty) FROM cart | UPDATE cart SET qty = 5 WHERE k = 1
          REPEATABLE READ | true  | UPDATE sold SET sku = (SELECT SUM(qty) FROM cart) WHERE k = 2 | UPDATE cart SET qty = 5 WHERE k = 1
          REPEATABLE READ | true  | UPDATE sold s JOIN cart c ON c.sku = s.sku SET s.sku = c.qty + 7 WHERE s.id = 2 | UPDATE cart SET qty = 5 WHERE k = 1
          REPEATABLE READ | true  | DELETE FROM sold WHERE id = 2 AND sku NOT IN (SELECT sku FROM cart WHERE k = 5) | INSERT INTO cart VALUES (5, 1, 1)
          REPEATABLE READ | false | INSERT INTO sold (k, sku) SELECT k, sku FROM cart WHERE k = 1 | SELECT * FROM cart WHERE k = 1 LOCK IN SHARE MODE
          REPEATABLE READ | false | INSERT INTO sold (k, sku) SELECT 2, COUNT(*) > 0 FROM information_schema.tables WHERE table_schema = DATABASE() | UPDATE cart SET qty = 5 WHERE k = 1
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, n FROM notes JOIN information_schema.collations c ON c.id = notes.id | UPDATE notes SET n = 2
          REPEATABLE READ | true  | INSERT INTO sold (k, sku) SELECT 2, qty FROM cart JOIN information_schema.collations c ON c.id = cart.sku | UPDATE cart SET qty = 5 WHERE k = 1
          READ COMMITTED  | false | INSERT INTO sold (k, sku) SELECT 2, sku FROM cart WHERE k = 1 | UPDATE cart SET qty = 5 WHERE k = 1
          READ COMMITTED  | false | UPDATE sold SET sku = (SELECT SUM(qty) FROM cart) WHERE k = 2 | UPDATE cart SET qty = 5 WHERE k = 1
          READ COMMITTED  | true  | INSERT INTO sold (k, sku) VALUES (2, (SELECT qty FROM cart WHERE k = 1)) | UPDATE cart SET qty = 5 WHERE k = 1
          READ COMMITTED  | true  | DELETE FROM sold WHERE k = 2 AND sku IN (SELECT sku FROM cart WHERE k = 1) | UPDATE cart SET qty = 5 WHERE k = 1
          SERIALIZABLE    | true  | INSERT INTO sold (k, sku) SELECT k, sku FROM cart WHERE k = 2 | UPDATE cart SET qty = 5 WHERE k = 2
          SERIALIZABLE    | true  | SELECT * FROM cart WHERE sku = 9 FOR UPDATE | INSERT INTO cart VALUES (5, 9, 1)
          SERIALIZABLE    | true  | SELECT * FROM cart WHERE sku = 2 ORDER BY qty LIMIT 1 FOR UPDATE | INSERT INTO cart VALUES (5, 2, 0)
          SERIALIZABLE    | true  | SELECT COUNT(*) FROM cart WHERE sku = 2 FOR UPDATE | INSERT INTO cart VALUES (5, 2, 1)
          SERIALIZABLE    | true  | SELECT * FROM tags WHERE label = 7 | INSERT INTO tags VALUES (5, 7)
          SERIALIZABLE    | true  | DELETE FROM tags WHERE label = 7 | INSERT INTO tags VALUES (5, 7)
          SERIALIZABLE    | true  | UPDATE cart SET qty = 2 WHERE sku = 2 | INSERT INTO cart VALUES (5, 2, 1)
          SERIALIZABLE    | true  | DELETE FROM cart WHERE sku = 9 | INSERT INTO cart VALUES (5, 9, 1)
          SERIALIZABLE    | true  | DELETE FROM cart WHERE qty = 1 ORDER BY sku LIMIT 1 | INSERT INTO cart VALUES (5, 0, 1)
          SERIALIZABLE    | true  | UPDATE sold SET sku = 2 WHERE id = 900 | INSERT INTO sold VALUES (900, 5, 1)
          """)
  void aRivalWaitsAsOnOneServer(String level, boolean waits, String first, String second)
      throws Exception {
    List<List<String>> results = new ArrayList<>();
    for (SqlSupplier<Connection> side : sides()) {
      try (Connection holder = begin(side, level)) {
        results.add(run(holder, first));
        assertThat(holdsUp(holder, side, second)).as("side %s", results.size()).isEqualTo(waits);
      }
    }
    assertThat(results.get(1)).isEqualTo(results.get(0));
  }

  /** The merge gives up on its sort key, and meets the deadlock in rows that it has no use for. */
  @ParameterizedTest
  @ValueSource(strings = {"ROUND(sku * 1e0, 1)", "sku LIMIT 20000"})
  void aDeadlockInRowsThatNobodyReadsStillEndsTheTransaction(String order) throws Exception {
    for (SqlSupplier<Connection> side : sides()) {
      try (Connection victim = begin(side, "REPEATABLE READ");
          Connection rival = begin(side, "REPEATABLE READ")) {
        run(victim, "UPDATE cart SET qty = 100 WHERE k = 1 AND sku = 1");
        // A server sacrifices the transaction that has done less.
        for (int sku = 2; sku < 22; sku++) {
          run(rival, "INSERT INTO cart VALUES (1, " + sku + ", 1)");
        }
        Future<?> waiting = started(rival, "UPDATE cart SET qty = 2 WHERE k = 1 AND sku = 1");
        assertThatThrownBy(
                () -> {
                  run(
                      victim,
                      "INSERT INTO sold (k, sku) SELECT 1, sku FROM cart ORDER BY " + order);
                  victim.commit();
                })
            .isInstanceOf(SQLTransactionRollbackException.class);
        waiting.get(1, MINUTES);
        rival.rollback();
        victim.rollback();
        assertThat(run(victim, "SELECT COUNT(*) FROM sold")).containsExactly("2");
      }
    }
  }

  @Test
  void aSerializableBatchKeepsOutTheRowsThatItMissed() throws Exception {
    for (SqlSupplier<Connection> side : sides()) {
      try (Connection holder = begin(side, "SERIALIZABLE");
          PreparedStatement update =
              holder.prepareStatement("UPDATE sold SET sku = 3 WHERE id = ?")) {
        for (int id : List.of(2, 900)) {
          update.setInt(1, id);
          update.addBatch();
        }
        assertThat(update.executeBatch()).containsExactly(1, 0);
        assertThat(holdsUp(holder, side, "INSERT INTO sold VALUES (900, 5, 1)")).isTrue();
      }
    }
  }

  /** The write waits for a third party, after it has read. */
  @ParameterizedTest
  @ValueSource(strings = {"", " FOR UPDATE"})
  void inAutocommitAnotherShardsLocksLastUntilTheWriteHasCommitted(String lock) throws Exception {
    for (SqlSupplier<Connection> side : sides()) {
      try (Connection gate = begin(side, "REPEATABLE READ");
          Connection writer = side.get();
          Connection rival = side.get()) {
        run(gate, "SELECT * FROM sold WHERE k = 1 FOR UPDATE");
        Future<?> write =
            started(writer, "INSERT INTO sold (k, sku) SELECT 1, qty FROM cart WHERE k = 2" + lock);
        String take = "SELECT qty FROM cart WHERE k = 2 FOR UPDATE SKIP LOCKED";
        assertThat(run(rival, take)).isEmpty();
        gate.rollback();
        assertThat(write.get(1, MINUTES)).isEqualTo(List.of("count 1"));
        assertThat(run(rival, take)).containsExactly("1");
      }
    }
  }

  /** One server's own rivals can deadlock, if rarely, so there they take turns. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT INTO sold (k, sku) SELECT 5, $n FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM sold WHERE k = 5 AND sku = $n)",
        "INSERT INTO sold (k, sku) SELECT 4, COALESCE(MAX(sku), 0) + 1 FROM sold",
        "UPDATE sold s, (SELECT MAX(sku) m FROM sold) t SET s.sku = t.m + 1 WHERE s.k = 2"
      })
  void rivalsInAutocommitAllSucceedAsIfInTurn(String sql) throws Exception {
    int rounds = 10;
    CyclicBarrier start = new CyclicBarrier(3);
    Callable<Boolean> rival =
        () -> {
          try (Connection connection = twin.cluster().connect()) {
            for (int n = 0; n < rounds; n++) {
              start.await(1, MINUTES);
              run(connection, sql.replace("$n", Integer.toString(n)));
            }
            return true;
          } catch (SQLException e) {
            start.reset();
            throw e;
          }
        };
    for (Future<Boolean> end : threads.invokeAll(Collections.nCopies(start.getParties(), rival))) {
      end.get();
    }
    try (Connection one = twin.reference().connect();
        Connection sharded = twin.cluster().connect()) {
      for (int i = 0; i < rounds * start.getParties(); i++) {
        run(one, sql.replace("$n", Integer.toString(i / start.getParties())));
      }
      String rows = "SELECT k, sku FROM sold ORDER BY k, sku";
      assertThat(run(sharded, rows)).isEqualTo(run(one, rows));
    }
  }
}
