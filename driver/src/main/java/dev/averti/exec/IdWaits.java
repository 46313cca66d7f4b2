package dev.averti.exec;

import dev.averti.ids.Claim;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.support.Errors;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlFunction;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Makes a statement that gives an id wait, as on one server, for whoever else is writing that id.
 * No server sees these waits, so a transaction that holds locks gives them up early.
 */
final class IdWaits {
  private static final long POLL_MILLIS = 100;

  /** The servers' own default for a lock. */
  static final int MOST_SECONDS = 50;

  private IdWaits() {}

  /** Waits for this JVM's statements whose rows have yet to reach their shards. */
  static void forRivals(Execution execution, Claim claim) throws SQLException {
    long began = System.nanoTime();
    try {
      while (!claim.awaitRivals(POLL_MILLIS)) {
        execution.cancellation.check();
        long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
        if (seconds >= (holdsLocks(execution) ? Shards.CYCLE_SECONDS : MOST_SECONDS)) {
          throw giveUp(execution, null);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw giveUp(execution, e);
    }
  }

  /**
   * Each shard's answer to queries for one row each, once the rows that they meet are committed or
   * rolled back. It leaves no lock behind, but where the transaction has some already and would
   * otherwise wait for itself.
   */
  static Map<Integer, ResultSet> forRows(
      Execution execution, BitSet shards, SqlFunction<Link, List<String>> queries)
      throws SQLException {
    Session session = execution.session;
    boolean briefly = holdsLocks(execution);
    List<Link> links =
        execution.shards.links(
            shards,
            shard -> holdsLocks(session, shard) ? session.link(shard) : session.current(shard));
    State state = execution.shards.latest(links, execution.shards.unlimited());
    boolean begun = session.hasBegun();
    try {
      return Lookup.ask(
          execution,
          links,
          briefly
              ? state.with("@@innodb_lock_wait_timeout", Integer.toString(Shards.CYCLE_SECONDS))
              : state,
          link ->
              Lookup.each(
                  queries.apply(link).stream().map(sql -> sql + " LOCK IN SHARE MODE").toList()));
    } catch (SQLException e) {
      boolean inCycle =
          e.getErrorCode() == ServerErrors.DEADLOCK
              || (briefly && e.getErrorCode() == ServerErrors.LOCK_WAIT_TIMEOUT);
      throw inCycle && begun && session.hasBegun() ? giveUp(execution, e) : e;
    }
  }

  private static boolean holdsLocks(Execution execution) throws SQLException {
    for (int shard = 0; shard < execution.topology.map().shards().size(); shard++) {
      if (holdsLocks(execution.session, shard)) {
        return true;
      }
    }
    return false;
  }

  static boolean holdsLocks(Session session, int shard) throws SQLException {
    if (!session.holds(shard)) {
      return false;
    }
    Link link = session.lend(shard);
    try {
      return link.mayHoldLocks();
    } finally {
      session.release(link);
    }
  }

  private static SQLException giveUp(Execution execution, @Nullable Exception cause) {
    execution.session.rollback();
    return Errors.rolledBack(
        "The transaction waited too long for another that writes the same id on another shard, which may be a deadlock. It was rolled back; run it again.",
        cause);
  }
}
