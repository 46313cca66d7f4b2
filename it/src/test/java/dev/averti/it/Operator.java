package dev.averti.it;

import static dev.averti.it.kit.Await.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.cluster.Cluster;
import dev.averti.cluster.Znodes;
import dev.averti.examples.local.LocalCluster;
import dev.averti.pool.Lease;
import dev.averti.pool.ShardUrl;
import dev.averti.shardctl.Shardctl;
import java.io.ByteArrayInputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Starts drivers, edits maps and runs shardctl; stops the drivers after each test. */
final class Operator implements AfterEachCallback {
  record Run(int status, String out, String err) {}

  private final List<Cluster> started = new ArrayList<>();

  Cluster startDriver(String url) throws SQLException {
    Cluster driver = Cluster.acquire(ShardUrl.parse(url, null));
    started.add(driver);
    return driver;
  }

  void stopDrivers() {
    started.forEach(Cluster::release);
    started.forEach(Cluster::closeIfUnused);
    started.clear();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    stopDrivers();
  }

  static Run shardctl(String input, String... args) {
    return shardctl(input.getBytes(UTF_8), args);
  }

  static Run shardctl(byte[] input, String... args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Shardctl.run(
            new ByteArrayInputStream(input), new PrintWriter(out), new PrintWriter(err), args);
    return new Run(status, out.toString(), err.toString());
  }

  static String outputOf(ProcessBuilder command) throws Exception {
    Process process = command.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  static void apply(LocalCluster cluster, String map) {
    Run run = shardctl(map, "apply", cluster.url(), "-");
    assertThat(run.status).as(run.err).isZero();
  }

  /** Sets the wanted map as zkCli.sh would, and returns a running driver's verdict. */
  static String edit(LocalCluster cluster, String map) throws Exception {
    cluster.zooKeeper().write(cluster.path(), map);
    return verdict(cluster);
  }

  static String verdict(LocalCluster cluster) throws Exception {
    try (Znodes znodes = Znodes.connect(ShardUrl.parse(cluster.url(), null))) {
      eventually(() -> assertThat(znodes.status()).isNotNull());
      return Objects.requireNonNull(znodes.status()).line();
    }
  }

  static void awaitEpoch(Cluster driver, long epoch) throws Exception {
    eventually(() -> assertThat(driver.topology().map().epoch()).isEqualTo(epoch));
  }

  /** The first value that a query gives on a connection borrowed from the driver's pool. */
  static String ask(Cluster driver, int shard, String sql) throws SQLException {
    Lease lease = driver.topology().pool(shard).borrow(List.of());
    try {
      return ask(lease.connection(), sql);
    } finally {
      lease.release();
    }
  }

  static String ask(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      assertThat(rows.next()).as(sql).isTrue();
      return rows.getString(1);
    }
  }

  static String stateOf(Throwable failure) {
    return ((SQLException) failure).getSQLState();
  }
}
