package dev.averti.cluster;

import dev.averti.catalog.Checksum;
import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.pool.Connector;
import dev.averti.pool.Faults;
import dev.averti.pool.Identity;
import dev.averti.pool.ShardPool;
import dev.averti.schema.Definition;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The shards whose URLs an edit changes. A new primary may lack the last commits. Those on its own
 * keys are the price of the user's replication, but it also keeps reference rows and index entries
 * that must agree with the other shards.
 */
final class Failover implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Failover.class);

  private final Active active;
  private final Topology next;
  private final List<Shard> changed;

  private Failover(Active active, Topology next, List<Shard> changed) {
    this.active = active;
    this.next = next;
    this.changed = changed;
  }

  /** Null if the edit changes no URL. */
  static @Nullable Failover of(Active active, ShardMap wanted, Connector connector) {
    ShardMap next = active.map().withUrlsOf(wanted);
    List<Shard> changed =
        next.shards().stream()
            .filter(shard -> !shard.url().equals(active.map().shards().get(shard.index()).url()))
            .toList();
    return changed.isEmpty()
        ? null
        : new Failover(active, new Topology(active.mapId(), next, connector, null), changed);
  }

  /** Puts off a new primary whose reference rows are not those of a shard that stays. */
  void checkCopies() throws SQLException {
    if (!next.hasReferenceTables()) {
      return;
    }
    Shard witness =
        next.map().shards().stream()
            .filter(shard -> !changed.contains(shard) && isOpen(shard))
            .findFirst()
            .orElse(null);
    for (Shard shard : changed) {
      String table = witness == null || !isOpen(shard) ? null : differing(shard, witness);
      if (witness != null && table != null) {
        throw Errors.unreachable(
            ("%s has other rows in reference table '%s' than %s, as a replica that is behind would. Let it catch up;"
                    + " or run shardctl repair --close %s, make this edit again, and run shardctl repair.")
                .formatted(Faults.name(shard), table, witness.name(), shard.name()),
            null);
      }
    }
  }

  /** Whether it answers, and is not closed for a repair. */
  private boolean isOpen(Shard shard) {
    try {
      Identity row =
          next.pool(shard.index())
              .briefly(c -> Identity.read(c, shard, Long.MAX_VALUE))
              .orElse(null);
      return Identity.fault(row, active.mapId(), shard, next.map().fences()) == null;
    } catch (SQLException e) {
      return false;
    }
  }

  /**
   * The first table that is seen to differ. What cannot be compared must not hold up a failover.
   */
  private @Nullable String differing(Shard shard, Shard witness) {
    try {
      for (MappedTable listed : next.map().tables()) {
        Definition table =
            listed instanceof MappedTable.Reference
                ? next.catalog().definition(next.map().database(), listed.name())
                : null;
        if (table != null && differ(table, shard, witness)) {
          return table.name();
        }
      }
    } catch (SQLException e) {
      LOG.warn(
          "The reference rows of shard {} could not be compared. Run shardctl verify: {}",
          shard.name(),
          e.getMessage());
    }
    return null;
  }

  private String checksum(Shard shard, Definition table) throws SQLException {
    return next.pool(shard.index()).briefly(connection -> Checksum.of(connection, shard, table));
  }

  /**
   * Only a difference that stands still counts: the old URL may be taking writes, and a commit in
   * doubt may need the failover to end.
   */
  private boolean differ(Definition table, Shard shard, Shard witness) throws SQLException {
    String own = checksum(shard, table);
    String others = checksum(witness, table);
    return !own.equals(others)
        && new Prepared(next, shard).list().isEmpty()
        && new Prepared(next, witness).list().isEmpty()
        && own.equals(checksum(shard, table))
        && others.equals(checksum(witness, table));
  }

  /** Must come before any driver has the new URLs. */
  void distrustIndexes() throws SQLException {
    for (Shard shard : next.map().indexes().isEmpty() ? List.<Shard>of() : changed) {
      next.catalog().indexes().distrust(shard);
    }
  }

  @Override
  public void close() {
    next.pools().forEach(ShardPool::close);
  }
}
