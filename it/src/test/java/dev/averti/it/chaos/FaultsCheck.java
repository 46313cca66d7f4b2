package dev.averti.it.chaos;

import static dev.averti.it.kit.Await.eventually;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.Table;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.Await.Check;
import dev.averti.it.kit.Door;
import dev.averti.it.kit.Quorum;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.curator.framework.CuratorFramework;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * ZooKeeper, a shard and home fail in turn, under clients in several JVMs with default settings.
 */
class FaultsCheck {
  private static final int SESSION_MILLIS = 10_000;

  /** How many operations each client must do while a fault lasts. */
  private static final int WORK = 150;

  /** A statement may wait out another's locks, and then {@code silenceTimeout} and a login. */
  private static final long LONGEST_FAILURE_MILLIS = 30_000;

  /** A bystander's median may be this many times the calm one, and some milliseconds more. */
  private static final int MOST_SLOWDOWN = 10;

  private static final long NOISE_MILLIS = 20;

  private final SoftAssertions timings = new SoftAssertions();
  private final List<Door> toZooKeeper = new ArrayList<>();
  private final Table report =
      new Table("", "bystanders' median us", "their longest ms", "longest failure ms");
  private final List<Operation> blamedOnOthers = new ArrayList<>();
  private long calmNanos;
  private int edits;

  @Test
  void onlyStatementsForAFailedShardFail(@TempDir Path folder) throws Exception {
    try (Quorum quorum = new Quorum(folder, SESSION_MILLIS);
        Rig rig = new Rig("outages", quorum.zooKeeper())) {
      rig.spread();
      for (int node : Quorum.NODES) {
        toZooKeeper.add(new Door(quorum.address(node)));
      }
      rig.doors.addAll(toZooKeeper);
      String url =
          rig.cluster
              .url()
              .replace(
                  rig.zooKeeper.address(),
                  toZooKeeper.stream().map(Door::address).collect(joining(",")));
      rig.startResidents(2, url);

      breakZooKeeper(rig, quorum);
      assertThat(rig.history.operations()).filteredOn(done -> !done.isOk()).isEmpty();

      long calm = System.nanoTime();
      rig.awaitWork(rig.clients, WORK);
      calmNanos = note(rig, "no fault", calm);
      breakShard(rig, 1);
      breakShard(rig, 0);
      report.print(System.out);
      assertThat(rig.history.operations())
          .filteredOn(FaultsCheck::isBystanders)
          .allMatch(Operation::isOk);
      rig.judge();
      assertThat(blamedOnOthers).as("errors that do not name the failed shard").isEmpty();
      timings.assertAll();
    }
  }

  private void breakZooKeeper(Rig rig, Quorum quorum) throws Exception {
    quorum.kill(quorum.leader());
    int leader = quorum.leader();
    awaitFollowing(rig);

    quorum.kill(leader);
    rig.awaitWork(rig.clients, 5 * WORK);
    quorum.restart();
    awaitFollowing(rig);

    toZooKeeper.forEach(Door::stall);
    eventually(() -> assertThat(rig.drivers()).as("sessions that have not expired").isEmpty());
    toZooKeeper.forEach(Door::open);
    awaitFollowing(rig);

    String path = rig.cluster.path();
    for (String znode : List.of(path, path + "/id", path + "/active")) {
      String before = rig.zooKeeper.read(znode).orElseThrow();
      for (String damage : List.of("", "\0{]rubbish")) {
        rig.zooKeeper.write(znode, damage);
        rig.awaitWork(rig.clients, WORK / 2);
      }
      rig.zooKeeper.write(znode, before);
    }
    try (CuratorFramework client = rig.zooKeeper.newClient()) {
      eventually(() -> client.delete().quietly().deletingChildrenIfNeeded().forPath(path));
    }
    rig.awaitWork(rig.clients, WORK);
    rig.succeed(rig.command("repair", "--from", rig.file(Layout.SPREAD)));
    awaitFollowing(rig);
  }

  /** Every driver is registered, and takes an edit. */
  private void awaitFollowing(Rig rig) throws Exception {
    long epoch = rig.edit(rig.map(Layout.SPREAD) + "  future" + ++edits + ": {key: id}\n");
    eventually(
        () ->
            assertThat(rig.drivers())
                .hasSize(rig.clients.size() * Client.HOOKS.size())
                .allMatch(driver -> driver.epoch() == epoch));
  }

  private void breakShard(Rig rig, int shard) throws Exception {
    LocalServer server = rig.cluster.shard(shard).server();
    Door door = rig.relays.get(shard);
    // The last shard shares the first one's server.
    String names = "(?is).*shards? .*s[" + shard + (shard == 0 ? "3" : "") + "]\\b.*";
    suffer(rig, "s" + shard + " crashes", names, server::stop, server::restart);
    suffer(rig, "s" + shard + " hangs", names, server::pause, server::resume);

    suffer(rig, "s" + shard + " is stalled", names, door::stall, door::open);
    suffer(rig, "s" + shard + " is cut off", names, door::shut, door::open);
    suffer(rig, "s" + shard + " has its connections dropped", names, door::drop, () -> {});
  }

  private void suffer(Rig rig, String fault, String names, Check strike, Check heal)
      throws Exception {
    rig.history.note(fault);
    long start = System.nanoTime();
    strike.run();
    rig.awaitOperation(start, done -> !done.isOk() && done.outcome().matches(names));
    long noticed = System.nanoTime();
    eventually(
        () -> assertThat(since(rig, noticed, FaultsCheck::isBystanders)).hasSizeGreaterThan(WORK));
    timings
        .assertThat(note(rig, fault, start))
        .as("the bystanders' median nanoseconds while %s", fault)
        .isLessThan(MOST_SLOWDOWN * calmNanos + MILLISECONDS.toNanos(NOISE_MILLIS));
    heal.run();

    long healed = System.nanoTime();
    for (int worker = 0; worker < rig.clients.size() * Client.HOOKS.size(); worker++) {
      String number = "@" + worker;
      rig.awaitOperation(
          healed,
          done -> done.start() > healed && done.isOk() && done.name().equals(Task.MERGE + number));
    }
    // A transaction that waits for the shard may keep others waiting for its locks elsewhere.
    since(rig, start, done -> !done.isOk()).stream()
        .filter(done -> !done.outcome().matches(names) && !done.outcome().contains("for a lock"))
        .forEach(blamedOnOthers::add);
    timings
        .assertThat(since(rig, start, done -> !done.isOk() && done.outcome().matches(names)))
        .as("failures while %s", fault)
        .allMatch(done -> done.nanos() < MILLISECONDS.toNanos(LONGEST_FAILURE_MILLIS));
  }

  private static boolean isBystanders(Operation operation) {
    return operation.name().endsWith("@" + Resident.BYSTANDER);
  }

  private static List<Operation> since(Rig rig, long time, Predicate<Operation> which) {
    return rig.history.operations().stream()
        .filter(done -> done.end() > time)
        .filter(which)
        .toList();
  }

  /** Returns the bystanders' median. */
  private long note(Rig rig, String fault, long start) {
    long[] others =
        since(rig, start, FaultsCheck::isBystanders).stream()
            .mapToLong(Operation::nanos)
            .sorted()
            .toArray();
    long failure =
        since(rig, start, done -> !done.isOk()).stream()
            .mapToLong(Operation::nanos)
            .max()
            .orElse(0);
    report.add(
        fault,
        "" + others[others.length / 2] / 1000,
        "" + others[others.length - 1] / 1_000_000,
        "" + failure / 1_000_000);
    return others[others.length / 2];
  }
}
