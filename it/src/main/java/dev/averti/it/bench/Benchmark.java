package dev.averti.it.bench;

import static java.util.Comparator.comparingDouble;

import dev.averti.examples.Table;
import dev.averti.it.bench.Side.Contender;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BinaryOperator;

/** Runs the sides in turn and compares their best rounds, since a machine's speed drifts. */
public final class Benchmark {
  private static final Duration ROUND = Duration.ofMillis(300);
  private static final int ROUNDS = 12;

  /** The rounds that choose each contender's set-up. */
  private static final int TRIALS = 3;

  private static final int ANSWERS_CHECKED = 8;

  private Benchmark() {}

  /** Exits explicitly, because the peer's threads would keep the JVM and its servers alive. */
  public static void main(String[] args) {
    try {
      run(args);
    } catch (IOException | SQLException | RuntimeException e) {
      e.printStackTrace(System.err);
      System.exit(1);
    }
    System.exit(0);
  }

  private static void run(String[] args) throws IOException, SQLException {
    List<String> names = new ArrayList<>(List.of(args));
    boolean quick = names.remove("--quick");
    boolean withPeer = !names.remove("--no-peer");
    Crowd alone = Crowd.platform(1);
    Crowd crowd =
        names.remove("--threads")
            ? Crowd.platform(16)
            : names.remove("--virtual") ? Crowd.virtual(1000) : alone;
    if (names.remove("growth")) {
      Growth.report(names);
      return;
    }
    boolean everything = names.isEmpty();
    if (names.remove("salt") || everything) {
      Salting.report(quick ? 400 : 20_000);
    }
    if (names.remove("index") || everything) {
      IndexedLookups.report(quick ? 100 : 10_000);
    }
    if (names.remove("distance") || everything) {
      Distance.report(quick ? 2 : 30, quick ? 1 : 5);
    }
    if (names.isEmpty() && !everything) {
      return;
    }
    List<Workload> workloads =
        Arrays.stream(Workload.values())
            .filter(workload -> names.isEmpty() || names.contains(workload.toString()))
            .toList();
    if (workloads.size() < names.size()) {
      System.err.println(
          "usage: it/bench [--quick] [--no-peer] [--threads | --virtual] [salt] [index] [distance]  "
              + Arrays.toString(Workload.values()));
      System.exit(2);
    }
    System.out.println("Starting five servers and loading them...");
    List<Side> all = Sides.start(withPeer);
    for (Workload workload : workloads) {
      System.out.printf("%n%s%n", workload);
      List<Side> sides = all.stream().filter(side -> side.contender().runs(workload)).toList();
      checkAnswers(workload, sides);
      if (!quick) {
        if (crowd.size() > 1) {
          // Among busy threads the compiler would hardly get its turn.
          warmUp(workload, sides, alone);
        }
        warmUp(workload, sides, crowd);
        sides = bestRounds(workload, sides, crowd, TRIALS).stream().map(Round::side).toList();
      }
      report(bestRounds(workload, sides, crowd, quick ? 1 : ROUNDS));
    }
  }

  private static void checkAnswers(Workload workload, List<Side> sides) throws SQLException {
    for (int serial = 0; serial < ANSWERS_CHECKED; serial++) {
      long expected = workload.run(sides.get(0), serial);
      for (Side side : sides) {
        if (expected == 0 || workload.run(side, serial) != expected) {
          throw new IllegalStateException(
              "%s (%s) gives no answer or another one"
                  .formatted(side.contender().label, side.setUp()));
        }
      }
    }
  }

  /** A contender's set-ups run the same code, so they share its time. */
  private static void warmUp(Workload workload, List<Side> sides, Crowd crowd) throws SQLException {
    for (Side side : sides) {
      long setUps = sides.stream().filter(s -> s.contender() == side.contender()).count();
      Round.run(
          workload,
          side,
          crowd,
          Duration.ofSeconds(side.contender().warmUpSeconds).dividedBy(setUps));
    }
  }

  private static Collection<Round> bestRounds(
      Workload workload, List<Side> sides, Crowd crowd, int rounds) throws SQLException {
    Map<Contender, Round> best = new EnumMap<>(Contender.class);
    BinaryOperator<Round> faster = BinaryOperator.minBy(comparingDouble(Round::wallMicros));
    for (int i = 0; i < rounds; i++) {
      for (Side side : sides) {
        best.merge(side.contender(), Round.run(workload, side, crowd, ROUND), faster);
      }
    }
    return best.values();
  }

  /** Ratios are to the first row: the side that has no sharding layer. */
  private static void report(Collection<Round> rounds) {
    Round base = rounds.iterator().next();
    Table table = new Table("", "   wall us", " ratio", "    CPU us", " ratio", "best set-up");
    for (Round round : rounds) {
      table.add(
          round.side().contender().label,
          String.format(Locale.ROOT, "%10.1f", round.wallMicros()),
          String.format(Locale.ROOT, "%5.2fx", round.wallMicros() / base.wallMicros()),
          String.format(Locale.ROOT, "%10.1f", round.cpuMicros()),
          String.format(Locale.ROOT, "%5.2fx", round.cpuMicros() / base.cpuMicros()),
          round.side().setUp());
    }
    table.print(System.out);
  }
}
