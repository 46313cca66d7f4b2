package dev.averti.cluster;

import dev.averti.catalog.MapInspection;
import dev.averti.cluster.Adoption.Outcome;
import dev.averti.map.OwnerChange;
import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.pool.Connector;
import dev.averti.pool.ShardPool;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Judges one wanted map, on connections of its own. A refusal is a verdict on the map; any other
 * error means that it could not be judged.
 */
final class Trial implements AutoCloseable {
  private final @Nullable ShardMap active;
  private final ShardMap wanted;
  private final Topology shards;
  private final Roster roster;

  Trial(ShardUrl url, @Nullable Active active, ShardMap wanted) {
    this.active = active == null ? null : active.map();
    this.wanted = wanted;
    shards = new Topology("", wanted, new Connector(url, null), List.of());
    roster = new Roster(url.user(), active, shards.pools());
  }

  Roster roster() {
    return roster;
  }

  Outcome judge() throws SQLException {
    roster.check();
    // Where the owners are known already, a refusal need not wait for a scan of the rows.
    ShardMap kept = active == null ? wanted : wanted.withOwnersKeptFrom(active);
    if (kept.isComplete()) {
      checkNothingMoves(kept);
    }
    MapInspection inspection = MapInspection.of(wanted, active, shards.pools());
    if (!kept.isComplete()) {
      checkNothingMoves(inspection.map());
    }
    if (!inspection.problems().isEmpty()) {
      throw Errors.refused(String.join("\n", inspection.problems()));
    }
    ShardMap same = inspection.map().withEpoch(active == null ? 0 : active.epoch());
    ShardMap after = same.equals(active) ? same : same.withEpoch(same.epoch() + 1);
    return new Outcome(active, after, inspection.notes());
  }

  /**
   * A driver that has not yet seen an edit goes on writing where the old map says, so empty tables
   * are no excuse: an open transaction may have rows in one that no inspection can see.
   */
  private void checkNothingMoves(ShardMap next) throws SQLException {
    if (active == null) {
      return;
    }
    for (OwnerChange change : OwnerChange.between(active, next)) {
      String table = change.table();
      if (table == null || exists(table)) {
        throw Errors.refused(
            "This edit changes where rows belong: "
                + change.description()
                + ". This version can neither move rows nor hold back drivers that have the old"
                + " map, so keep that part as it is. List a new table before you create it.");
      }
    }
  }

  /** Home has every table, and a map that moves home is refused first. */
  private boolean exists(String table) throws SQLException {
    Shard home = wanted.home();
    return shards.catalog().definition(home.database(), table) != null;
  }

  @Override
  public void close() {
    shards.pools().forEach(ShardPool::close);
  }
}
