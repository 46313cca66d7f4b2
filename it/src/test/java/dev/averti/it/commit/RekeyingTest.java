package dev.averti.it.commit;

import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.api.CrossShardTransactionException;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.SharedServers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One transaction moves or deletes a row that another wants. Keys 2 and 5 are on s1 and s2. */
class RekeyingTest {
  private static final String MOVE = "UPDATE orders SET k = 5 WHERE id = 7";
  private static LocalCluster cluster;

  private Connection mover;
  private Connection other;

  @BeforeAll
  static void start() throws Exception {
    cluster = SharedServers.newCluster(4);
    cluster.writeMap(
        "tables: {orders: {key: k, indexes: [code]}, items: {parent: orders, via: order_id}}");
    try (Connection connection = cluster.connect()) {
      update(
          connection,
          "CREATE TABLE orders (id INT PRIMARY KEY AUTO_INCREMENT, k INT, code INT UNIQUE, n INT)");
      update(
          connection,
          "CREATE TABLE items (id INT PRIMARY KEY AUTO_INCREMENT, order_id INT, n INT, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE)");
    }
  }

  @BeforeEach
  void fill() throws SQLException {
    mover = connect("");
    other = connect("");
    update(mover, "DELETE FROM orders");
    update(mover, "INSERT INTO orders VALUES (7, 2, 70, 0), (8, 2, 80, 0), (9, 2, 90, 0)");
    update(mover, "INSERT INTO items VALUES (5, 7, 0), (6, 9, 0)");
  }

  @AfterEach
  void end() throws SQLException {
    mover.close();
    other.close();
  }

  private static Connection connect(String parameters) throws SQLException {
    return DriverManager.getConnection(cluster.url() + "&sagaHook=atomic" + parameters);
  }

  private static int update(Connection connection, String sql) throws SQLException {
    return connection.createStatement().executeUpdate(sql);
  }

  private static List<String> query(Connection connection, String sql) throws SQLException {
    return Rows.of(connection.createStatement().executeQuery(sql)).texts();
  }

  /** Order 7 leaves its shard only once the work is waiting for it there. */
  private <T> T whileMoved(Callable<T> work) throws Exception {
    mover.setAutoCommit(false);
    query(mover, "SELECT n FROM orders WHERE code = 70 AND k = 2 FOR UPDATE");
    query(mover, "SELECT 1 FROM items WHERE id = 5 FOR UPDATE");
    FutureTask<T> result = new FutureTask<>(work);
    new Thread(result).start();
    eventually(
        () -> assertThat(result.isDone() || RivalsTest.hasWaiter(cluster.shards())).isTrue());
    assertThat(result).isNotDone();
    update(mover, MOVE);
    mover.commit();
    return result.get();
  }

  @ParameterizedTest
  @CsvSource({
    "UPDATE items SET n = n + 1 WHERE id = 5, 1, true",
    "UPDATE items SET n = n + 1 WHERE id = 5, 1, false",
    "DELETE FROM items WHERE id = 5, 1, true",
    "UPDATE orders SET n = n + 1 WHERE id = 7, 1, true",
    "UPDATE orders SET n = n + 1 WHERE id >= 7, 3, true",
    "UPDATE orders SET n = n + 1 WHERE id >= 7, 3, false",
    "INSERT IGNORE INTO items (order_id) VALUES (7), 1, true",
    "INSERT INTO items (order_id) VALUES (7), 1, false"
  })
  void aWriteFollowsItsRow(String sql, int count, boolean autoCommit) throws Exception {
    other.setAutoCommit(autoCommit);
    assertThat(whileMoved(() -> update(other, sql))).isEqualTo(count);
  }

  @Test
  void soDoesOneThatAnIndexHasRouted() throws Exception {
    assertThat(whileMoved(() -> update(other, "UPDATE orders SET n = 1 WHERE code = 70"))).isOne();
    assertThat(query(other, "SELECT k, n FROM orders WHERE id = 7")).containsExactly("5, 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"id = 7", "code = 70"})
  void soDoesALockingRead(String condition) throws Exception {
    other.setAutoCommit(false);
    String sql = "SELECT k FROM orders WHERE " + condition + " FOR UPDATE";
    assertThat(whileMoved(() -> query(other, sql))).containsExactly("5");
  }

  private int[] batch(String sql, int... values) throws SQLException {
    try (PreparedStatement statement = other.prepareStatement(sql)) {
      for (int value : values) {
        statement.setInt(1, value);
        statement.addBatch();
      }
      return statement.executeBatch();
    }
  }

  @Test
  void soDoesABatch() throws Exception {
    other.setAutoCommit(false);
    assertThat(whileMoved(() -> batch("UPDATE items SET n = n + 1 WHERE id = ?", 5, 6, 5)))
        .containsExactly(1, 1, 1);
    assertThat(query(other, "SELECT n FROM items ORDER BY id")).containsExactly("2", "1");
  }

  private void takeSnapshot() throws SQLException {
    other.setAutoCommit(false);
    update(other, "UPDATE orders SET n = 1 WHERE k = 2 AND id = 9");
    assertThat(query(other, "SELECT id FROM orders WHERE k = 2")).hasSize(3);
  }

  @Test
  void aBatchLooksPastItsSnapshotForParents() throws Exception {
    takeSnapshot();
    update(mover, MOVE);
    assertThat(batch("INSERT INTO items (order_id) VALUES (?)", 7, 9)).containsExactly(1, 1);
  }

  @Test
  void aComputedLinkCannotNameAParentThatOnlyTheSnapshotHas() throws Exception {
    takeSnapshot();
    update(mover, "DELETE FROM orders WHERE id = 8");
    assertThatThrownBy(() -> update(other, "UPDATE items SET order_id = order_id + 1 WHERE id = 5"))
        .hasFieldOrPropertyWithValue("errorCode", 1452);
  }

  @ParameterizedTest
  @CsvSource({
    "&sessionVariables=foreign_key_checks=0, ''",
    "'', /*+ SET_VAR(foreign_key_checks = OFF) */"
  })
  void aChildGoesToItsParentHoweverChecksAreTurnedOff(String parameters, String hint)
      throws Exception {
    try (Connection unchecked = DriverManager.getConnection(cluster.url() + parameters)) {
      unchecked.setAutoCommit(false);
      update(unchecked, "INSERT INTO orders VALUES (10, 5, 100, 0)");
      assertThatThrownBy(() -> update(unchecked, "INSERT " + hint + " INTO items VALUES (1, 7, 0)"))
          .isInstanceOf(CrossShardTransactionException.class);
      assertThatThrownBy(() -> update(unchecked, "INSERT " + hint + " INTO items VALUES (1, 4, 0)"))
          .hasMessageContaining("Write the parent first");
    }
  }
}
