package dev.averti.it;

import static dev.averti.it.Operator.apply;
import static dev.averti.it.Operator.ask;
import static dev.averti.it.Operator.awaitEpoch;
import static dev.averti.it.Operator.edit;
import static dev.averti.it.Operator.verdict;
import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.cluster.Cluster;
import dev.averti.cluster.Znodes;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.ChildJvm;
import dev.averti.it.kit.SharedServers;
import dev.averti.it.kit.Users;
import dev.averti.pool.Lease;
import dev.averti.pool.ShardPool;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.ZooKeeperMain;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LiveEditTest {
  private static final String ORDERS = "tables: {orders: {key: id}}";
  private static final String MORE = "tables: {orders: {key: id}, posts: {key: id}}";

  @RegisterExtension final Operator operator = new Operator();
  private LocalCluster cluster;

  @BeforeEach
  void createShards() throws SQLException {
    cluster = SharedServers.newCluster(2);
  }

  private Cluster start(String rest) throws SQLException {
    apply(cluster, cluster.map(rest));
    return operator.startDriver(cluster.url());
  }

  private void everywhere(String sql) throws SQLException {
    for (Database shard : cluster.shards()) {
      shard.execute(sql);
    }
  }

  private Database spare() throws SQLException {
    return SharedServers.shardServer(2).createDatabase(SharedServers.freshName());
  }

  private static String identity(Database shard, String column) throws SQLException {
    try (Connection connection = shard.connect()) {
      return ask(connection, "SELECT " + column + " FROM _averti_" + shard.name() + "._identity");
    }
  }

  @Test
  void everyDriverAdoptsAnEditOnce() throws Exception {
    List<Cluster> drivers = new ArrayList<>(List.of(start(ORDERS)));
    for (int size = 1; size <= 4; size++) {
      drivers.add(operator.startDriver(cluster.url() + "&maxPoolSize=" + size));
    }
    ShardPool pool = drivers.get(0).topology().pool(1);
    assertThat(edit(cluster, cluster.map(MORE))).isEqualTo("adopted as epoch 2");
    for (Cluster driver : drivers) {
      awaitEpoch(driver, 2);
      assertThat(driver.topology().map().table("posts")).isNotNull();
    }
    assertThat(drivers.get(0).topology().pool(1)).isSameAs(pool);
    try (Znodes znodes = Znodes.connect(drivers.get(0).url())) {
      eventually(() -> assertThat(znodes.drivers()).hasSize(5).allMatch(d -> d.epoch() == 2));
      assertThat(znodes.history()).hasSize(2);
    }
    eventually(
        () -> assertThat(identity(cluster.shard(1), "CONCAT(shard, epoch)")).isEqualTo("s12"));
    assertThat(cluster.zooKeeper().read(cluster.path() + "/active"))
        .contains(identity(cluster.shard(1), "map"));
  }

  @Test
  void theRealZkCliCreatesAndSetsAMap() throws Exception {
    String json = "{\"shards\":{\"s0\":{\"url\":\"%s\"},\"s1\":{\"url\":\"%s\"}}%s}";
    String first = cluster.shard(0).url();
    String second = cluster.shard(1).url();
    cluster.zooKeeper().write("/shards", "");
    zkCli("create", json.formatted(first, second, ""));
    Cluster driver = operator.startDriver(cluster.url());
    assertThat(verdict(cluster)).isEqualTo("adopted as epoch 1");
    zkCli("set", json.formatted(first, second, ",\"tables\":{\"orders\":{\"key\":\"id\"}}"));
    awaitEpoch(driver, 2);
  }

  private void zkCli(String command, String map) throws Exception {
    String server = cluster.zooKeeper().address();
    Operator.outputOf(
        ChildJvm.command(
            List.of(), ZooKeeperMain.class, "-server", server, command, cluster.path(), map));
  }

  @Test
  void theFirstDriverToConnectJudgesAWaitingEdit() throws Exception {
    apply(cluster, cluster.map(ORDERS));
    cluster.writeMap(MORE);
    assertThat(operator.startDriver(cluster.url()).topology().map().epoch()).isEqualTo(2);
    operator.stopDrivers();
    cluster.writeMap("rubbish");
    assertThat(operator.startDriver(cluster.url()).topology().map().epoch()).isEqualTo(2);
    assertThat(verdict(cluster)).startsWith("rejected: line");
  }

  @Test
  void theSameMapKeepsItsEpoch() throws Exception {
    start(ORDERS);
    assertThat(edit(cluster, cluster.map("# again\n" + ORDERS))).isEqualTo("adopted as epoch 1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tabels: {}                                      | Did you mean 'tables'?
          tables: {orders: {key: id}                      | not valid YAML or JSON
          tables: {}                                      | to being a home table
          tables: {orders: {key: n}}                      | sharded by 'n'
          tables: {orders: {reference: true}}             | to being a reference table
          home: s1;tables: {orders: {key: id}}            | home changes from s0 to s1
          schemes: {default: {partitions: 3}};tables: {orders: {key: id}}            | from 1024 to 3
          schemes: {default: {owners: {s0: 0-1023}}};tables: {orders: {key: id}}     | 512 of 1024
          """)
  void rejectsAnUnsafeEditAndKeepsTheMap(String rest, String reason) throws Exception {
    everywhere("CREATE TABLE orders (id INT, n INT)");
    cluster.shard(0).execute("INSERT INTO orders VALUES (42, 1)");
    cluster.shard(1).execute("INSERT INTO orders VALUES (1, 42)");
    Cluster driver = start(ORDERS);
    assertThat(edit(cluster, cluster.map(rest.replace(';', '\n'))))
        .startsWith("rejected: ")
        .contains(reason)
        .doesNotContain("\n", "again");
    assertThat(driver.topology().map().epoch()).isEqualTo(1);
    assertThat(edit(cluster, cluster.map(MORE))).isEqualTo("adopted as epoch 2");
  }

  @Test
  void spreadsAnEmptyTable() throws Exception {
    Cluster driver = start(ORDERS);
    everywhere("CREATE TABLE posts (id INT PRIMARY KEY)");
    assertThat(edit(cluster, cluster.map(MORE))).startsWith("adopted as epoch ");
    // A freeze that backs off adds epochs.
    eventually(() -> assertThat(driver.topology().map().table("posts")).isNotNull());
    assertThat(driver.topology().map().move()).isNull();
  }

  @Test
  void unlistsATableThatDoesNotExist() throws Exception {
    start(MORE);
    assertThat(edit(cluster, cluster.map(ORDERS))).isEqualTo("adopted as epoch 2");
  }

  @Test
  void addsAndRemovesAShardThatOwnsNothing() throws Exception {
    Cluster driver = start(ORDERS);
    Database spare = spare();
    String third = "  %s: {url: '" + spare.url() + "', weight: 3}\n" + ORDERS;
    assertThat(edit(cluster, cluster.map(third.formatted("s2")))).isEqualTo("adopted as epoch 2");
    awaitEpoch(driver, 2);
    assertThat(driver.topology().map().schemes().get("default").share(2)).isZero();
    Lease lease = driver.topology().pool(2).borrow(List.of());
    eventually(() -> assertThat(identity(spare, "epoch")).isEqualTo("2"));

    assertThat(edit(cluster, cluster.map(ORDERS))).isEqualTo("adopted as epoch 3");
    eventually(() -> assertThat(lease.connection().isClosed()).isTrue());
    lease.release();
    assertThat(edit(cluster, cluster.map(third.formatted("s9")))).contains("was once shard s2");
  }

  @Test
  void rejectsUrlsThatLeadToOtherDatabases() throws Exception {
    start(ORDERS);
    String map = "shards: {s0: {url: '%s'}, s1: {url: '%s'}}\n" + ORDERS;
    String home = cluster.shard(0).url();
    assertThat(edit(cluster, map.formatted(cluster.shard(1).url(), home)))
        .contains("rejected: Shard s0", "is shard s1");
    assertThat(edit(cluster, map.formatted(home, spare().url())))
        .contains("rejected: Shard s1", "no identity row");
    LocalCluster other = SharedServers.newCluster(1);
    apply(other, other.map(""));
    assertThat(edit(cluster, map.formatted(home, other.shard(0).url())))
        .contains("rejected: Shard s1", "of another map");
  }

  @Test
  void rejectsTwoNamesForOneDatabase() throws Exception {
    String url = cluster.shard(0).url();
    String alias = url.replace("127.0.0.1", "localhost");
    cluster
        .zooKeeper()
        .write(cluster.path(), "shards: {a: {url: '%s'}, b: {url: '%s'}}".formatted(url, alias));
    assertThatThrownBy(() -> operator.startDriver(cluster.url()))
        .hasMessageContainingAll("is rejected", "leads to a database that is shard");
  }

  @Test
  void refusesAShardThatWasSwappedBehindItsUrl() throws Exception {
    Cluster driver = start(ORDERS);
    Database shard = cluster.shard(1);
    shard.execute("UPDATE _averti_" + shard.name() + "._identity SET shard = 's0'");
    assertThatThrownBy(() -> ask(driver, 1, "SELECT 1"))
        .hasMessageContainingAll("Shard s1", "is shard s0");
    assertThat(ask(driver, 0, "SELECT 1")).isEqualTo("1");
  }

  @Test
  void anEditThatCannotBeJudgedIsTriedAgain() throws Exception {
    Cluster driver = start(ORDERS);
    String name = SharedServers.freshName();
    String url = SharedServers.shardServer(2).url(name);
    assertThat(edit(cluster, cluster.map("  s2: {url: '" + url + "'}\n" + ORDERS)))
        .contains("rejected: Shard s2", "will try this edit again");
    SharedServers.shardServer(2).createDatabase(name);
    awaitEpoch(driver, 2);
  }

  @Test
  void aRestoredZooKeeperNeverTakesADriverBack() throws Exception {
    apply(cluster, cluster.map(ORDERS));
    String active = cluster.path() + "/active";
    String backup = cluster.zooKeeper().read(active).orElseThrow();
    apply(cluster, cluster.map(MORE));
    cluster.zooKeeper().write(active, backup);

    Cluster driver = operator.startDriver(cluster.url());
    ask(driver, 0, "SELECT 1");
    assertThat(driver.topology().map().epoch()).isEqualTo(2);
    assertThat(edit(cluster, cluster.map(ORDERS))).contains("rejected: ", "as after a restore");
  }

  @Test
  void servesOnWhenTheZnodesAreDamagedOrDeleted() throws Exception {
    Cluster driver = start(ORDERS);
    assertThat(edit(cluster, "")).contains("rejected: ", "empty");
    cluster.zooKeeper().write(cluster.path() + "/active", "rubbish");
    assertThatThrownBy(() -> operator.startDriver(cluster.url() + "&maxPoolSize=1"))
        .hasMessageContaining("Only Averti may write it");
    try (CuratorFramework client = cluster.zooKeeper().newClient()) {
      client.delete().deletingChildrenIfNeeded().forPath(cluster.path());
    }
    assertThat(ask(driver, 1, "SELECT 1")).isEqualTo("1");
    assertThat(edit(cluster, cluster.map(ORDERS))).contains("rejected: ", "DROP DATABASE");

    for (Database shard : cluster.shards()) {
      shard.execute("DROP DATABASE _averti_" + shard.name());
    }
    assertThat(edit(cluster, cluster.map(MORE))).isEqualTo("adopted as epoch 1");
    eventually(() -> assertThat(driver.topology().map().table("posts")).isNotNull());
    assertThat(ask(driver, 1, "SELECT 1")).isEqualTo("1");
  }

  @Test
  void explainsAMissingOrBadFirstMap() throws Exception {
    assertThatThrownBy(() -> operator.startDriver(cluster.url()))
        .hasMessageContainingAll("has no map at " + cluster.path(), "shardctl apply");
    cluster.writeMap("hom: s0");
    assertThatThrownBy(() -> operator.startDriver(cluster.url()))
        .hasMessageContainingAll("is rejected", "line 4", "Did you mean 'home'?");
    assertThat(verdict(cluster)).startsWith("rejected: line 4");
    cluster.writeMap("home: s0");
    assertThat(operator.startDriver(cluster.url()).topology().map().epoch()).isEqualTo(1);
  }

  @Test
  void aUserWhoSeesOnlySomeTablesJudgesNoEdit() throws Exception {
    String user = "partial_" + cluster.name();
    for (Database shard : cluster.shards()) {
      shard.execute("CREATE TABLE orders (id INT PRIMARY KEY)", "CREATE TABLE notes (id INT)");
    }
    Users.create(cluster, user, "SELECT ON $db.notes", "ALL ON _averti_$db.*");
    apply(cluster, cluster.map(""));
    cluster.shard(0).execute("INSERT INTO orders VALUES (1), (2), (3), (4), (5)");
    String dealt = "schemes: {default: {owners: {s0: 0-511, s1: 512-1023}}}\n";
    String url = cluster.url().replace("user=" + Database.USER, "user=" + user);
    assertThat(Operator.shardctl(cluster.map(dealt + ORDERS), "apply", url, "-").err())
        .contains("may hide tables", "SELECT ON `" + cluster.name() + "`.*");
  }

  @Test
  void aUserWithoutGrantsLearnsWhichAndLeavesTheEditToOthers() throws Exception {
    String user = "reader_" + cluster.name();
    String url = cluster.url().replace("user=" + Database.USER, "user=" + user);
    Users.create(cluster, user, "SELECT ON $db.*");
    String grant = "GRANT ALL ON `_averti_" + cluster.name() + "`.*";
    cluster.writeMap(ORDERS);
    assertThatThrownBy(() -> operator.startDriver(url)).hasMessageContainingAll(user, grant);

    assertThat(operator.startDriver(cluster.url()).topology().map().epoch()).isEqualTo(1);
    Cluster reader = operator.startDriver(url);
    assertThatThrownBy(() -> ask(reader, 0, "SELECT 1")).hasMessageContainingAll(user, grant);
    cluster
        .shard(0)
        .server()
        .executeAsRoot("GRANT SELECT ON _averti_" + cluster.name() + ".* TO " + user);
    // An attempt to connect from before the grant may still be under way.
    eventually(() -> assertThat(ask(reader, 0, "SELECT 1")).isEqualTo("1"));
  }
}
