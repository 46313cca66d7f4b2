package dev.averti.exec;

import dev.averti.cluster.Flight;
import dev.averti.session.Diagnostics;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlSupplier;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/**
 * Runs a write that reads rows in one step and changes rows in the next, so that what it has read
 * stays locked until it commits. Between the steps, rivals can take shared locks that they would
 * have waited for on one server, and then deadlock. So a statement that has its transaction to
 * itself runs again, for as long as it would have waited.
 */
final class ReadingWrite {
  private final Execution execution;
  private final Session session;

  /** Whether it has only to commit. An error from there may be a hook's veto, and must stand. */
  private boolean done;

  private ReadingWrite(Execution execution) {
    this.execution = execution;
    this.session = execution.session;
  }

  static Results run(Execution execution, SqlSupplier<Results> steps) throws SQLException {
    return execution.locksSources() ? new ReadingWrite(execution).retrying(steps) : steps.get();
  }

  private Results retrying(SqlSupplier<Results> steps) throws SQLException {
    boolean repeatable =
        !session.hasBegun() && !session.awaitsTransaction() && !execution.effects().pins();
    State state = session.state();
    Diagnostics diagnostics = execution.diagnostics().copy();
    long began = System.nanoTime();
    for (int tries = 1; ; tries++) {
      try {
        return session.isInTransaction() ? steps.get() : asTransaction(steps);
      } catch (SQLException e) {
        long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began);
        if (!repeatable || !hasGivenWay(e) || seconds >= patience(state)) {
          throw e;
        }
        session.state(state);
        execution.diagnostics().set(diagnostics);
        execution.cancellation.backOff(tries);
      }
    }
  }

  private Results asTransaction(SqlSupplier<Results> steps) throws SQLException {
    return execution.atomically(
        () -> {
          Results results = steps.get();
          done = true;
          return results;
        });
  }

  private boolean hasGivenWay(SQLException e) {
    return e.getErrorCode() == ServerErrors.DEADLOCK
        && !(e instanceof Flight.Moved)
        && !done
        && !session.hasBegun();
  }

  private static long patience(State state) {
    String seconds = state.variables().get("@@innodb_lock_wait_timeout");
    return seconds == null ? IdWaits.MOST_SECONDS : Long.parseLong(seconds);
  }
}
