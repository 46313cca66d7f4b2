package dev.averti.it.reads;

import static dev.averti.it.kit.Await.eventually;
import static dev.averti.it.reads.Shop.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.SharedServers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Reads across shards that fail, are altered behind the driver's back, or keep their own time. */
class ChangingShardsTest {
  private static final String MERGED = "SELECT * FROM users ORDER BY name";

  /** Copies user 4 from home before it needs the other shard. */
  private static final String GATHERED =
      "SELECT b.* FROM users a JOIN users b ON b.name >= a.name WHERE a.id = 4 ORDER BY b.name";

  private static final List<String> USERS = List.of("4, ann", "1, bob");

  /** Home has user 4, and the given server user 1. */
  private static LocalCluster cluster(LocalServer second) throws IOException, SQLException {
    LocalCluster cluster =
        LocalCluster.create(
            SharedServers.zooKeeper(),
            SharedServers.freshName(),
            List.of(SharedServers.shardServer(0), second));
    String table = "CREATE TABLE users (id INT, name VARCHAR(200))";
    cluster.shard(0).execute(table, "INSERT INTO users VALUES (4, 'ann')");
    cluster.shard(1).execute(table, "INSERT INTO users VALUES (1, 'bob')");
    cluster.writeMap("tables: {users: {key: id}}");
    return cluster;
  }

  /** With one connection a shard, a leaked one or a leftover copy fails the next statement. */
  private static Connection connect(LocalCluster cluster) throws SQLException {
    Connection connection = DriverManager.getConnection(cluster.url() + "&maxPoolSize=1");
    assertBothWork(connection);
    return connection;
  }

  private static void assertBothWork(Connection connection) throws SQLException {
    assertThat(rows(connection, MERGED)).isEqualTo(USERS);
    assertThat(rows(connection, GATHERED)).isEqualTo(USERS);
  }

  private static void assertBothFail(Connection connection, String naming) {
    for (int i = 0; i < 10; i++) {
      for (String sql : List.of(MERGED, GATHERED)) {
        assertThatThrownBy(() -> rows(connection, sql))
            .isInstanceOf(SQLException.class)
            .hasMessageContaining(naming);
      }
    }
  }

  @Test
  void aDeadShardIsNamedAndNothingLeaks() throws Exception {
    try (LocalServer server = LocalServer.start();
        Connection connection = connect(cluster(server))) {
      server.stop();
      assertBothFail(connection, "hard s1");

      server.restart();
      eventually(() -> assertThat(rows(connection, MERGED)).isEqualTo(USERS));
      assertBothWork(connection);
    }
  }

  @Test
  void oneShardsErrorFailsTheStatementAndNothingLeaks() throws Exception {
    LocalCluster cluster = cluster(SharedServers.shardServer(1));
    try (Connection connection = connect(cluster)) {
      cluster.shard(1).execute("RENAME TABLE users TO gone");
      assertBothFail(connection, cluster.shard(1).name() + ".users");

      cluster.shard(1).execute("RENAME TABLE gone TO users");
      assertBothWork(connection);
    }
  }

  @Test
  void aStreamThatLosesAShardDoesNotEndAsIfComplete() throws Exception {
    LocalCluster cluster = cluster(SharedServers.shardServer(1));
    Database shard = cluster.shard(1);
    try (Connection connection = connect(cluster);
        Connection direct = shard.connect();
        Statement statement = connection.createStatement()) {
      // More than the sockets between the shard and the driver hold.
      for (int i = 0; i < 10; i++) {
        shard.execute("INSERT INTO users SELECT * FROM users");
      }
      statement.setFetchSize(Integer.MIN_VALUE);
      ResultSet stream = statement.executeQuery("SELECT REPEAT(name, 30000) FROM users");
      String sender =
          "SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT REPEAT(name%'";
      shard.execute("KILL " + rows(direct, sender).get(0));

      assertThatThrownBy(() -> Rows.of(stream)).hasMessageContaining("hard s1");
      assertThat(rows(connection, "SELECT COUNT(*) FROM users")).containsExactly("1025");
    }
  }

  @Test
  void aColumnAddedOutsideShowsAtOnceUnderItsLabel() throws Exception {
    for (String sql : List.of(MERGED, GATHERED)) {
      LocalCluster cluster = cluster(SharedServers.shardServer(1));
      try (Connection connection = connect(cluster)) {
        for (Database shard : cluster.shards()) {
          shard.execute("ALTER TABLE users ADD age INT DEFAULT 30 AFTER id");
        }
        Rows users = Rows.of(connection.createStatement().executeQuery(sql));

        assertThat(users.columns())
            .map(column -> column.label())
            .containsExactly("id", "age", "name");
        assertThat(users.texts()).containsExactly("4, 30, ann", "1, 30, bob");
      }
    }
  }

  @Test
  void aColumnOnOneShardOnlyFailsAMergedStar() throws Exception {
    LocalCluster cluster = cluster(SharedServers.shardServer(1));
    try (Connection connection = connect(cluster)) {
      cluster.shard(1).execute("ALTER TABLE users ADD age INT AFTER id");

      assertThatThrownBy(() -> rows(connection, MERGED))
          .hasMessageContaining("s0 and s1 have different columns");
    }
  }

  @Test
  void everyShardSeesOneTimeForAStatement() throws Exception {
    try (Connection connection = connect(cluster(SharedServers.shardServer(1)))) {
      List<String> merged = rows(connection, "SELECT NOW(6) FROM users");
      List<String> gathered =
          rows(
              connection,
              "SELECT MIN(NOW(6)), MAX(NOW(6)) = NOW(6) AND MIN(NOW(6)) = NOW(6) FROM users");

      assertThat(merged).containsExactly(merged.get(0), merged.get(0));
      assertThat(gathered).singleElement().asString().endsWith(", 1").doesNotContain(merged.get(0));
    }
  }
}
