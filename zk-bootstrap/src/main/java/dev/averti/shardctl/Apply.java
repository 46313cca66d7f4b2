package dev.averti.shardctl;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.averti.cluster.Adoption;
import dev.averti.cluster.Adoption.Outcome;
import dev.averti.cluster.Znodes;
import dev.averti.cluster.Znodes.Registration;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "apply",
    description = {
      "Create or change the map.",
      "It is checked against the shards first. A map that is malformed, or would leave rows where"
          + " no statement looks for them, is refused and changes nothing."
    })
final class Apply extends UrlCommand {
  /** More than any map may have, so that a dump given by mistake is refused and not loaded. */
  private static final int MOST_BYTES = 4 << 20;

  private static final long DRIVER_WAIT_NANOS = SECONDS.toNanos(2);
  private static final long DRIVER_POLL_MILLIS = 10;

  private final InputStream in;

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description = "The map, in YAML or JSON; - for standard input.")
  String file = "";

  @Option(names = "--dry-run", description = "Check the map and show what would change.")
  boolean dryRun;

  @Option(names = "--move", description = "Also move displaced rows. Not in this version.")
  boolean move;

  Apply(InputStream in) {
    this.in = in;
  }

  @Override
  void run(ShardUrl url) throws SQLException, IOException, InterruptedException {
    if (move) {
      throw Errors.refused(
          "This version cannot move rows. Without --move, apply takes any change that displaces none.");
    }
    byte[] text = read();
    try (Znodes znodes = Znodes.connect(url)) {
      Adoption adoption = new Adoption(znodes);
      Outcome outcome = dryRun ? adoption.preview(text) : adoption.apply(text);
      List<String> notes = new ArrayList<>(outcome.notes());
      if (!dryRun) {
        for (Registration late : awaitDrivers(znodes, outcome.after().epoch())) {
          notes.add(
              "Driver %s (%s) is still at epoch %s. It has just ended, or is unresponsive."
                  .formatted(late.id(), late.description(), late.epoch()));
        }
      }
      report(outcome, notes);
    }
  }

  private byte[] read() throws IOException {
    try (InputStream source = file.equals("-") ? in : new FileInputStream(file)) {
      return source.readNBytes(MOST_BYTES);
    } catch (IOException e) {
      throw new IOException("Cannot read the map: " + e.getMessage(), e);
    }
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
    List<String> changes = Changes.between(outcome.before(), outcome.after());
    if (json) {
      out()
          .println(
              Json.write(
                  Json.object(
                      "epoch", epoch, "changed", changed, "dryRun", dryRun, "changes", changes,
                      "notes", notes)));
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
