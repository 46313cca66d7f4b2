package dev.averti.it.commit;

import static dev.averti.it.commit.Books.execute;
import static dev.averti.it.kit.Await.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.averti.cluster.Cluster;
import dev.averti.cluster.Topology;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.ids.Claim;
import dev.averti.ids.Stride;
import dev.averti.ids.TableIds;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.SharedServers;
import dev.averti.pool.ShardUrl;
import dev.averti.schema.Definition;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Transactions of one driver that want the same id, row or gap. Keys 4, 2, 5, 1 are on s0 to s3.
 */
class RivalsTest {
  private static final int[] KEYS = {4, 2, 5, 1};
  private static LocalCluster cluster;

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Connection> connections = new ArrayList<>();

  @BeforeAll
  static void start() throws Exception {
    cluster = SharedServers.newCluster(4);
    cluster.writeMap(
        """
        tables: {products: {reference: true}, orders: {key: k}, seats: {key: k},
          items: {parent: orders, via: order_id}, options: {parent: items, via: item_id}}
        """);
    try (Connection connection = cluster.connect()) {
      for (String sql :
          List.of(
              "CREATE TABLE products (id INT PRIMARY KEY, name CHAR(3))",
              "CREATE TABLE seats (id INT PRIMARY KEY AUTO_INCREMENT, k INT)",
              "CREATE TABLE orders (id INT PRIMARY KEY AUTO_INCREMENT, k INT, product_id INT, KEY (k), FOREIGN KEY (product_id) REFERENCES products (id))",
              "CREATE TABLE items (id INT PRIMARY KEY AUTO_INCREMENT, order_id INT, FOREIGN KEY (order_id) REFERENCES orders (id))",
              "CREATE TABLE options (id INT PRIMARY KEY AUTO_INCREMENT, item_id INT, FOREIGN KEY (item_id) REFERENCES items (id))",
              "INSERT INTO products VALUES (1, 'pen'), (2, 'ink'), (3, 'nib'), (4, 'pad')",
              "/* shard: non-atomic */ INSERT INTO orders VALUES (1, 2, 1), (2, 5, 1), (3, 5, 2)")) {
        execute(connection, sql);
      }
    }
  }

  @AfterEach
  void end() throws SQLException {
    threads.shutdownNow();
    for (Connection connection : connections) {
      connection.close();
    }
  }

  private Connection begin() throws SQLException {
    Connection connection = cluster.connect();
    execute(connection, "SET innodb_lock_wait_timeout = 20");
    connection.setAutoCommit(false);
    connections.add(connection);
    return connection;
  }

  private static List<String> query(Connection connection, String sql) throws SQLException {
    return Rows.of(connection.createStatement().executeQuery(sql)).texts();
  }

  private static int insert(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(sql, Statement.RETURN_GENERATED_KEYS);
      ResultSet keys = statement.getGeneratedKeys();
      keys.next();
      return keys.getInt(1);
    }
  }

  /** Starts a statement, and returns once it waits for a lock. It gives its error's code, or 0. */
  private Future<Integer> blocked(Connection connection, String sql) throws Exception {
    Future<Integer> code = threads.submit(() -> code(connection, sql));
    eventually(() -> assertThat(code.isDone() || hasWaiter(cluster.shards())).isTrue());
    assertThat(code).as(sql).isNotDone();
    return code;
  }

  private static int code(Connection connection, String sql) {
    SQLException error =
        catchThrowableOfType(SQLException.class, () -> connection.createStatement().execute(sql));
    return error == null ? 0 : error.getErrorCode();
  }

  static boolean hasWaiter(List<Database> shards) throws SQLException {
    for (Database shard : shards) {
      try (Connection root = shard.server().connectAsRoot()) {
        // MySQL's InnoDB monitor leaves out transactions that have only read.
        if (!query(root, "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'")
            .get(0)
            .endsWith(" 0")) {
          return true;
        }
      }
    }
    return false;
  }

  private <T> List<T> together(List<Callable<T>> tasks) throws Exception {
    List<T> results = new ArrayList<>();
    for (Future<T> result : threads.invokeAll(tasks)) {
      results.add(result.get());
    }
    return results;
  }

  @ParameterizedTest
  @CsvSource({"true, 1062", "false, 0"})
  void aGivenIdWaitsForTheTransactionThatHasIt(boolean commits, int code) throws Exception {
    Connection first = begin();
    int id = insert(first, "INSERT INTO seats (k) VALUES (2)");
    Future<Integer> second = blocked(begin(), "INSERT INTO seats VALUES (" + id + ", 5)");
    execute(first, commits ? "COMMIT" : "ROLLBACK");

    assertThat(second.get()).isEqualTo(code);
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 300})
  void aListOfIdsWaitsForItsOwnAndNoOthers(int ids) throws Exception {
    Connection first = begin();
    execute(first, "TRUNCATE seats");
    execute(first, "INSERT INTO seats VALUES (1000, 2), (2000, 2)");
    Connection second = begin();
    IntFunction<String> insertFrom =
        start ->
            IntStream.range(start, start + ids)
                .mapToObj(id -> "(" + id + ", 5)")
                .collect(joining(", ", "INSERT INTO seats VALUES ", ""));
    assertThat(execute(second, insertFrom.apply(1))).isEqualTo(ids);
    second.rollback();
    Future<Integer> clash = blocked(second, insertFrom.apply(999));
    first.commit();

    assertThat(clash.get()).isEqualTo(1062);
  }

  @Test
  void ofStatementsThatGiveOneIdAtOnceExactlyOneSucceeds() throws Exception {
    CyclicBarrier start = new CyclicBarrier(KEYS.length);
    List<Callable<Integer>> givers = new ArrayList<>();
    for (int key : KEYS) {
      Connection connection = begin();
      connection.setAutoCommit(true);
      givers.add(
          () -> {
            int inserted = 0;
            for (int id = 1_000_060; id > 1_000_000; id--) {
              start.await();
              int code = code(connection, "INSERT INTO seats VALUES (" + id + ", " + key + ")");
              assertThat(code).isIn(0, 1062);
              inserted += code == 0 ? 1 : 0;
            }
            return inserted;
          });
    }

    assertThat(together(givers).stream().mapToInt(n -> n).sum()).isEqualTo(60);
  }

  @Test
  void anIdThatIsOnItsWayDuringAnAlterIsNotGeneratedAgain() throws Exception {
    Connection connection = begin();
    connection.setAutoCommit(true);
    execute(connection, "TRUNCATE seats");
    Cluster driver = Cluster.acquire(ShardUrl.parse(cluster.url(), null));
    Topology topology = driver.topology();
    TableIds ids = TableIds.of(topology, "seats");
    try (Claim statement = new Claim(ids)) {
      Definition table = topology.catalog().definition(cluster.name(), "seats");
      int unsent = ids.next(topology, statement, table, 1, new Stride(1, 1)).get(0).intValue();
      execute(connection, "ALTER TABLE seats AUTO_INCREMENT = 1");

      assertThat(insert(connection, "INSERT INTO seats (k) VALUES (2)")).isGreaterThan(unsent);
    } finally {
      driver.release();
    }
    execute(connection, "TRUNCATE seats");
    assertThat(insert(connection, "INSERT INTO seats (k) VALUES (2)")).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          JOIN WHERE o.k = 2 FOR UPDATE                | JOIN WHERE o.k = 5 FOR UPDATE
          JOIN WHERE o.k = 2 FOR UPDATE                | JOIN WHERE o.k = 5 LOCK IN SHARE MODE
          JOIN WHERE o.k = 2 LOCK IN SHARE MODE        | JOIN WHERE o.k = 5 FOR UPDATE
          JOIN WHERE o.id = 1 FOR UPDATE               | INSERT INTO orders (k, product_id) VALUES (1, 1)
          JOIN WHERE o.k = 2 ORDER BY n LIMIT 1 FOR UPDATE | SELECT * FROM products WHERE id = 1 LOCK IN SHARE MODE
          SELECT * FROM products WHERE id = 1 FOR UPDATE | JOIN WHERE o.k = 5 LOCK IN SHARE MODE
          JOIN WHERE o.k = 5 LOCK IN SHARE MODE        | SELECT * FROM products WHERE id = 1 FOR UPDATE
          """)
  void aLockOnAReferenceRowHoldsOnEveryShard(String locks, String waits) throws Exception {
    String join = "SELECT p.name n FROM orders o STRAIGHT_JOIN products p ON p.id = o.product_id";
    Connection first = begin();
    assertThat(query(first, locks.replaceFirst("^JOIN", join))).isNotEmpty();
    Connection other = begin();
    assertThat(query(other, "SELECT name FROM products WHERE id = 4 FOR UPDATE"))
        .containsExactly("pad");
    Future<Integer> second = blocked(begin(), waits.replaceFirst("^JOIN", join));
    first.commit();

    assertThat(second.get()).isZero();
  }

  @Test
  void aLockedReferenceRowIsSkippedOnOtherShardsAndIsNoWriteOnHome() throws Exception {
    Connection first = begin();
    query(first, "SELECT * FROM products WHERE id = 1 FOR UPDATE");
    assertThat(execute(first, "INSERT INTO orders (k, product_id) VALUES (2, 1)")).isOne();
    String join =
        "SELECT o.id FROM orders o STRAIGHT_JOIN products p ON p.id = o.product_id WHERE o.k = 5 FOR UPDATE ";

    assertThat(query(begin(), join + "SKIP LOCKED")).containsExactly("3");
    assertThat(code(begin(), join + "NOWAIT")).isIn(1205, 3572);
  }

  /** As Hibernate saves, and then deletes, one-way collections. No two may deadlock on a gap. */
  @Test
  void aggregatesThatWaitForTheirKeysDoNotHoldEachOtherUp() throws Exception {
    CyclicBarrier step = new CyclicBarrier(3);
    List<Callable<Integer>> savers = new ArrayList<>();
    for (int n = 0; n < step.getParties(); n++) {
      Connection connection = begin();
      savers.add(
          () -> {
            try {
              return saveAndDelete(connection, step);
            } catch (SQLException e) {
              step.reset();
              throw e;
            }
          });
    }

    assertThat(together(savers)).containsOnly(2);
  }

  private static int saveAndDelete(Connection connection, CyclicBarrier step) throws Exception {
    execute(connection, "INSERT INTO seats (k) VALUES (1)");
    int order = insert(connection, "INSERT INTO orders () VALUES ()");
    int[] items = {
      insert(connection, "INSERT INTO items () VALUES ()"),
      insert(connection, "INSERT INTO items () VALUES ()")
    };
    int option = insert(connection, "INSERT INTO options () VALUES ()");
    step.await(1, MINUTES);
    execute(connection, "UPDATE orders SET k = 1 WHERE id = " + order);
    step.await(1, MINUTES);
    execute(connection, "UPDATE options SET item_id = " + items[0] + " WHERE id = " + option);
    step.await(1, MINUTES);
    PreparedStatement link =
        connection.prepareStatement("UPDATE items SET order_id = ? WHERE id = ?");
    for (int item : items) {
      link.setInt(1, order);
      link.setInt(2, item);
      link.addBatch();
    }
    link.executeBatch();
    step.await(1, MINUTES);
    connection.commit();
    step.await(1, MINUTES);
    execute(connection, "DELETE FROM options WHERE id = " + option);
    for (int item : items) {
      execute(connection, "UPDATE items SET order_id = NULL WHERE id = " + item);
      step.await(1, MINUTES);
    }
    int deleted = 0;
    for (int item : items) {
      deleted += execute(connection, "DELETE FROM items WHERE id = " + item);
    }
    connection.commit();
    return deleted;
  }
}
