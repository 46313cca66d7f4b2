package dev.averti.it;

import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.Relay;
import dev.averti.it.kit.SharedServers;
import dev.averti.support.Queries;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Counts the commands that four shards are sent, once the connections are in the state that the
 * work needs. User 1 and post 11 are on one shard, and user 2 and post 12 on another.
 */
class RoundTripsTest {
  private static final int NO_SUCH_CONNECTION = 1094;
  private static final Duration IDLE = Duration.ofMillis(600);
  private static final List<String> SENT = new CopyOnWriteArrayList<>();
  private static final Set<Object> SERVING = ConcurrentHashMap.newKeySet();
  private static LocalCluster cluster;
  private static Relay relay;

  @BeforeAll
  static void start() throws IOException, SQLException {
    cluster = SharedServers.newCluster(4);
    for (Database shard : cluster.shards()) {
      shard.execute(
          "CREATE TABLE users (id INT PRIMARY KEY, n INT)",
          "CREATE TABLE posts (id INT AUTO_INCREMENT PRIMARY KEY, user_id INT NOT NULL, n INT)",
          "CREATE TABLE notes (n INT)");
    }
    relay = new Relay(cluster, "tables: {users: {key: id}, posts: {key: user_id}}");
    try (Connection connection = DriverManager.getConnection(relay.url("load"))) {
      run(connection, "INSERT INTO users VALUES (1, 0); INSERT INTO users VALUES (2, 0)");
      run(connection, "INSERT INTO posts VALUES (11, 1, 0); INSERT INTO posts VALUES (12, 2, 0)");
    }
    relay.listenToCommands(RoundTripsTest::hear);
  }

  /** The driver's own checks of definitions and ids, each second or so, have other connections. */
  private static void hear(Object connection, String command) {
    if (command.matches("(?s).*(FROM|INTO|UPDATE) (users|posts|notes)\\b.*")) {
      SERVING.add(connection);
    }
    if (SERVING.contains(connection)) {
      SENT.add(command);
    }
  }

  @AfterAll
  static void stop() {
    relay.close();
  }

  /** Takes JDBC calls, and SQL whose numbers after a ? are bound. */
  private static void run(Connection connection, String steps) throws SQLException {
    for (String step : steps.split("; ", -1)) {
      switch (step) {
        case "begin" -> connection.setAutoCommit(false);
        case "read only" -> connection.setReadOnly(true);
        case "valid" -> assertThat(connection.isValid(1)).isTrue();
        case "savepoint" -> connection.setSavepoint();
        case "commit", "rollback" -> end(connection, step.equals("commit"));
        default -> execute(connection, step);
      }
    }
  }

  /** As a pool would leave the connection. */
  private static void end(Connection connection, boolean commits) throws SQLException {
    if (commits) {
      connection.commit();
    } else {
      connection.rollback();
    }
    connection.setAutoCommit(true);
    connection.setReadOnly(false);
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    if (!sql.contains("?")) {
      try (Statement statement = connection.createStatement()) {
        statement.execute(sql);
      }
      return;
    }
    try (PreparedStatement statement =
        connection.prepareStatement(sql.replaceAll("\\?\\d+", "?"))) {
      List<String> parts = List.of(sql.split("\\?", -1));
      for (int i = 1; i < parts.size(); i++) {
        statement.setInt(i, Integer.parseInt(parts.get(i).split("\\D", -1)[0]));
      }
      statement.execute();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | | SELECT n FROM users WHERE id = ?1
          1 | &useServerPrepStmts=true&cachePrepStmts=true | SELECT n FROM users WHERE id = ?1
          1 | | SELECT n FROM users WHERE id = 1
          1 | | SELECT p.n FROM users u JOIN posts p ON p.user_id = u.id WHERE u.id = ?1
          1 | | UPDATE users SET n = n + 1 WHERE id = ?1
          1 | | UPDATE users SET n = n + 1 WHERE id = 1
          1 | | INSERT INTO posts (user_id, n) VALUES (?1, 0)
          1 | | INSERT INTO notes VALUES (1)
          0 | | valid
          0 | | begin; read only; savepoint; commit
          2 | | begin; read only; SELECT n FROM users WHERE id = ?1; commit
          2 | | begin; UPDATE users SET n = n + 1 WHERE id = ?1; rollback
          3 | | begin; SELECT n FROM users WHERE id = ?1 FOR UPDATE; UPDATE users SET n = n + 1 WHERE id = ?1; commit
          3 | &sagaHook=atomic | begin; SELECT n FROM users WHERE id = ?1 FOR UPDATE; UPDATE users SET n = n + 1 WHERE id = ?1; commit
          2 | | SELECT n FROM users WHERE id IN (?1, ?2)
          4 | | SELECT id FROM posts ORDER BY n, id LIMIT 5
          4 | | SELECT n, COUNT(*) FROM posts GROUP BY n
          8 | | begin; read only; SELECT n FROM posts WHERE id = ?11; commit
          5 | | UPDATE posts SET n = n + 1 WHERE id = ?11
          3 | | begin; UPDATE users SET n = n + 1 WHERE id = ?1; UPDATE posts SET n = n + 1 WHERE id = ?11; commit
          10 | | begin; SELECT n FROM posts WHERE id = ?11; UPDATE posts SET n = n + 1 WHERE id = ?11; commit
          8 | &sagaHook=atomic | begin; UPDATE users SET n = n + 1 WHERE id = ?2; UPDATE users SET n = n + 1 WHERE id = ?1; commit
          """)
  void workSendsSoManyCommands(int commands, String settings, String steps) throws Exception {
    String url = relay.url("counted") + (settings == null ? "" : settings);
    try (Connection connection = DriverManager.getConnection(url)) {
      // A slow machine may let a connection fall idle, which costs a write a ping.
      eventually(
          () -> {
            run(connection, steps);
            SENT.clear();
            run(connection, steps);
            assertThat(SENT).hasSize(commands);
          });
    }
  }

  @Test
  void onlyAWriteWaitsForAPingOfAnIdleConnection() throws Exception {
    try (Connection connection = DriverManager.getConnection(relay.url("idle"))) {
      String both = "SELECT n FROM users WHERE id = 1; UPDATE users SET n = 0 WHERE id = 2";
      run(connection, both);
      lieIdle();
      SENT.clear();
      run(connection, both);
      assertThat(SENT).hasSize(3).element(1).isEqualTo(Relay.PING);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"valid", "begin", "begin; UPDATE users SET n = 5 WHERE id = 1; savepoint"})
  void aQueryGetsPastConnectionsThatDiedWhileIdle(String before) throws Exception {
    try (Connection connection = DriverManager.getConnection(relay.url("killed"));
        Statement statement = connection.createStatement()) {
      run(connection, "UPDATE users SET n = 0 WHERE id = 1; UPDATE users SET n = 2 WHERE id = 2");
      run(connection, "SELECT SUM(n) FROM users; " + before);
      killOnShardOfUserTwo();
      lieIdle();
      ResultSet sum = statement.executeQuery("SELECT SUM(n) FROM users");
      sum.next();
      assertThat(sum.getInt(1)).isEqualTo(before.contains("UPDATE") ? 7 : 2);
      run(connection, before.equals("valid") ? "valid" : "commit");
    }
  }

  @Test
  void aWriteByIdThatMissesOnTheWrittenShardKeepsTheRowCount() throws Exception {
    try (Connection connection =
        DriverManager.getConnection(relay.url("missed") + "&sagaHook=atomic")) {
      run(connection, "begin; UPDATE users SET n = n + 1 WHERE id = 1");
      run(connection, "UPDATE posts SET n = ROW_COUNT() + 40 WHERE id = 12; commit");
      assertThat(Queries.all(connection, "SELECT n FROM posts WHERE id = 12", row -> row.getInt(1)))
          .containsExactly(41);
    }
  }

  @Test
  void anUpdatableResultIsNeverLeftToADeadConnection() throws Exception {
    try (Connection connection = DriverManager.getConnection(relay.url("updatable"));
        Statement statement =
            connection.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)) {
      run(connection, "SELECT SUM(n) FROM users");
      killOn(cluster.shard(0));
      lieIdle();
      statement.executeQuery("SELECT n FROM notes");
      assertThat(connection.isClosed()).isFalse();
    }
  }

  @Test
  void aDeadConnectionIsKnownForOneEvenBesideASlowShard() throws Exception {
    try (Connection connection = DriverManager.getConnection(relay.url("slow"));
        Statement statement = connection.createStatement()) {
      run(connection, "SELECT SUM(n) FROM users");
      killOnShardOfUserTwo();
      lieIdle();
      ResultSet rows = statement.executeQuery("SELECT id, SLEEP(IF(id = 1, 1.1, 0)) FROM users");
      assertThat(List.of(rows.next(), rows.next(), rows.next())).containsExactly(true, true, false);
    }
  }

  @Test
  void aTransactionThatHadReadOnADeadConnectionFails() throws Exception {
    try (Connection connection = DriverManager.getConnection(relay.url("lost"))) {
      run(connection, "SELECT SUM(n) FROM users; begin; SELECT n FROM users WHERE id = 2");
      killOnShardOfUserTwo();
      lieIdle();
      assertThatThrownBy(() -> run(connection, "SELECT SUM(n) FROM users"))
          .hasFieldOrPropertyWithValue("SQLState", "08S01");
    }
  }

  /** Only the query's look at the clock, which is on home, goes round the transaction. */
  @Test
  void aDeadIdleConnectionDoesNotReviveATransactionThatHasLostAShard() throws Exception {
    try (Connection connection = DriverManager.getConnection(relay.url("revived"))) {
      String write = "UPDATE users SET n = n + 1 WHERE id = 2";
      String query = "SELECT n, NOW() FROM users WHERE id IN (1, 4)";
      run(connection, query + "; begin; " + write);
      killOnShardOfUserTwo();
      assertThatThrownBy(() -> run(connection, write))
          .hasFieldOrPropertyWithValue("SQLState", "08S01");
      killOn(cluster.shard(0));
      lieIdle();

      for (String step : List.of(query, "commit")) {
        assertThatThrownBy(() -> run(connection, step), step)
            .hasFieldOrPropertyWithValue("SQLState", "40001");
      }
    }
  }

  private static void killOnShardOfUserTwo() throws SQLException {
    killOn(cluster.shard(1));
  }

  private static void killOn(Database shard) throws SQLException {
    try (Connection root = shard.server().connectAsRoot();
        Statement statement = root.createStatement()) {
      String sql = "SELECT id FROM information_schema.processlist WHERE db = '%s'";
      for (long id : Queries.all(root, sql.formatted(shard.name()), row -> row.getLong(1))) {
        try {
          statement.execute("KILL " + id);
        } catch (SQLException e) {
          // The driver of an earlier test may just have closed it.
          assertThat(e.getErrorCode()).as("%s", e).isEqualTo(NO_SUCH_CONNECTION);
        }
      }
    }
  }

  /** HikariCP takes a connection for idle after half a second. */
  private static void lieIdle() throws InterruptedException {
    Thread.sleep(IDLE.toMillis());
  }
}
