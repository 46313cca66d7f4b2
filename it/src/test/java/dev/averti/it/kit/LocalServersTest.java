package dev.averti.it.kit;

import static dev.averti.it.kit.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalServer;
import dev.averti.examples.local.LocalZooKeeper;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LocalServersTest {
  @Test
  void aStoppedServerComesBackWithItsRows() throws Exception {
    try (LocalServer server = LocalServer.start()) {
      Database database = server.createDatabase("shop");
      database.execute("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (7)");

      server.stop();
      assertThatThrownBy(database::connect).isInstanceOf(SQLException.class);

      server.restart();
      try (Connection connection = database.connect()) {
        assertThat(valueOf(connection, "SELECT n FROM t")).isEqualTo("7");
      }
    }
  }

  @Test
  void aRestartedZooKeeperKeepsItsAddressAndZnodes() throws Exception {
    try (LocalZooKeeper zooKeeper = LocalZooKeeper.start()) {
      String address = zooKeeper.address();
      zooKeeper.write("/a/b", "kept");

      zooKeeper.restart();

      assertThat(zooKeeper.address()).isEqualTo(address);
      assertThat(zooKeeper.read("/a/b")).contains("kept");
      assertThat(zooKeeper.read("/a/c")).isEmpty();
    }
  }

  @Test
  void theUserReachesOnlyItsOwnDatabases() throws Exception {
    Database shard = SharedServers.newCluster(1).shard(0);

    shard.execute("CREATE DATABASE _averti_" + shard.name());

    assertThatThrownBy(() -> shard.execute("SELECT * FROM mysql.user"))
        .hasMessageContaining("denied");
  }

  @Test
  void aServerThatCannotStartSaysWhy() {
    assertThatThrownBy(() -> LocalServer.start("--no-such-option"))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("no-such-option");
  }

  @Test
  void aKilledJvmLeavesNoServerAndNoFolder() throws Exception {
    Process jvm = ChildJvm.start(Owner.class);
    Path data;
    List<ProcessHandle> children;
    try {
      data = Path.of(jvm.inputReader(UTF_8).readLine());
      children = jvm.children().toList();
      assertThat(data).exists();
      assertThat(children).isNotEmpty();
    } finally {
      jvm.destroyForcibly();
    }

    eventually(() -> assertThat(data).doesNotExist());
    // A process that has ended has no command, even while it waits to be reaped.
    eventually(() -> assertThat(children).allMatch(child -> child.info().command().isEmpty()));
  }

  /** Starts a server, prints its data folder and waits to be killed. */
  static final class Owner {
    private Owner() {}

    public static void main(String[] args) throws Exception {
      System.out.println(valueOf(LocalServer.start().connectAsRoot(), "SELECT @@datadir"));
      new CountDownLatch(1).await(5, TimeUnit.MINUTES);
    }
  }

  private static String valueOf(Connection connection, String sql) throws SQLException {
    try (ResultSet rows = connection.createStatement().executeQuery(sql)) {
      rows.next();
      return rows.getString(1);
    }
  }
}
