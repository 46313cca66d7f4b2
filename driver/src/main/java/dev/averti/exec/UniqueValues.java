package dev.averti.exec;

import dev.averti.cluster.Flight;
import dev.averti.plan.Template.Text;
import dev.averti.schema.GlobalIndex;
import dev.averti.schema.GlobalIndex.Value;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.sql.SharedLocks;
import dev.averti.support.Errors;
import dev.averti.support.Lists;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlSupplier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the rows that have values of a unique global index. Two writers of one value may each
 * meet the other's uncommitted row. The one on the later shard then takes its statement back, waits
 * for the other to end, and runs it again.
 */
final class UniqueValues {
  private static final int VALUES_PER_QUERY = 200;
  private static final int MOST_TRIES = 100;

  /** A shard has a row with the value. */
  record Clash(Value value, int shard) {}

  /** Undoes a statement so that it can be run again. It never reaches the caller. */
  static final class Contended extends SQLException {
    private static final long serialVersionUID = 1;

    private final int shard;
    private final transient List<String> queries;

    /** The queries wait for the rows that were in the way. */
    Contended(int shard, List<String> queries) {
      super("Another transaction is writing a value of a unique key.", "40001");
      this.shard = shard;
      this.queries = queries;
    }
  }

  private record Probe(int shard, List<Value> values, List<String> queries) {}

  private UniqueValues() {}

  /**
   * Runs a write, again if it has given way to another.
   *
   * @param unique whether it is sure to look for values, so that a deadlock may come of giving way
   */
  static Results retrying(Execution execution, boolean unique, SqlSupplier<Results> write)
      throws SQLException {
    Session session = execution.session;
    boolean first = !session.hasBegun();
    State state = session.state();
    for (int tries = 1; ; tries++) {
      try {
        return write.get();
      } catch (SQLException e) {
        boolean lost =
            unique
                && first
                && e.getErrorCode() == ServerErrors.DEADLOCK
                && e.getCause() == null
                && !(e instanceof Flight.Moved);
        if (!(e instanceof Contended) && !(lost && tries < MOST_TRIES)) {
          throw e;
        } else if (tries == MOST_TRIES) {
          session.rollback();
          throw Errors.rolledBack(
              "Other transactions kept writing the same value of a unique key. This one was rolled back; run it again.",
              null);
        } else if (first) {
          // Nothing else is in the transaction, and with no locks it can wait as long as it must.
          session.rollback();
          session.state(state);
        }
        if (e instanceof Contended contended && !contended.queries.isEmpty()) {
          IdWaits.forRows(execution, Shards.only(contended.shard), link -> contended.queries);
        }
        execution.cancellation.backOff(tries);
      }
    }
  }

  /**
   * The first row that is found with one of the values, on one of that value's shards.
   *
   * @param own the first shard on which the statement has written them, or past the last
   */
  static @Nullable Clash find(Execution execution, Map<Value, BitSet> places, int own)
      throws SQLException {
    List<Probe> blocked = new ArrayList<>();
    for (Probe probe : probes(execution, places)) {
      try {
        Clash clash = clash(probe, ask(execution, probe));
        if (clash != null) {
          return clash;
        }
      } catch (SQLException e) {
        if (!ServerErrors.isLocked(e) || IdWaits.holdsLocks(execution.session, probe.shard)) {
          throw e;
        }
        blocked.add(probe);
      }
    }
    for (Probe probe : blocked) {
      Clash clash = clash(probe, outwait(execution, probe, own));
      if (clash != null) {
        return clash;
      }
    }
    return null;
  }

  private static List<Probe> probes(Execution execution, Map<Value, BitSet> places)
      throws SQLException {
    Map<Integer, List<Value>> byShard = new TreeMap<>();
    places.forEach(
        (value, shards) ->
            shards.stream()
                .forEach(
                    shard -> byShard.computeIfAbsent(shard, s -> new ArrayList<>()).add(value)));
    List<Probe> probes = new ArrayList<>();
    for (var group : byShard.entrySet()) {
      int shard = group.getKey();
      for (List<Value> some : Lists.chunks(group.getValue(), VALUES_PER_QUERY)) {
        List<String> queries = new ArrayList<>();
        for (Value value : some) {
          GlobalIndex index = value.index();
          queries.add(
              "SELECT %s FROM %s WHERE %s AND %s"
                  .formatted(
                      queries.size(),
                      StoredRows.name(execution, index.table(), shard),
                      value.condition(),
                      MoveCopies.isOwn(execution, index.table(), index.key(), shard)));
        }
        probes.add(new Probe(shard, some, queries));
      }
    }
    return probes;
  }

  /** Where the transaction has locks, only its own connection can look past them. */
  private static ResultSet ask(Execution execution, Probe probe) throws SQLException {
    if (IdWaits.holdsLocks(execution.session, probe.shard)) {
      return Lookup.locking(execution, probe.shard, Lookup.each(probe.queries));
    }
    return askAside(
        execution,
        probe,
        SharedLocks.atOnce(execution.sql().dialect().mariaDb()),
        execution.shards.unlimited());
  }

  /** A writer on a later shard gives way at once, unless it has passed its own look. */
  private static ResultSet outwait(Execution execution, Probe probe, int own) throws SQLException {
    try {
      if (probe.shard > own) {
        return askAside(
            execution,
            probe,
            " LOCK IN SHARE MODE",
            execution.shards.unlimited().with("@@innodb_lock_wait_timeout", "1"));
      }
    } catch (SQLException e) {
      if (!ServerErrors.isLocked(e) && e.getErrorCode() != ServerErrors.DEADLOCK) {
        throw e;
      }
    }
    throw new Contended(probe.shard, probe.queries);
  }

  private static ResultSet askAside(Execution execution, Probe probe, String lock, State state)
      throws SQLException {
    Text query = Lookup.each(probe.queries.stream().map(sql -> sql + lock).toList());
    return Lookup.ask(execution, execution.session.aside(probe.shard), state, query);
  }

  private static @Nullable Clash clash(Probe probe, ResultSet rows) throws SQLException {
    return rows.next() ? new Clash(probe.values.get(rows.getInt(1)), probe.shard) : null;
  }

  /** The error that one server would give. */
  static SQLException duplicate(Execution execution, Value value) {
    return Duplicate.error(
        execution,
        value.index().table(),
        value.shown(),
        Objects.requireNonNull(value.index().uniqueKey()));
  }
}
