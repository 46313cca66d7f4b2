package dev.averti.it;

import static dev.averti.it.Operator.apply;
import static dev.averti.it.Operator.shardctl;
import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.ShardDataSource;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.SharedServers;
import dev.averti.support.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Servers that were set up before Averti came, each in its own way. */
class ServerSettingsTest {
  private static final String ITEMS = "tables: {items: {key: id}}";

  /** Each column depends on another of the server's settings. */
  private static final String SETTINGS =
      """
      SELECT CONCAT_WS(' ', DATE(at), MONTHNAME(at), WEEK(at), 1 / 3, 'a' || 'b', "id",
        @@group_concat_max_len, @@foreign_key_checks) FROM items""";

  private static LocalServer own;

  @BeforeAll
  static void start() throws Exception {
    own = LocalServer.start();
  }

  @AfterAll
  static void stop() {
    own.close();
  }

  @AfterEach
  void forgetSettings() throws SQLException {
    own.executeAsRoot(
        """
        SET GLOBAL time_zone = SYSTEM, GLOBAL lc_time_names = 'en_US', GLOBAL default_week_format = 0,
          GLOBAL div_precision_increment = 4, GLOBAL sql_mode = DEFAULT,
          GLOBAL group_concat_max_len = DEFAULT, GLOBAL foreign_key_checks = 1""",
        "SET GLOBAL TRANSACTION ISOLATION LEVEL REPEATABLE READ");
  }

  /** With items 1 to 4 on both shards. */
  private static LocalCluster items(LocalServer home, LocalServer other) throws Exception {
    LocalCluster cluster =
        LocalCluster.create(
            SharedServers.zooKeeper(), SharedServers.freshName(), List.of(home, other));
    apply(cluster, cluster.map(ITEMS));
    String script =
        """
        CREATE TABLE items (id INT PRIMARY KEY, at TIMESTAMP NULL DEFAULT '2024-01-31 12:00:00');
        INSERT INTO items (id) VALUES (1), (2), (3), (4)""";
    assertThat(shardctl(script, "sql", cluster.url() + "&nonAtomic=true").status()).isZero();
    return cluster;
  }

  private static List<String> column(Connection connection, String sql) throws SQLException {
    return Queries.all(connection, sql, row -> row.getString(1));
  }

  @Test
  void aShardMayDemandPrimaryKeysAndHaveAnotherTimeZone() throws Exception {
    own.executeAsRoot("SET GLOBAL time_zone = '+05:17'");
    own.executeAsRoot(
        own.isMariaDb()
            ? "SET GLOBAL innodb_force_primary_key = ON"
            : "SET GLOBAL sql_require_primary_key = ON");
    LocalCluster cluster =
        LocalCluster.create(
            SharedServers.zooKeeper(),
            SharedServers.freshName(),
            List.of(SharedServers.shardServer(0), own, own));
    String map = cluster.map(ITEMS);
    assertThat(shardctl(map, "apply", cluster.url(), "-").err()).contains("disagree on time_zone");
    own.executeAsRoot("SET GLOBAL time_zone = SYSTEM");
    apply(cluster, map);
    own.executeAsRoot("SET GLOBAL time_zone = '+05:17'");
    try (Connection connection = cluster.connect();
        Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, next INT)");
      for (int id = 1; id <= 9; id++) {
        statement.execute("INSERT INTO items VALUES (%d, %d)".formatted(id, id + 1));
      }
      for (int id = 1; id <= 8; id++) {
        String sql = "SELECT b.*, a.* FROM items a JOIN items b ON b.id = a.next WHERE a.id = ";
        assertThat(column(connection, sql + id)).containsExactly(Integer.toString(id + 1));
      }

      statement.execute("SET time_zone = @@time_zone");
      assertThat(column(connection, "SELECT DISTINCT FROM_UNIXTIME(id * 0) FROM items")).hasSize(1);
    }
  }

  @Test
  void aSettingThatChangesOnOneServerSplitsNoAnswer() throws Exception {
    LocalCluster cluster = items(SharedServers.shardServer(0), own);
    String before;
    try (Connection plain = cluster.shard(0).connect()) {
      before = column(plain, SETTINGS).get(0);
    }
    own.executeAsRoot(
        """
        SET GLOBAL time_zone = '+13:00', GLOBAL lc_time_names = 'de_DE', GLOBAL default_week_format = 3,
          GLOBAL div_precision_increment = 9, GLOBAL sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES',
          GLOBAL group_concat_max_len = 77, GLOBAL foreign_key_checks = 0""",
        "SET GLOBAL TRANSACTION ISOLATION LEVEL READ COMMITTED");

    String url = cluster.url() + "&connectionTimeZone=SERVER&sessionVariables=wait_timeout=999";
    try (ShardDataSource source = new ShardDataSource(url);
        Connection connection = source.getConnection()) {
      assertThat(column(connection, SETTINGS)).hasSize(4).containsOnly(before);
      assertThat(column(connection, "SELECT COUNT(*) FROM items GROUP BY DATE(at)"))
          .containsExactly("4");
      assertThat(
              Queries.all(connection, "SELECT at FROM items", row -> row.getTimestamp(1)).stream()
                  .distinct())
          .hasSize(1);
      String isolation = own.isMariaDb() ? "@@tx_isolation" : "@@transaction_isolation";
      assertThat(
              column(
                  connection,
                  "/* shard: on=s1 */ SELECT CONCAT(@@wait_timeout, ' ', %s)".formatted(isolation)))
          .containsExactly("999 REPEATABLE-READ");
    }
  }

  @Test
  void aZoneThatAServerLacksIsRefusedUntilNoSessionHasIt() throws Exception {
    LocalCluster cluster = items(own, SharedServers.shardServer(0));
    own.executeAsRoot(
        "INSERT INTO mysql.time_zone VALUES (9000, 'N')",
        "INSERT INTO mysql.time_zone_name VALUES ('Test/Zone', 9000)",
        "INSERT INTO mysql.time_zone_transition_type VALUES (9000, 0, 19020, 0, 'TST')",
        "SET GLOBAL time_zone = 'Test/Zone'");
    String days = "SELECT COUNT(*) FROM items GROUP BY CAST(at AS CHAR)";
    try (ShardDataSource source = new ShardDataSource(cluster.url());
        Connection connection = source.getConnection()) {
      assertThatThrownBy(() -> column(connection, days))
          .hasMessageContainingAll("Shard s1", "time_zone", "sessionVariables");

      // A server's new sessions would be given the old zone for as long as it knows that.
      own.executeAsRoot("DELETE FROM mysql.time_zone_name WHERE time_zone_id = 9000");
      own.restart();
      eventually(() -> assertThat(column(connection, days)).containsExactly("4"));
    }
  }

  @Test
  void applyNotesTriggersThatAreOlderThanTheMap() throws Exception {
    LocalCluster cluster = SharedServers.newCluster(2);
    for (Database shard : cluster.shards()) {
      shard.execute(
          "CREATE TABLE items (id INT PRIMARY KEY, n INT)",
          "CREATE TRIGGER seven BEFORE INSERT ON items FOR EACH ROW SET NEW.n = 7");
    }
    apply(cluster, cluster.map("tables: {items: {key: id}}"));
    for (Database shard : cluster.shards()) {
      try (Connection connection = shard.connect()) {
        assertThat(column(connection, "SELECT name FROM _averti_" + shard.name() + "._triggers"))
            .containsExactly("seven");
      }
    }
  }
}
