package dev.averti.exec;

import dev.averti.plan.Template;
import dev.averti.plan.Template.Text;
import dev.averti.session.Link;
import dev.averti.support.SqlFunction;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows rows that another transaction takes to a new shard while a statement waits for them. A
 * write or locking read runs only where a probe or an index has found rows, so afterwards it asks
 * the other shards again. Each new try adds a shard, so the tries come to an end.
 */
final class Pursuit {
  /** Undoes a statement so that it can be run again. It never reaches the caller. */
  static final class Missed extends SQLException {
    private static final long serialVersionUID = 1;

    Missed() {
      super("A row has gone to another shard.");
    }
  }

  private final Execution execution;
  private final BitSet sighted = new BitSet();
  private BitSet skipped = new BitSet();
  private @Nullable Template probe;

  Pursuit(Execution execution) {
    this.execution = execution;
  }

  /** The shards to run on, of all those that were probed. */
  BitSet narrow(BitSet all, BitSet found, Template query) {
    BitSet chosen = (BitSet) sighted.clone();
    chosen.and(all);
    chosen.or(found);
    if (chosen.isEmpty()) {
      // It still runs once, for the errors that the server would find in it.
      chosen.set(all.nextSetBit(0));
    }
    probe = query;
    skipped = new BitSet();
    all.stream()
        .filter(shard -> !chosen.get(shard) && !execution.written().has(shard))
        .forEach(skipped::set);
    return chosen;
  }

  /** Whether shards have been left out that a row could go to. */
  boolean mayMiss() {
    return !skipped.isEmpty() || execution.indexes != null;
  }

  /**
   * Whether one of those may have a row by now. The mover's shards commit one after another. In a
   * SERIALIZABLE transaction the question takes locks, so that a no stays true.
   */
  boolean findsMore() throws SQLException {
    boolean more = execution.indexes != null && execution.indexes.findsMore();
    Template query = probe;
    BitSet asked = skipped;
    skipped = new BitSet();
    if (query == null || asked.isEmpty()) {
      return more;
    }
    SqlFunction<Link, Text> text = link -> query.render(execution, link.shard());
    Map<Integer, ResultSet> answers =
        execution.locksEveryShard()
            ? Lookup.locking(execution, asked, text)
            : Lookup.aside(execution, asked, Connection.TRANSACTION_READ_UNCOMMITTED, text);
    for (var answer : answers.entrySet()) {
      if (answer.getValue().next()) {
        sighted.set(answer.getKey());
        more = true;
      }
    }
    return more;
  }
}
