package dev.averti.shardctl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.averti.catalog.ShardCatalog;
import dev.averti.cluster.Active;
import dev.averti.cluster.Adoption;
import dev.averti.cluster.Adoption.Outcome;
import dev.averti.cluster.Protection;
import dev.averti.cluster.Znodes;
import dev.averti.cluster.Znodes.Registration;
import dev.averti.map.MapWriter;
import dev.averti.map.OwnerChange;
import dev.averti.map.ShardMap;
import dev.averti.pool.ShardPools;
import dev.averti.pool.ShardUrl;
import dev.averti.shardctl.move.Mover;
import dev.averti.support.Errors;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "apply",
    description = {
      "Create or change the map. A new shard gets its schema and reference tables.",
      "It is checked against the shards first. A map that is malformed, or would leave rows where"
          + " no statement looks for them, is refused and changes nothing."
    })
final class Apply extends MovingCommand {

  private static final long DRIVER_WAIT_NANOS = SECONDS.toNanos(2);
  private static final long DRIVER_POLL_MILLIS = 10;

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description = "The map, in YAML or JSON; - for standard input.")
  String file = "";

  @Option(
      names = "--move",
      description = "Also move the rows that the change displaces, or go on doing so.")
  boolean move;

  Apply(InputStream in) {
    super(in);
  }

  @Override
  void run(ShardUrl url) throws SQLException, IOException, InterruptedException {
    byte[] text = readMap(file);
    ShardMap written = Adoption.read(text);
    ShardMap wanted = move ? written.withRingOwners() : written;
    if (!wanted.equals(written)) {
      text = MapWriter.complete(wanted).getBytes(UTF_8);
    }
    try (Znodes znodes = Znodes.connect(url)) {
      if (Protection.isLacking(znodes)) {
        err().println("note: Anyone may write this map. Run shardctl protect.");
      }
      Active active = znodes.active();
      if (active != null) {
        IndexWork.refuseDuplicates(znodes, active, wanted);
      }
      if (active == null) {
        create(znodes, wanted, text);
      } else if (Mover.isHeadingFor(active.map(), wanted)
          && (move || onlyAddsShards(active.map(), wanted))) {
        carryOut(znodes, wanted, null);
      } else if (active.map().move() == null && (move || addsShard(active.map(), wanted))) {
        change(znodes, active.map(), wanted, text);
      } else {
        adopt(znodes, text, Map.of());
      }
      Active now = znodes.active();
      if (!dryRun && now != null && now.map().shards().size() > 1 && listsMore(active, now)) {
        noteTriggers(url, now);
      }
    }
  }

  private static boolean listsMore(@Nullable Active before, Active now) {
    return before == null
        || before.map().shards().size() == 1
        || !Set.copyOf(before.map().tables()).containsAll(now.map().tables());
  }

  /** The tables may have triggers that are older than the map, and hidden from drivers' users. */
  private static void noteTriggers(ShardUrl url, Active active) throws SQLException {
    try (ShardPools pools = ShardPools.of(url, active, active.map().shards())) {
      new ShardCatalog(active.map(), pools.all()).noteTriggers();
    }
  }

  /** A first map whose tables are on home alone starts with that shard, and then adds the rest. */
  private void create(Znodes znodes, ShardMap wanted, byte[] text)
      throws SQLException, InterruptedException {
    try {
      adopt(znodes, text, Map.of());
    } catch (SQLFeatureNotSupportedException refusal) {
      FirstMap first = FirstMap.examine(wanted, znodes.url());
      if (first == null) {
        throw refusal;
      } else if (first.displaces() && !move) {
        throw Errors.refused(
            refusal.getMessage() + "\nTo move the rows, run: shardctl apply URL FILE --move");
      } else if (dryRun) {
        String note = "The map would start with home alone. The other shards would then be filled.";
        report(new Outcome(null, first.whole().withEpoch(1), List.of()), List.of(note));
        return;
      }
      ShardMap start = new Adoption(znodes).apply(FirstMap.start(first.whole())).after();
      err().println("note: Home alone is adopted first, as epoch " + start.epoch() + ".");
      change(znodes, start, first.whole(), MapWriter.complete(first.whole()).getBytes(UTF_8));
    }
  }

  private static boolean addsShard(ShardMap active, ShardMap wanted) {
    return wanted.shards().stream().anyMatch(shard -> active.shard(shard.name()) == null);
  }

  /** Whether the move is one that a plain apply began, and this is no failover. */
  private static boolean onlyAddsShards(ShardMap moving, ShardMap wanted) {
    return moving.withUrlsOf(wanted).equals(moving)
        && OwnerChange.between(moving, requireNonNull(moving.move()).other()).isEmpty();
  }

  private void change(Znodes znodes, ShardMap active, ShardMap wanted, byte[] text)
      throws SQLException, InterruptedException {
    ShardMap next;
    try {
      next = new Adoption(znodes).preview(text).after();
    } catch (SQLFeatureNotSupportedException refusal) {
      carryOut(znodes, wanted, refusal);
      return;
    }
    Map<String, List<String>> creates =
        addsShard(active, wanted) ? mover(znodes).furnish(next, dryRun) : Map.of();
    try {
      adopt(znodes, text, creates);
    } catch (SQLFeatureNotSupportedException rowsHaveCome) {
      carryOut(znodes, wanted, rowsHaveCome);
    }
  }

  /** Without --move it only fills new shards' reference tables, which needs no second thought. */
  private void carryOut(Znodes znodes, ShardMap wanted, @Nullable SQLException refusal)
      throws SQLException {
    moveTo(
        znodes,
        wanted,
        plan -> {
          if (plan.displaces() && !move) {
            throw requireNonNull(refusal);
          }
          return true;
        });
  }

  private void adopt(Znodes znodes, byte[] text, Map<String, List<String>> creates)
      throws SQLException, InterruptedException {
    Adoption adoption = new Adoption(znodes);
    Outcome outcome = dryRun ? adoption.preview(text) : adoption.apply(text);
    List<String> notes = new ArrayList<>(describe(creates));
    notes.addAll(outcome.notes());
    if (!dryRun) {
      for (Registration late : awaitDrivers(znodes, outcome.after().epoch())) {
        notes.add(
            "Driver %s (%s) is still at epoch %s. It has just ended, or is unresponsive."
                .formatted(late.id(), late.description(), late.epoch()));
      }
    }
    buildIndexes(znodes, outcome.before(), outcome.after());
    report(outcome, notes);
  }

  /** So that what the user does next meets the new map everywhere. Returns those still behind. */
  private static List<Registration> awaitDrivers(Znodes znodes, long epoch)
      throws SQLException, InterruptedException {
    long start = System.nanoTime();
    while (true) {
      List<Registration> late = znodes.drivers().stream().filter(d -> d.epoch() < epoch).toList();
      if (late.isEmpty() || System.nanoTime() - start > DRIVER_WAIT_NANOS) {
        return late;
      }
      Thread.sleep(DRIVER_POLL_MILLIS);
    }
  }

  private void report(Outcome outcome, List<String> notes) {
    long epoch = outcome.after().epoch();
    boolean changed = !outcome.after().equals(outcome.before());
    List<String> changes = MapDiff.between(outcome.before(), outcome.after());
    if (json) {
      printJson(
          Json.object(
              "epoch", epoch, "changed", changed, "dryRun", dryRun, "changes", changes, "notes",
              notes));
      return;
    }
    changes.forEach(out()::println);
    notes.forEach(note -> out().println("note: " + note));
    if (!changed) {
      out().println("unchanged: already adopted as epoch " + epoch);
    } else if (dryRun) {
      out().println("dry run: would become epoch " + epoch);
    } else {
      out().println("adopted as epoch " + epoch);
    }
  }
}
