package dev.averti.it;

import static dev.averti.it.Operator.ask;
import static dev.averti.it.Operator.shardctl;
import static dev.averti.it.kit.Await.eventually;
import static dev.averti.it.kit.Quorum.NODES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.ShardDataSource;
import dev.averti.cluster.Znodes;
import dev.averti.examples.Table;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.Await.Check;
import dev.averti.it.kit.Door;
import dev.averti.it.kit.Quorum;
import dev.averti.jdbc.ShardConnection;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Queries;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import org.apache.curator.framework.CuratorFramework;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Many drivers, each with a ZooKeeper client of its own, go through an edit, a move and ZooKeeper's
 * outages. This prints what each step costs, and requires that no outage ends in a storm.
 */
class FleetCheck {
  private static final int DRIVERS = Integer.getInteger("drivers", 200);
  private static final int SHARDS = Integer.getInteger("shards", 2);
  private static final int SESSION_MILLIS = 10_000;
  private static final int IDLE_SECONDS = 25;

  /** How long the count goes on after a step, for the drivers whose turn comes late. */
  private static final int AFTER_SECONDS = 5;

  /** What an outage may cost a driver, beyond one request a second for pings and routine. */
  private static final int MOST_REQUESTS = 15;

  /** The whole fleet's counts. ZooKeeper takes a ping for a read. */
  private record Meter(
      long nanos, long dials, long reads, long writes, long bytes, long statements) {}

  private final List<Door> doors = new ArrayList<>();
  private final List<ShardDataSource> sources = new ArrayList<>();
  private final List<Connection> drivers = new ArrayList<>();
  private final Table costs =
      new Table("for each driver", "seconds", "dials", "reads", "writes", "bytes in", "statements");
  private Quorum quorum;
  private LocalServer server;
  private LocalCluster cluster;
  private String schemes = "";
  private int edits;

  @Test
  void costsLittleAndMakesNoStorm(@TempDir Path folder) throws Exception {
    try (Quorum started = new Quorum(folder, SESSION_MILLIS);
        LocalServer only = LocalServer.start("--max-connections=5000")) {
      quorum = started;
      server = only;
      createShards();
      try {
        live();
        suffer();
      } finally {
        costs.print(System.out);
        for (Connection driver : drivers) {
          driver.close();
        }
        sources.forEach(ShardDataSource::close);
        doors.forEach(Door::close);
      }
    }
  }

  private void createShards() throws Exception {
    for (int node : NODES) {
      doors.add(new Door(quorum.address(node)));
    }
    cluster = LocalCluster.create(quorum.zooKeeper(), "fleet", Collections.nCopies(SHARDS, server));
    for (Database shard : cluster.shards()) {
      shard.execute("CREATE TABLE users (id INT PRIMARY KEY)", "CREATE TABLE tags (id INT KEY)");
    }
    cluster.shard(136 % SHARDS).execute("INSERT INTO users VALUES (42)");
    Operator.apply(cluster, map());
  }

  /** The reference table has every driver look for unfinished commits on every shard. */
  private String map() {
    String tables = "tables: {users: {key: id}, tags: {reference: true}, future%d: {key: id}}\n";
    return cluster.map(schemes + tables.formatted(edits));
  }

  private void live() throws Exception {
    measure("starting", NODES, this::startDrivers);
    measure("idle", NODES, () -> SECONDS.sleep(IDLE_SECONDS - AFTER_SECONDS));
    printHoldings();
    measure("an edit", NODES, this::edit);
    schemes = "schemes: {default: {type: hash, pins: {\"42\": s%d}}}\n".formatted(137 % SHARDS);
    measure("apply --move", NODES, () -> run("apply", cluster.url(), "-", "--move", "--yes"));
    measure("finish", NODES, () -> run("finish", cluster.url(), "--yes"));
    serve();
  }

  private void startDrivers() throws SQLException {
    String ways = doors.stream().map(Door::address).collect(joining(","));
    String url = cluster.url().replace(cluster.zooKeeper().address(), ways);
    while (drivers.size() < DRIVERS) {
      // Drivers whose URLs differ share nothing.
      ShardDataSource source = new ShardDataSource(url + "&region=r" + drivers.size());
      sources.add(source);
      drivers.add(source.getConnection());
    }
    serve();
  }

  private void suffer() throws Exception {
    int first = quorum.leader();
    survive(
        "the leader is lost",
        without(NODES, first),
        () -> {
          quorum.kill(first);
          serve();
        });
    int second = quorum.leader();
    survive(
        "the quorum is lost",
        without(without(NODES, first), second),
        () -> {
          quorum.kill(second);
          serve();
          SECONDS.sleep(AFTER_SECONDS);
          quorum.restart();
        });
    survive(
        "sessions expire",
        NODES,
        () -> {
          doors.forEach(Door::shut);
          eventually(() -> assertThat(atLeader("ephemerals_count")).isZero());
          serve();
          doors.forEach(Door::open);
        });
    assertSpreadReturn();
    edit();
    try (Znodes znodes = Znodes.connect(ShardUrl.parse(cluster.url(), null))) {
      long epoch = epoch(drivers.get(0));
      eventually(
          () -> assertThat(znodes.drivers()).hasSize(DRIVERS).allMatch(d -> d.epoch() == epoch));
    }
    serve();
  }

  private static List<Integer> without(List<Integer> nodes, int lost) {
    return nodes.stream().filter(node -> node != lost).toList();
  }

  private void survive(String outage, List<Integer> spared, Check strike) throws Exception {
    Meter cost =
        measure(
            outage,
            spared,
            () -> {
              strike.run();
              eventually(() -> assertThat(atLeader("ephemerals_count")).isEqualTo(DRIVERS));
            });
    long seconds = 1 + cost.nanos / 1_000_000_000;
    assertThat(cost.reads + cost.writes).isLessThan(DRIVERS * (MOST_REQUESTS + seconds));
    assertThat(cost.dials).isLessThan(DRIVERS * 2L * seconds);
  }

  private void serve() throws SQLException {
    for (Connection driver : drivers) {
      assertThat(ask(driver, "SELECT id FROM users WHERE id = 42")).isEqualTo("42");
    }
  }

  private void edit() throws Exception {
    long before = epoch(drivers.get(0));
    edits++;
    cluster.zooKeeper().write(cluster.path(), map());
    for (Connection driver : drivers) {
      eventually(() -> assertThat(epoch(driver)).isGreaterThan(before));
    }
  }

  private static long epoch(Connection driver) throws SQLException {
    return driver.unwrap(ShardConnection.class).topology().map().epoch();
  }

  private void run(String... command) throws Exception {
    Operator.Run run = shardctl(map(), command);
    assertThat(run.status()).as(run.err()).isZero();
    System.out.print(run.out() + run.err());
  }

  /**
   * A server that is killed meanwhile takes its counts with it, so only the spared have any yet.
   */
  private Meter measure(String step, List<Integer> spared, Check work) throws Exception {
    Meter before = read(spared);
    work.run();
    SECONDS.sleep(AFTER_SECONDS);
    Meter after = read(quorum.running());
    Meter cost =
        new Meter(
            after.nanos - before.nanos,
            after.dials - before.dials,
            after.reads - before.reads,
            after.writes - before.writes,
            after.bytes - before.bytes,
            after.statements - before.statements);
    costs.add(
        step,
        "" + cost.nanos / 1_000_000_000,
        each(cost.dials),
        each(cost.reads),
        each(cost.writes),
        each(cost.bytes),
        each(cost.statements));
    return cost;
  }

  private static String each(long total) {
    return String.format(Locale.ROOT, "%.1f", (double) total / DRIVERS);
  }

  private Meter read(List<Integer> nodes) throws Exception {
    return new Meter(
        System.nanoTime(),
        atDoors(Door::arrivals),
        quorum.count("cnt_readlatency", nodes),
        quorum.count("cnt_updatelatency", nodes),
        atDoors(Door::bytesReceived),
        atServer("Questions"));
  }

  private long atDoors(ToLongFunction<Door> count) {
    return doors.stream().mapToLong(count).sum();
  }

  private long atLeader(String figure) throws Exception {
    return quorum.count(figure, List.of(quorum.leader()));
  }

  private long atServer(String figure) throws SQLException {
    try (Connection root = server.connectAsRoot()) {
      return Queries.all(root, "SHOW GLOBAL STATUS LIKE '" + figure + "'", row -> row.getLong(2))
          .get(0);
    }
  }

  private void printHoldings() throws Exception {
    System.out.printf(
        "An idle driver has %s sessions, %s watches, %s znodes, %s connections to shards and %s of Averti's threads. The map has %d bytes.%n",
        each(atLeader("global_sessions")),
        each(quorum.count("watch_count", NODES)),
        each(atLeader("ephemerals_count")),
        each(atServer("Threads_connected") - 1),
        each(
            Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("averti-"))
                .count()),
        cluster.zooKeeper().read(cluster.path() + "/active").orElseThrow().length());
  }

  private void assertSpreadReturn() throws Exception {
    List<Long> times = new ArrayList<>();
    try (CuratorFramework client = cluster.zooKeeper().newClient()) {
      String folder = cluster.path() + "/drivers";
      for (String id : client.getChildren().forPath(folder)) {
        times.add(client.checkExists().forPath(folder + "/" + id).getCtime());
      }
    }
    long crowd =
        times.stream()
            .mapToLong(from -> times.stream().filter(at -> at >= from && at < from + 100).count())
            .max()
            .orElseThrow();
    System.out.printf(
        "The drivers registered again over %d ms, at most %d in any 100 ms.%n",
        Collections.max(times) - Collections.min(times), crowd);
    // A few can meet by chance, even in a small fleet.
    assertThat(crowd)
        .as("drivers that returned together")
        .isLessThanOrEqualTo(Math.max(10, DRIVERS / 3));
  }
}
