package dev.averti.cluster;

import static java.util.Objects.requireNonNull;

import dev.averti.cluster.Ensemble.Node;
import dev.averti.cluster.Znodes.Version;
import dev.averti.cluster.Znodes.Wanted;
import dev.averti.map.InvalidMapException;
import dev.averti.map.MapReader;
import dev.averti.map.Move;
import dev.averti.map.ShardMap;
import dev.averti.pool.Faults;
import dev.averti.pool.ShardPools;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts the shards' newest map back into a ZooKeeper that is behind them, damaged or empty. */
public final class Reinstatement {
  /** A running driver may know of epochs that no shard was told of, which must not come again. */
  private static final long SKIPPED_EPOCHS = 1_000;

  private final Znodes znodes;
  private final RollCall rollCall;

  /** The active znode that is to be replaced. */
  private final @Nullable Node old;

  private Reinstatement(Znodes znodes, RollCall rollCall, @Nullable Node old) {
    this.znodes = znodes;
    this.rollCall = rollCall;
    this.old = old;
  }

  /**
   * Null if ZooKeeper is right.
   *
   * @param seed a map that leads to some of the shards, for a ZooKeeper that has none
   */
  public static @Nullable Reinstatement plan(Znodes znodes, @Nullable ShardMap seed)
      throws SQLException {
    Active active = readable(znodes);
    ShardMap start = seed != null ? seed : active != null ? active.map() : remnant(znodes);
    RollCall rollCall = RollCall.of(znodes.url(), active == null ? null : active.mapId(), start);
    Node old = znodes.ensemble.read(znodes.ensemble.child("active"));
    // Read again, since an edit may have reached the shards meanwhile.
    active = readable(znodes);
    if (active != null && !rollCall.isAheadOf(active.map())) {
      return null;
    } else if (rollCall.mapId() == null || rollCall.newest().epoch() == 0) {
      SQLException failure = rollCall.failure(start.home());
      throw Errors.refused(
          "None of those shards has an identity row that could be read. "
              + (failure != null
                  ? failure.getMessage()
                  : "Give another with --from; for a first map, run shardctl apply."));
    }
    return new Reinstatement(znodes, rollCall, old);
  }

  private static @Nullable Active readable(Znodes znodes) throws SQLException {
    try {
      return znodes.active();
    } catch (SQLException e) {
      if (Faults.isUnreachable(e)) {
        throw e;
      }
      return null; // Someone has written over it.
    }
  }

  /** Only its URLs count, so it is given no epoch. */
  private static ShardMap remnant(Znodes znodes) throws SQLException {
    List<Version> history = znodes.history();
    Wanted wanted = znodes.wanted();
    if (!history.isEmpty()) {
      return history.get(history.size() - 1).map().placement();
    }
    try {
      return MapReader.read(wanted == null ? new byte[0] : wanted.text()).placement();
    } catch (InvalidMapException e) {
      throw Errors.refused(
          ("ZooKeeper has no map at %s. If that is the right path and its znodes are lost, add --from"
                  + " with the last map's file, or with any shard's jdbc:mysql: URL.")
              .formatted(znodes.url().path()));
    }
  }

  public RollCall rollCall() {
    return rollCall;
  }

  /**
   * Commits the map under a new epoch, which it returns.
   *
   * @param cutOver for a frozen map, whether its cutover was made before ZooKeeper forgot it
   */
  public long commit(boolean cutOver) throws SQLException {
    ShardMap map = rollCall.newest();
    if (map.isFrozen() && cutOver) {
      Move move = requireNonNull(map.move());
      map = CutoverMaps.switched(map, move.copies() ? CutoverMaps.reversed(map) : null);
    }
    map = map.thawed().withEpoch(map.epoch() + SKIPPED_EPOCHS);
    String id = requireNonNull(rollCall.mapId());
    boolean lost = znodes.wanted() == null;
    if (!znodes.reinstate(old, id, map)) {
      throw Active.overtaken();
    }
    if (lost) {
      Protection.closeNewMap(znodes);
    }
    try (ShardPools pools = ShardPools.of(znodes.url(), null, map.shardsOfMove())) {
      Roster.announce(pools.all(), id, map, znodes.url().user());
    }
    return map.epoch();
  }

  /** Records every database user that a driver has, which a reinstated ZooKeeper cannot know. */
  public static void recordUsers(Znodes znodes, List<String> users) throws SQLException {
    znodes.registry.recordAll(users);
  }
}
