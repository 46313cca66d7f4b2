package dev.averti.it.chaos;

import static dev.averti.it.kit.Await.eventually;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.cluster.Active;
import dev.averti.cluster.Znodes;
import dev.averti.cluster.Znodes.Registration;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.examples.local.LocalZooKeeper;
import dev.averti.it.chaos.Checker.Violation;
import dev.averti.it.kit.Bystander;
import dev.averti.it.kit.Door;
import dev.averti.map.ShardMap;
import dev.averti.pool.ShardUrl;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;

/** Servers and a ZooKeeper of its own, with the client JVMs and the mover that work on them. */
final class Rig implements AutoCloseable {
  static final int SHARDS = 4;
  static final int CLIENTS = Integer.getInteger("clients", 3);

  /**
   * The first clients have a {@link Tripwire}. The last has none, so it sends as drivers do by
   * default.
   */
  static final int WIRED = Math.max(1, CLIENTS - 1);

  /** Many JVMs share few cores, and none lives long. */
  static final List<String> FRUGAL =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms64m", "-Xmn24m");

  final History history;
  final LocalZooKeeper zooKeeper;
  final List<LocalServer> servers;
  final LocalCluster cluster;
  final List<Child> clients = new ArrayList<>();

  /** Each client's way to ZooKeeper. */
  final List<Door> doors = new ArrayList<>();

  /** Everybody's way to each shard, once it is {@link #spread}. */
  final List<Door> relays = new ArrayList<>();

  /** The one that gets the next command. */
  Child mover;

  List<String> moverOptions = FRUGAL;
  Class<? extends Tripwire> moverTripwire = Tripwire.class;
  private final Znodes znodes;
  private final List<Child> children = new ArrayList<>();

  /** Has all the rows on the first shard, under {@link Layout#FIRST}. */
  Rig(String name, LocalZooKeeper zooKeeper) throws Exception {
    this.zooKeeper = zooKeeper;
    history = new History(name);
    mover = newMover();
    servers = LocalServer.start(SHARDS - 1);
    // The last shard shares a server, and so a binlog, with the first.
    List<LocalServer> places = new ArrayList<>(servers);
    places.add(servers.get(0));
    cluster = LocalCluster.create(zooKeeper, "chaos", places);
    znodes = Znodes.connect(ShardUrl.parse(cluster.url(), null));
    for (Table table : Table.values()) {
      cluster.shard(0).execute(table.statements().toArray(String[]::new));
    }
    succeed(command("apply", file(Layout.FIRST)));
  }

  private Child start(String name, List<String> options, Class<?> main, List<String> arguments)
      throws IOException {
    Child child = new Child(name, history, options, main, arguments);
    children.add(child);
    return child;
  }

  Child newMover() throws IOException {
    return start("mover" + children.size(), moverOptions, Mover.class, List.of());
  }

  void startClients(long seed, List<Task> tasks) throws Exception {
    for (int n = 0; n < CLIENTS; n++) {
      Door door = new Door(zooKeeper.address());
      doors.add(door);
      String url =
          (n < WIRED ? url(Tripwire.class) : cluster.url())
              .replace(zooKeeper.address(), door.address());
      List<String> arguments = new ArrayList<>(List.of("" + n, "" + seed, url));
      tasks.forEach(task -> arguments.add(task.name()));
      clients.add(start("client" + n, FRUGAL, Client.class, arguments));
    }
    awaitWork(clients, 20);
  }

  /** Puts the shards behind relays, and goes over to {@link Layout#SPREAD}. */
  void spread() throws Exception {
    for (Database shard : cluster.shards()) {
      relays.add(new Door(":" + shard.server().port()));
    }
    succeed(command("apply", file(Layout.FIRST)));
    succeed(command("apply", file(Layout.SPREAD), "--move"));
    succeed(command("finish"));
  }

  void startResidents(int count, String url, String... properties) throws Exception {
    List<String> options = new ArrayList<>(FRUGAL);
    options.addAll(List.of(properties));
    for (int n = 0; n < count; n++) {
      clients.add(start("client" + n, options, Resident.class, List.of("" + n, "1", url)));
    }
    awaitWork(clients, 20);
  }

  /** Waits for such an operation to have ended after a time. */
  void awaitOperation(long time, Predicate<Operation> which) throws Exception {
    eventually(
        () ->
            assertThat(
                    history.operations().stream()
                        .anyMatch(done -> done.end() > time && which.test(done)))
                .as("an awaited operation; see %s", history.file)
                .isTrue());
  }

  /** Sets the wanted map as zkCli.sh would, and gives the epoch as which a client adopts it. */
  long edit(String map) throws Exception {
    eventually(() -> zooKeeper.write(cluster.path(), map));
    eventually(() -> assertThat(String.valueOf(znodes.status())).contains("adopted"));
    return map().epoch();
  }

  List<Registration> drivers() throws SQLException {
    return znodes.drivers();
  }

  /** Ends the clients, and requires that all they saw, and what they left, is right. */
  void judge() throws Exception {
    List<Violation> violations = Audit.of(this);
    System.out.println("Operations by outcome: " + history.outcomes());
    assertThat(violations.stream().limit(10))
        .as("the first of %s violations; see %s", violations.size(), history.file)
        .isEmpty();
    succeed(command("verify"));
  }

  /** Waits until so many more operations have succeeded in each of these clients. */
  void awaitWork(List<Child> some, int operations) throws Exception {
    List<Long> before = some.stream().map(client -> client.successes.get()).toList();
    for (int n = 0; n < some.size(); n++) {
      Child client = some.get(n);
      long goal = before.get(n) + operations;
      eventually(() -> assertThat(client.successes).as(client.name).hasValueGreaterThan(goal));
    }
  }

  private String url(Class<? extends Tripwire> tripwire) {
    return cluster.url() + Bystander.parameter(tripwire);
  }

  /** The name of a file that has the layout's map. */
  String file(Layout layout) throws IOException {
    Path file = Path.of(history.file + ".yaml");
    return Files.writeString(file, map(layout)).toString();
  }

  String map(Layout layout) {
    String map = layout.map(cluster);
    for (int n = 0; n < relays.size(); n++) {
      Database shard = cluster.shard(n);
      map =
          map.replace(
              shard.url() + '"',
              "jdbc:mysql://" + relays.get(n).address() + "/" + shard.name() + '"');
    }
    return map;
  }

  List<String> command(String name, String... arguments) {
    List<String> command = new ArrayList<>(List.of(name, url(moverTripwire), "--yes"));
    command.addAll(List.of(arguments));
    return command;
  }

  int run(List<String> command) throws Exception {
    return mover.run(command).get(3, MINUTES);
  }

  void succeed(List<String> command) throws Exception {
    assertThat(run(command)).as("the status of %s; see %s", command.get(0), history.file).isZero();
  }

  /** The map in force. */
  ShardMap map() throws Exception {
    AtomicReference<Active> active = new AtomicReference<>();
    eventually(() -> active.set(znodes.active()));
    return requireNonNull(active.get()).map();
  }

  @Override
  public void close() throws IOException {
    children.forEach(Child::close);
    doors.forEach(Door::close);
    relays.forEach(Door::close);
    servers.forEach(LocalServer::close);
    znodes.close();
    zooKeeper.close();
    history.close();
  }
}
