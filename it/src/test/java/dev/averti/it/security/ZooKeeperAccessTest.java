package dev.averti.it.security;

import static dev.averti.it.kit.Await.eventually;
import static dev.averti.it.security.Steps.USERS;
import static dev.averti.it.security.Steps.apply;
import static dev.averti.it.security.Steps.ask;
import static dev.averti.it.security.Steps.execute;
import static dev.averti.it.security.Steps.shardctl;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.server.auth.DigestAuthenticationProvider.generateDigest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.ShardDataSource;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.ChildJvm;
import dev.averti.it.kit.Page;
import dev.averti.it.kit.SharedServers;
import dev.averti.shardctl.Shardctl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.ArrayList;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.apache.zookeeper.ZKUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Digest and SASL logins, and the ACLs of a map's znodes. */
class ZooKeeperAccessTest {
  private static final String COUNT = "SELECT COUNT(*) FROM users";
  private static final String PINNED =
      "schemes: {default: {type: hash, pins: {\"%s\": s0}}}\n" + USERS;

  private final LocalCluster cluster;
  private final String operator;
  private final String driver;
  private final CuratorFramework stranger = SharedServers.zooKeeper().newClient();
  private final CuratorFramework zkCli = SharedServers.zooKeeper().newClient();

  ZooKeeperAccessTest() throws Exception {
    // With a parent of its own, which shardctl may make and protect.
    LocalCluster plain = SharedServers.newCluster(2);
    cluster = new LocalCluster(plain.zooKeeper(), plain.name() + "/map", plain.shards());
    zkCli.create().orSetData().forPath("/shards");
    zkCli
        .getZookeeperClient()
        .getZooKeeper()
        .addAuthInfo("digest", "ops:ops-s3cret".getBytes(UTF_8));
    operator = cluster.url() + "&zookeeperUser=ops&zookeeperPassword=ops-s3cret";
    driver = cluster.url() + "&zookeeperUser=app&zookeeperPassword=app-s3cret";
  }

  @AfterEach
  void closeClients() {
    stranger.close();
    zkCli.close();
  }

  private String protect(String... options) throws Exception {
    List<String> args =
        new ArrayList<>(
            List.of("protect", operator, "--driver", "digest:" + generateDigest("app:app-s3cret")));
    args.addAll(List.of(options));
    return shardctl(0, "", args.toArray(String[]::new));
  }

  private String read(String path) throws Exception {
    return new String(zkCli.getData().forPath(path), UTF_8);
  }

  private void assertClosedToStrangers(String root) throws Exception {
    List<String> paths = ZKUtil.listSubTreeBFS(zkCli.getZookeeperClient().getZooKeeper(), root);
    assertThat(paths).contains(cluster.path() + "/active");
    for (String path : paths) {
      assertThatThrownBy(() -> stranger.setData().forPath(path), path)
          .isInstanceOf(NoAuthException.class);
      assertThatThrownBy(() -> stranger.create().forPath(path + "/x"), path)
          .isInstanceOf(NoAuthException.class);
      assertThat(path + read(path)).doesNotContain("s3cret", Database.PASSWORD);
    }
    assertThatThrownBy(() -> stranger.delete().forPath(cluster.path() + "/active"))
        .isInstanceOf(NoAuthException.class);
    assertThatThrownBy(() -> stranger.getChildren().forPath(cluster.path() + "/top"))
        .isInstanceOf(NoAuthException.class);
  }

  @Test
  void aMapMadeWithCredentialsIsClosedToOthers() throws Exception {
    assertThat(apply(operator, cluster.map(USERS))).doesNotContain("Anyone");
    Steps.createUsers(operator);
    try (ShardDataSource source = new ShardDataSource(operator);
        Connection connection = source.getConnection()) {
      Steps.move(operator, cluster.map(PINNED.formatted(1)));
      assertThat(ask(connection, COUNT)).containsExactly("4");
      assertClosedToStrangers(cluster.path().replace("/map", ""));
    }
    assertThat(shardctl(1, cluster.map(USERS), "apply", cluster.url(), "-"))
        .contains("denies access", "zookeeperUser");
    assertThat(shardctl(1, "", "protect", driver)).contains("denies access");
  }

  @Test
  void aDriverThatMayOnlyReadTheWantedMapDoesAllItsWork() throws Exception {
    apply(cluster.url(), cluster.map(USERS));
    Steps.createUsers(cluster.url());
    assertThat(apply(operator, cluster.map(USERS))).contains("Anyone may write this map");
    assertThat(protect("--private"))
        .containsPattern("digest:ops +operator")
        .containsPattern("digest:app +driver");
    assertThat(shardctl(1, cluster.map(PINNED.formatted(4)), "apply", driver, "-"))
        .contains("denies access");
    assertThatThrownBy(() -> ask(cluster.url(), COUNT)).hasMessageContaining("denies access");

    try (ShardDataSource source = new ShardDataSource(driver);
        Connection connection = source.getConnection()) {
      // It displaces no row, but needs the steward's lock and a fence.
      zkCli.setData().forPath(cluster.path(), cluster.map(PINNED.formatted(9)).getBytes(UTF_8));
      eventually(
          () ->
              assertThat(read(cluster.path() + "/status"))
                  .doesNotEndWith("epoch 1")
                  .startsWith("adopted"));
      zkCli.setData().forPath(cluster.path(), "rubbish".getBytes(UTF_8));
      eventually(() -> assertThat(read(cluster.path() + "/status")).startsWith("rejected"));

      String id = "SELECT CONNECTION_ID()";
      execute(connection, "CREATE TEMPORARY TABLE pin (n INT)");
      List<String> before = ask(connection, id);
      Steps.move(operator, cluster.map(PINNED.formatted(1)));
      assertThat(ask(connection, id)).as("it answered each fence").isEqualTo(before);
      assertThat(ask(connection, COUNT)).containsExactly("4");
      assertThat(shardctl(0, "", "status", operator)).contains("user app, process");
      assertClosedToStrangers(cluster.path());
    }
  }

  @Test
  void aDriverThatMayWriteNothingFollowsTheMapIfAFenceKnowsItsUser() throws Exception {
    apply(operator, cluster.map(USERS));
    try (ShardDataSource source = new ShardDataSource(cluster.url());
        Connection connection = source.getConnection()) {
      Steps.createUsers(operator);
      connection.setAutoCommit(false);
      execute(connection, "DELETE FROM users WHERE id = 1");
      Steps.move(operator, cluster.map(PINNED.formatted(1)));
      assertThatThrownBy(connection::commit).isInstanceOf(SQLException.class);
      try (Connection next = source.getConnection()) {
        eventually(() -> assertThat(ask(next, COUNT)).containsExactly("4"));
        assertThat(ask(next, "SELECT id FROM users WHERE id = 1")).containsExactly("1");
      }
    }
    String root = cluster.url() + "&user=root&password=";
    assertThatThrownBy(() -> ask(root, COUNT)).hasMessageContaining("repair --users");
    shardctl(0, "", "repair", operator, "--users", "app,root", "--yes");
    assertThat(ask(root, COUNT)).containsExactly("4");
  }

  @Test
  void wrongCredentialsAreRefusedAndNotShown() throws Exception {
    apply(operator, cluster.map(USERS));
    protect();
    assertThatThrownBy(() -> ask(driver + "x", "SELECT 1"))
        .isInstanceOf(SQLNonTransientConnectionException.class)
        .hasMessageContaining("Check zookeeperUser and zookeeperPassword")
        .hasMessageNotContaining("s3cret");
    assertThatThrownBy(() -> ask(cluster.url() + "&zookeeperUser=app", "SELECT 1"))
        .hasMessageContaining("Give both");
    assertThat(shardctl(2, "", "protect", operator, "--driver", "digest:app:app-s3cret"))
        .contains("HASH")
        .doesNotContain("s3cret");
    assertThat(shardctl(1, "", "protect", operator, "--driver", "unheard:of"))
        .contains("no such ACL");
    assertThat(ask(driver, "SELECT 1")).containsExactly("1");
  }

  @Test
  void aMapMadeWithASaslLoginIsClosedToOthers(@TempDir Path folder) throws Exception {
    String jaas = Page.of("docs/security.md").block("").replace("...", Database.PASSWORD);
    try (SecureZooKeeper secure = SecureZooKeeper.withSasl(folder.resolve("data"), "ops")) {
      String url = cluster.url().replace(cluster.zooKeeper().address(), secure.address());
      Process apply =
          ChildJvm.start(
              List.of(
                  "-XX:TieredStopAtLevel=1",
                  "-Dzookeeper.fips-mode=false",
                  "-Djava.security.auth.login.config="
                      + Files.writeString(folder.resolve("ops.jaas"), jaas)),
              Shardctl.class,
              "apply",
              url + "&zookeeperTimeout=60000",
              Files.writeString(folder.resolve("map.yaml"), cluster.map(USERS)).toString());
      assertThat(new String(apply.getInputStream().readAllBytes(), UTF_8))
          .contains("adopted as epoch 1");

      assertThat(shardctl(1, cluster.map(""), "apply", url, "-")).contains("denies access");
      assertThat(ask(url, "SELECT 1")).containsExactly("1");
    }
  }

  @Test
  void aRepairedZooKeeperIsClosedToOthersToo() throws Exception {
    apply(operator, cluster.map(USERS));
    zkCli.delete().deletingChildrenIfNeeded().forPath(cluster.path());
    shardctl(0, "", "repair", operator, "--from", cluster.shard(0).url(), "--yes");
    assertClosedToStrangers(cluster.path());
  }
}
