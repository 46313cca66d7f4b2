package dev.averti.cluster;

import dev.averti.catalog.MapInspection;
import dev.averti.cluster.Adoption.Outcome;
import dev.averti.map.Fences;
import dev.averti.map.MappedTable;
import dev.averti.map.Move;
import dev.averti.map.OwnerChange;
import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.pool.Connector;
import dev.averti.pool.ShardPool;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Judges one wanted map, on connections of its own. A refusal is a verdict on the map; any other
 * error means that it could not be judged.
 */
final class Trial implements AutoCloseable {
  private final @Nullable ShardMap active;
  private final ShardMap wanted;
  private final Connector connector;
  private final Topology shards;
  private final Roster roster;
  private final @Nullable Failover failover;

  Trial(ShardUrl url, @Nullable Active active, ShardMap wanted) {
    this.active = active == null ? null : active.map();
    this.wanted = wanted;
    connector = new Connector(url, null);
    shards = new Topology("", wanted, connector, null);
    roster = new Roster(url.user(), active, shards.pools());
    failover = active == null ? null : Failover.of(active, wanted, connector);
  }

  Roster roster() {
    return roster;
  }

  Outcome judge() throws SQLException {
    roster.check();
    if (failover != null) {
      failover.checkCopies();
    }
    if (active != null && active.move() != null) {
      return outcome(failoverInMove(active, active.move()), List.of());
    }
    MapInspection inspection = inspect();
    Map<String, Long> floors = new HashMap<>(active == null ? Map.of() : active.fences().floors());
    floors.keySet().removeIf(name -> wanted.shard(name) == null);
    Fences old = active == null ? Fences.NONE : active.fences();
    Fences fences = new Fences(old.announced(), old.switched(), floors);
    return outcome(inspection.map().inForce(0, fences, null), inspection.notes());
  }

  /** Readies the shards for the map, which has passed and is about to be committed. */
  void prepareShards() throws SQLException {
    roster.claimNewShards();
    if (failover != null) {
      failover.distrustIndexes();
    }
  }

  private Outcome outcome(ShardMap next, List<String> notes) {
    ShardMap same = next.withEpoch(active == null ? 0 : active.epoch());
    return new Outcome(
        active, same.equals(active) ? same : same.thawed().withEpoch(same.epoch() + 1), notes);
  }

  /** The wanted map may be either side of the move, since a cutover may be just under way. */
  private ShardMap failoverInMove(ShardMap moving, Move move) throws SQLException {
    for (ShardMap side : List.of(moving.placement(), move.other())) {
      if (wanted.withOwnersKeptFrom(side).equals(side.withUrlsOf(wanted))) {
        return moving.withUrlsOf(wanted);
      }
    }
    throw moveUnderWay();
  }

  static SQLException moveUnderWay() {
    return Errors.refused(
        "Rows are being moved, and until then only a shard's url can be edited. Run shardctl finish or shardctl revert first.");
  }

  /** Refuses the map unless every row is where it says. */
  MapInspection inspect() throws SQLException {
    ShardMap kept = active == null ? wanted : wanted.withOwnersKeptFrom(active);
    if (active != null && !active.home().name().equals(kept.home().name())) {
      throw displaces(
          kept, List.of("Home also holds the counters of ids, and the stored programs."));
    }
    MapInspection inspection = MapInspection.of(wanted, active, shards.pools());
    List<String> problems = new ArrayList<>(inspection.problems());
    problems.addAll(rowsOnLeavingShards());
    if (!problems.isEmpty()) {
      throw displaces(inspection.map(), problems);
    }
    return inspection;
  }

  private SQLException displaces(ShardMap next, List<String> problems) {
    String reasons = String.join("\n", problems);
    List<OwnerChange> changes =
        active == null ? List.of() : OwnerChange.between(active, next.withOwnersDealt());
    if (!changes.isEmpty()) {
      return Errors.refused(
          "This edit changes where rows belong: %s.\n%s\nTo move the rows, run: shardctl apply URL FILE --move"
              .formatted(changes.get(0).description(), reasons));
    }
    return Errors.refused(
        addsShard()
            ? reasons
                + "\nTo give a new shard its tables and reference rows, run: shardctl apply URL FILE"
            : reasons);
  }

  /** An inspection looks only at the shards that stay. One that owns nothing may well be dead. */
  private List<String> rowsOnLeavingShards() throws SQLException {
    List<String> problems = new ArrayList<>();
    for (Shard shard : active == null ? List.<Shard>of() : active.shards()) {
      if (active != null && wanted.shard(shard.name()) == null) {
        try (ShardPool pool = new ShardPool(connector, shard)) {
          for (String table : MapInspection.filledTables(active, pool)) {
            problems.add(
                "Table '%s' has rows on %s, which would leave the map."
                    .formatted(table, shard.name()));
          }
        }
      }
    }
    return problems;
  }

  /**
   * Whether a driver that has not yet seen the edit could put rows where it says there are none. So
   * empty tables are no excuse, but those that do not exist are.
   */
  boolean needsFence(ShardMap next) throws SQLException {
    if (active == null || active.move() != null) {
      return false;
    }
    if (!active.indexes().equals(next.indexes()) && next.shards().size() > 1) {
      // It could write rows that no index leads to, or trust one that nobody keeps up.
      return true;
    }
    for (OwnerChange change : OwnerChange.between(active, next)) {
      String table = change.table();
      if (table == null || exists(table)) {
        return true;
      }
    }
    for (MappedTable table : addsShard() ? next.tables() : List.<MappedTable>of()) {
      if (table instanceof MappedTable.Reference && exists(table.name())) {
        return true;
      }
    }
    return false;
  }

  private boolean addsShard() {
    return active != null
        && wanted.shards().stream().anyMatch(shard -> active.shard(shard.name()) == null);
  }

  /** Home has every table, and a map that moves home is refused first. */
  private boolean exists(String table) throws SQLException {
    return shards.catalog().definition(wanted.database(), table) != null;
  }

  @Override
  public void close() {
    shards.pools().forEach(ShardPool::close);
    if (failover != null) {
      failover.close();
    }
  }
}
