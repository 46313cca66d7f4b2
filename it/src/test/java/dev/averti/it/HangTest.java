package dev.averti.it;

import static dev.averti.it.Operator.apply;
import static dev.averti.it.Operator.ask;
import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.ShardDataSource;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.Door;
import dev.averti.it.kit.SharedServers;
import dev.averti.it.kit.Users;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Waits that must end, and waits that must not. Key 42 is on s0, and 1 on s1, behind a door. */
class HangTest {
  private static final String HASTY = "&silenceTimeout=2000";

  /** Where the server must answer the driver's question in time, even on a busy machine. */
  private static final String LENIENT = "&silenceTimeout=4000";

  private static final String READ = "SELECT n FROM users WHERE id = ";
  private static final String WRITE = "UPDATE users SET n = n + 1 WHERE id = ";

  private final List<AutoCloseable> opened = new ArrayList<>();
  private LocalCluster cluster;
  private Door door;

  @BeforeEach
  void createShards() throws Exception {
    cluster = SharedServers.newCluster(2);
    for (Database shard : cluster.shards()) {
      shard.execute("CREATE TABLE users (id INT PRIMARY KEY, n INT)");
    }
    cluster.shard(0).execute("INSERT INTO users VALUES (42, 0)");
    cluster.shard(1).execute("INSERT INTO users VALUES (1, 0)");
    String server = "127.0.0.1:" + cluster.shard(1).server().port();
    door = new Door(server);
    apply(cluster, cluster.map("tables: {users: {key: id}}").replace(server, door.address()));
  }

  @AfterEach
  void closeAll() throws Exception {
    door.close();
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  private Connection connect(String parameters) throws SQLException {
    ShardDataSource source = new ShardDataSource(cluster.url() + parameters);
    Connection connection = source.getConnection();
    opened.addAll(List.of(connection, source));
    assertThat(ask(connection, "SELECT SUM(n) FROM users")).isEqualTo("0");
    return connection;
  }

  private static void run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** One on which the next statement is surely sent without a check. */
  private Connection inTransaction(String parameters) throws SQLException {
    Connection connection = connect(parameters);
    connection.setAutoCommit(false);
    run(connection, WRITE + 1);
    return connection;
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void byDefaultAShardThatHangsFailsItsStatementsAndComesBack() throws Exception {
    Connection connection = inTransaction("");
    door.stall();

    assertThatThrownBy(() -> ask(connection, READ + 1))
        .hasFieldOrPropertyWithValue("SQLState", "08S01")
        .hasMessageContainingAll("Shard s1", "answered nothing for 10000 ms", "fail over");
    connection.rollback();
    assertThat(ask(connection, READ + 42)).isEqualTo("0");

    door.open();
    eventually(() -> assertThat(ask(connection, READ + "1 FOR UPDATE")).isEqualTo("0"));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void noBorrowerWaitsForAShardThatIsKnownToHang() throws Exception {
    Connection connection = inTransaction(HASTY + "&connectTimeout=0&poolTimeout=999999999");
    door.stall();
    assertThatThrownBy(connection::commit).hasFieldOrPropertyWithValue("SQLState", "08007");

    assertThatThrownBy(() -> ask(connection, READ + 1))
        .hasFieldOrPropertyWithValue("SQLState", "08001")
        .hasMessageContainingAll("Shard s1", "answered nothing");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void poolTimeoutDoesNotCutAConnectionShortWhileItIsMade() throws Exception {
    door.stall();
    try (ShardDataSource source = new ShardDataSource(cluster.url() + "&poolTimeout=1");
        Connection connection = source.getConnection()) {
      assertThat(ask(connection, READ + 42)).isEqualTo("0");
      assertThatThrownBy(() -> ask(connection, READ + 1))
          .hasMessageContainingAll("Shard s1", "unreachable");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aWriteThatFillsTheSocketFailsToo() throws Exception {
    Connection connection = inTransaction(HASTY + "&tcpSndBuf=8192");
    try (PreparedStatement large = connection.prepareStatement(READ + "1 AND ? > ''")) {
      large.setString(1, "x".repeat(12_000_000));
      door.stall();
      assertThatThrownBy(large::executeQuery).hasMessageContainingAll("Shard s1", "nothing");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aScatterNamesTheShardThatHangs() throws Exception {
    Connection connection = inTransaction(HASTY);
    door.stall();
    assertThatThrownBy(() -> ask(connection, "SELECT n FROM users ORDER BY id"))
        .hasMessageContainingAll("Shard s1", "answered nothing");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aDroppedConnectionFailsAndLosesItsLocks() throws Exception {
    Connection connection = inTransaction(LENIENT);
    door.drop();

    assertThatThrownBy(() -> ask(connection, READ + 1))
        .hasMessageContainingAll("Shard s1", "is not working on it");
    connection.rollback();
    // Its server has heard nothing of its end, and would keep the row locked for eight hours.
    cluster.shard(1).execute(WRITE + 1);
    connection.setAutoCommit(true);
    eventually(() -> assertThat(ask(connection, READ + 1)).isEqualTo("1"));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aQueryTimeOutEndsAWaitThatNoKillCanReach() throws Exception {
    Connection connection = inTransaction("&silenceTimeout=999999999&connectTimeout=3000");
    door.stall();
    try (Statement statement = connection.createStatement()) {
      statement.setQueryTimeout(1);
      assertThatThrownBy(() -> statement.executeQuery(READ + 1))
          .hasMessageContainingAll("Shard s1", "unreachable");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aTransactionThatLiesIdleOutlivesAHang() throws Exception {
    Connection idle = inTransaction(HASTY);
    Connection busy = connect(HASTY);
    busy.setAutoCommit(false);
    assertThat(ask(busy, READ + 1)).isEqualTo("0");
    door.stall();
    assertThatThrownBy(() -> ask(busy, READ + 1)).hasMessageContaining("answered nothing");
    door.open();

    idle.commit();
    try (Connection direct = cluster.shard(1).connect()) {
      assertThat(ask(direct, READ + 1)).isEqualTo("1");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aLongStatementRunsOnEvenAsAnotherDefiner() throws Exception {
    Database shard = cluster.shard(1);
    shard.server().executeAsRoot("CREATE PROCEDURE " + shard.name() + ".nap() SELECT SLEEP(6)");
    Connection connection = connect(LENIENT);

    try {
      assertThat(ask(connection, "SELECT SLEEP(6) FROM users WHERE id = 1")).isEqualTo("0");
      assertThat(ask(connection, "/* shard: on=s1 */ CALL nap()")).isEqualTo("0");
    } finally {
      // Every later fence on this server would need PROCESS.
      shard.server().executeAsRoot("DROP PROCEDURE " + shard.name() + ".nap");
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aLongStatementRunsOnWhileItsServerTurnsNewConnectionsAway() throws Exception {
    String user = "locked_" + cluster.name();
    Users.create(cluster, user, "SELECT, UPDATE ON *.*");
    Connection connection = inTransaction(LENIENT + "&user=" + user);
    cluster.shard(1).server().executeAsRoot("ALTER USER " + user + " ACCOUNT LOCK");

    assertThat(ask(connection, "SELECT SLEEP(6) FROM users WHERE id = 1")).isEqualTo("0");
  }
}
