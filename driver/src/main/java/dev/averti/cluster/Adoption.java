package dev.averti.cluster;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.averti.cluster.Ensemble.Lock;
import dev.averti.cluster.Znodes.Wanted;
import dev.averti.map.InvalidMapException;
import dev.averti.map.MapReader;
import dev.averti.map.ShardMap;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns a wanted map that displaces no rows into the active one. The lock only keeps many drivers
 * from doing the same work: what makes a change safe is the compare-and-set in {@link
 * Znodes#adopt}.
 */
public final class Adoption {
  /**
   * What a map comes to.
   *
   * @param before null for a first map
   * @param notes what the user should know, such as what will stop working
   */
  public record Outcome(@Nullable ShardMap before, ShardMap after, List<String> notes) {}

  private static final Logger LOG = LoggerFactory.getLogger(Adoption.class);
  private static final long LOCK_WAIT_MILLIS = MINUTES.toMillis(1);

  private static final int FREEZES = 10;

  private final Znodes znodes;

  public Adoption(Znodes znodes) {
    this.znodes = znodes;
  }

  /** Judges a map, and changes nothing. */
  public Outcome preview(byte[] text) throws SQLException {
    try (Trial trial = new Trial(znodes.url(), znodes.active(), read(text))) {
      return trial.judge();
    }
  }

  /** Makes a map both wanted and active, or throws and leaves both as they were. */
  @SuppressWarnings("try")
  public Outcome apply(byte[] text) throws SQLException {
    // The lock lives under the map's znode, which a refused first map must not leave behind.
    try (Lock lock = znodes.wanted() == null ? () -> {} : znodes.lock(LOCK_WAIT_MILLIS)) {
      dropHeldEdit();
      Outcome outcome = adopt(text, znodes.wanted(), true);
      if (outcome == null) {
        throw Errors.refused("Someone else changed the map meanwhile. Look at it, and try again.");
      }
      return outcome;
    }
  }

  /** The active map, once any edit that nobody has judged yet is judged. */
  public Active current() throws SQLException {
    Wanted wanted = znodes.wanted();
    Active active = znodes.active();
    if (active != null && (wanted == null || wanted.status() != null)) {
      return active;
    }
    String path = znodes.url().path();
    if (wanted == null) {
      throw Errors.misconfigured(
          "ZooKeeper at %s has no map at %s. Correct the URL's path, or run: shardctl apply URL FILE. If its znodes were lost, run shardctl repair."
              .formatted(znodes.url().ensemble(), path),
          null);
    }
    try {
      settle(active == null ? LOCK_WAIT_MILLIS : znodes.url().zookeeperTimeoutMillis());
    } catch (SQLException e) {
      if (active == null) {
        throw e instanceof SQLFeatureNotSupportedException
            ? Errors.misconfigured("The map at " + path + " is rejected: " + e.getMessage(), e)
            : e;
      }
      LOG.warn("The edit of {} was not adopted: {}", path, e.getMessage());
    }
    active = znodes.active();
    // Without an active map, the wanted one was replaced while it was being judged.
    return active != null ? active : current();
  }

  /** Judges the wanted map unless another driver has, and throws why if it is not adopted. */
  @SuppressWarnings("try")
  void settle(long lockWaitMillis) throws SQLException {
    try (Lock lock = znodes.lock(lockWaitMillis)) {
      dropHeldEdit();
      Wanted wanted = znodes.wanted();
      // A first map is judged again, since the shards may have been mended in the meantime.
      if (wanted == null || (wanted.isSettled() && znodes.active() != null)) {
        return;
      }
      try {
        adopt(wanted.text(), wanted, false);
      } catch (SQLException e) {
        String reason = String.valueOf(e.getMessage());
        boolean judged = e instanceof SQLFeatureNotSupportedException;
        znodes.reject(wanted, judged ? Verdict.rejected(reason) : Verdict.postponed(reason));
        throw e;
      }
    }
  }

  /** Returns null if a map changed in ZooKeeper meanwhile. */
  private @Nullable Outcome adopt(byte[] text, @Nullable Wanted wanted, boolean replacesWanted)
      throws SQLException {
    ShardMap map = read(text);
    Active before = znodes.active();
    try (Trial trial = new Trial(znodes.url(), before, map)) {
      Outcome outcome = trial.judge();
      byte[] replacement = replacesWanted ? text : null;
      if (trial.needsFence(outcome.after())) {
        return adoptFenced(trial, outcome, wanted, replacement);
      }
      trial.prepareShards();
      if (!znodes.adopt(wanted, replacement, before, trial.roster().mapId(), outcome.after())) {
        return null;
      }
      trial.roster().announce(outcome.after());
      if (wanted == null && before == null) {
        Protection.closeNewMap(znodes);
      }
      return outcome;
    }
  }

  /** Holds the statements on the rows in question, and looks again that there are none. */
  private @Nullable Outcome adoptFenced(
      Trial trial, Outcome outcome, @Nullable Wanted wanted, byte @Nullable [] text)
      throws SQLException {
    try (Steward steward = Steward.take(znodes)) {
      if (!steward.map().equals(outcome.before())) {
        return null;
      }
      steward.announce(outcome.after(), false);
      try {
        Steward.Drain adoption =
            () -> {
              trial.inspect();
              steward.adopt(wanted, text, CutoverMaps.switched(steward.map(), null));
            };
        for (int tries = 1; !steward.whileFrozen(adoption); tries++) {
          if (tries == FREEZES) {
            throw Errors.unreachable(String.valueOf(steward.obstacle()), null);
          }
        }
        return steward.map().move() == null
            ? new Outcome(outcome.before(), steward.map(), outcome.notes())
            : null;
      } finally {
        if (steward.map().move() != null) {
          steward.end();
        }
      }
    }
  }

  /** Undoes what a judge that died has left. The caller has the lock. */
  private void dropHeldEdit() throws SQLException {
    Active active = znodes.active();
    if (active != null && active.holdsEdit()) {
      Steward.take(znodes).close();
    }
  }

  /** A map as a user wrote it, or a refusal that says what is wrong with it. */
  public static ShardMap read(byte[] text) throws SQLException {
    try {
      return MapReader.read(text).placement();
    } catch (InvalidMapException e) {
      throw Errors.refused(String.valueOf(e.getMessage()));
    }
  }
}
