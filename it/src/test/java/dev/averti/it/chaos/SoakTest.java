package dev.averti.it.chaos;

import static dev.averti.it.kit.Await.eventually;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.Table;
import dev.averti.examples.local.LocalServer;
import dev.averti.examples.local.LocalZooKeeper;
import dev.averti.it.chaos.Resident.Vitals;
import dev.averti.support.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Clients work on while their drivers suffer each {@link Abuse} and the map changes again and
 * again. With {@code -Dminutes} the load is light, and the run lasts so long.
 */
@Timeout(value = 6, unit = HOURS)
class SoakTest {
  private static final int MINUTES_LONG = Integer.getInteger("minutes", 0);
  private static final int CHANGES = Integer.getInteger("changes", 5 * Math.max(1, MINUTES_LONG));
  private static final int MOST_SAMPLES = 40;

  /** A short run is over before the caches have filled, and so cannot be flat. */
  private static final boolean IS_LONG = MINUTES_LONG > 0 || CHANGES >= 100;

  /** The sums over all clients, and over all servers. */
  private record Sample(long heap, long threads, long connections) {}

  @Test
  void nothingDeadlocksOrLeaks() throws Exception {
    try (Rig rig = new Rig("soak", LocalZooKeeper.start())) {
      rig.spread();
      rig.startResidents(
          2,
          rig.cluster.url() + "&poolTimeout=1000&maxPoolSize=" + Abuse.POOL_SIZE,
          "-Dabuse=true",
          "-Drest=" + (MINUTES_LONG == 0 ? 20 : 1000));
      List<Sample> samples = new ArrayList<>();
      long start = System.nanoTime();
      Duration busy = cpuTime();
      for (int change = 1; change <= CHANGES; change++) {
        rig.edit(variant(rig, change));
        // This paces the load; nothing is awaited.
        NANOSECONDS.sleep(
            start + MINUTES.toNanos(MINUTES_LONG) * change / CHANGES - System.nanoTime());
        if (IS_LONG && change % Math.max(1, CHANGES / MOST_SAMPLES) == 0) {
          samples.add(sample(rig));
        }
      }
      System.out.printf(
          "%d changes in %d s, with %.2f of a core%n",
          CHANGES,
          NANOSECONDS.toSeconds(System.nanoTime() - start),
          (double) cpuTime().minus(busy).toNanos() / (System.nanoTime() - start));
      for (Abuse abuse : Abuse.values()) {
        rig.awaitOperation(0, done -> done.name().equals(abuse.name()) && done.isOk());
      }

      assertNothingIsHeld(rig);
      if (IS_LONG) {
        assertFlat(samples);
      }
      rig.judge();
    }
  }

  /** Each changes a shard's region, every fifth the tables, and every tenth a shard's pools too. */
  private static String variant(Rig rig, int change) {
    String end = rig.cluster.shard(1).name();
    String changed =
        "%s?tcpRcvBuf=%d\", region: r%d".formatted(end, 100_000 + (change + 5) / 10, change);
    return rig.map(Layout.SPREAD).replace(end + '"', changed)
        + "  future"
        + change / 5
        + ": {key: id}\n";
  }

  private static Duration cpuTime() {
    ProcessHandle self = ProcessHandle.current();
    return self.descendants()
        .flatMap(process -> process.info().totalCpuDuration().stream())
        .reduce(self.info().totalCpuDuration().orElseThrow(), Duration::plus);
  }

  private static Sample sample(Rig rig) throws Exception {
    long heap = 0;
    long threads = 0;
    for (Child client : rig.clients) {
      Vitals vitals = Vitals.parse(client.ask(Resident.EXAMINE));
      heap += vitals.heap();
      threads += vitals.threads();
    }
    return new Sample(heap, threads, count(rig, "processlist WHERE user = 'app'"));
  }

  private static long count(Rig rig, String rows) throws SQLException {
    long count = 0;
    for (LocalServer server : rig.servers) {
      try (Connection root = server.connectAsRoot()) {
        count += Queries.all(root, "SELECT 1 FROM information_schema." + rows, row -> true).size();
      }
    }
    return count;
  }

  private static void assertNothingIsHeld(Rig rig) throws Exception {
    for (Child client : rig.clients) {
      assertThat(client.ask(Resident.REST)).as("see %s", rig.history.file).isEqualTo("true");
    }
    for (Child client : rig.clients) {
      eventually(() -> assertThat(Vitals.parse(client.ask(Resident.EXAMINE)).borrowed()).isZero());
    }
    eventually(
        () -> {
          // InnoDB renews its list only once nobody has read it for a tenth of a second.
          Thread.sleep(150);
          assertThat(count(rig, "innodb_trx")).isZero();
          assertThat(count(rig, "processlist WHERE state = 'User sleep'")).isZero();
        });
  }

  /** Compares the last quarter's median with the second's. */
  private static void assertFlat(List<Sample> samples) {
    Table table = new Table("median of quarter", "heap KB", "threads", "connections");
    List<Sample> medians = new ArrayList<>();
    for (int n = 0; n < 4; n++) {
      List<Sample> quarter = samples.subList(n * samples.size() / 4, (n + 1) * samples.size() / 4);
      Sample median =
          new Sample(
              median(quarter, Sample::heap),
              median(quarter, Sample::threads),
              median(quarter, Sample::connections));
      medians.add(median);
      table.add(
          "" + (n + 1), "" + median.heap / 1024, "" + median.threads, "" + median.connections);
    }
    table.print(System.out);
    Sample early = medians.get(1);
    Sample late = medians.get(3);
    assertThat(late.heap).as("heap").isLessThan(early.heap * 11 / 10);
    assertThat(late.threads).as("threads").isLessThan(early.threads * 5 / 4);
    assertThat(late.connections).as("connections").isLessThan(early.connections * 5 / 4);
  }

  private static long median(List<Sample> samples, ToLongFunction<Sample> figure) {
    return samples.stream().mapToLong(figure).sorted().toArray()[samples.size() / 2];
  }
}
