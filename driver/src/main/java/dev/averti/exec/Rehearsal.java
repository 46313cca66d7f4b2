package dev.averti.exec;

import static dev.averti.plan.Places.HOME;

import dev.averti.api.CrossShardTransactionException;
import dev.averti.plan.Action;
import dev.averti.plan.Change;
import dev.averti.plan.Insert;
import dev.averti.plan.KeyQuery;
import dev.averti.plan.Merge;
import dev.averti.plan.Places;
import dev.averti.plan.Read;
import dev.averti.plan.Route;
import dev.averti.plan.SchemaChange;
import dev.averti.schema.ShardKey;
import dev.averti.session.Diagnostics;
import dev.averti.session.KeysWritten;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.support.Errors;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlSupplier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/**
 * One statement under {@code rehearse=true}.
 *
 * <p>A <i>shadow</i> goes first: the statement as planned for many shards, and routed as if each
 * key had its own. Its reads run through the real operators on the one server, so they meet the
 * real refusals. Its writes only note the places that they would change. If nothing is refused, the
 * statement then runs by its plan for one shard, which alone gives results and changes rows.
 */
final class Rehearsal {
  /** What the write that really runs must be wrapped in. Both give the count of changed rows. */
  interface Check {
    long around(SqlSupplier<Long> write) throws SQLException;
  }

  /** What must follow that write. */
  interface Sequel {
    void after(long count) throws SQLException;
  }

  final Places places = new Places();

  /** What the transaction will have written, if the statement changes any row. */
  KeysWritten written;

  /** Whether it writes anywhere that a second shard would forbid. */
  boolean writes;

  /** Whether that is so only if its count is not zero, which running it will tell. */
  boolean mayChangeNothing;

  Check check = SqlSupplier::get;

  /** Whether its check may refuse it after it has run. */
  boolean needsUndo;

  String table = "";

  private final Session session;
  private final Execution shadow;
  private boolean locks;

  private Rehearsal(Execution real) throws SQLException {
    session = real.session;
    written = session.written().keys();
    shadow = real.shadow(this);
  }

  static Results run(Execution real, SqlSupplier<Results> statement) throws SQLException {
    Rehearsal rehearsal;
    try {
      rehearsal = new Rehearsal(real);
    } catch (SQLException e) {
      passOn(e, real);
      return statement.get();
    }
    Action action = rehearsal.shadow.plan.action();
    if (action instanceof Action.Script) {
      return Scripts.run(real);
    } else if (action instanceof SchemaChange change
        && change.task() instanceof SchemaChange.Define) {
      // It is tried on a copy and then sent as it is, whatever the number of shards.
      return rehearsal.shadow.dispatch();
    }
    rehearsal.runShadow();
    return rehearsal.runForReal(statement);
  }

  /** Any other error is the server's to give, when it gets the statement itself. */
  private static void passOn(SQLException e, Execution execution) throws SQLException {
    if (Errors.isRefusal(e)
        || Errors.isConnectionLoss(e)
        || Errors.isRolledBack(e)
        || e.getErrorCode() == ServerErrors.LOCK_WAIT_TIMEOUT
        || execution.cancellation.isCancelled()) {
      throw e;
    }
  }

  private void runShadow() throws SQLException {
    State state = session.state();
    Diagnostics diagnostics = shadow.diagnostics().copy();
    try {
      if (shadow.effects().programsWrite() && shadow.plan.action() instanceof Action.Evaluate) {
        // Its values may call a function that writes.
        shadow.atomically(
            () -> {
              judge(shadow).close();
              throw new SQLException("Undo the shadow");
            });
      } else {
        judge(shadow).close();
      }
    } catch (SQLException e) {
      passOn(e, shadow);
    } finally {
      shadow.diagnostics().set(diagnostics);
      if (!shadow.effects().variables().isEmpty() && !session.isClosed()) {
        session.state(state);
      }
    }
  }

  private Results runForReal(SqlSupplier<Results> statement) throws SQLException {
    if (!mayChangeNothing) {
      refuseIfSpread();
    }
    Results[] results = new Results[1];
    SqlSupplier<Results> checked =
        () -> {
          long count =
              check.around(
                  () -> {
                    results[0] = statement.get();
                    return shadow.diagnostics().rowCount;
                  });
          if (count != 0 || locks) {
            refuseIfSpread();
            session.written().keys(written);
          }
          return results[0];
        };
    return needsUndo || isSpread() ? shadow.atomically(checked) : checked.get();
  }

  private boolean isSpread() {
    return writes && written.writers().size() > 1 && !shadow.maySpanShards();
  }

  private void refuseIfSpread() throws SQLException {
    if (isSpread()) {
      throw new CrossShardTransactionException(
          "Rehearsal: with this write%s, one transaction or statement would change or lock %s, which may be on different shards. It has changed nothing. Commit each key's writes separately, or set sagaHook=atomic."
              .formatted(
                  table.isEmpty() ? "" : " to " + table,
                  written.writers().contains(HOME)
                      ? "rows on home and rows that have a shard key"
                      : "rows of different shard keys"));
    }
  }

  void afterWrite(Sequel sequel) {
    Check inner = check;
    check =
        write -> {
          long count = inner.around(write);
          sequel.after(count);
          return count;
        };
  }

  void change(String place) {
    writes = true;
    written.change(place);
  }

  /** Notes a new row. In a transaction, one on home may be waiting for its key. */
  void insert(String place, String table) {
    if (place.equals(HOME) && !session.isInTransaction()) {
      change(place);
    } else {
      writes |= !place.equals(HOME);
      written.insert(place, table, 1);
    }
  }

  /** Stands in for {@link Execution#dispatch} in the shadow and its steps. */
  Results judge(Execution step) throws SQLException {
    Action action = step.plan.action();
    boolean needsRows = !step.equals(shadow) && step.forWrite;
    if (action instanceof Insert insert) {
      new RehearsedInsert(this, step, insert).judge();
    } else if (action instanceof Change change) {
      new RehearsedChange(this, step, change).judge();
    } else if (action instanceof Action.Direct direct) {
      direct(step, direct);
      return needsRows ? step.dispatch() : new Results();
    } else if (action instanceof SchemaChange change) {
      direct(step, change.first());
    } else if (action instanceof Read read) {
      return read(step, read) || needsRows ? step.dispatch() : new Results();
    } else if (action instanceof Action.Evaluate || action instanceof Action.Unreadable) {
      return step.dispatch();
    }
    return new Results();
  }

  private void direct(Execution step, Action.Direct direct) throws SQLException {
    if (direct.access() == Action.Access.WRITE
        || (direct.access() == Action.Access.LOCK && session.written().countsLocks())) {
      ShardKey hinted = step.plan.hintedKey();
      change(hinted == null ? HOME : new KeyPlaces(this, step).ofHint(hinted));
      locks |= direct.access() == Action.Access.LOCK;
      mayChangeNothing = !locks;
    }
  }

  /** Notes what a query locks, and says whether running it could show a refusal. */
  private boolean read(Execution step, Read read) throws SQLException {
    Route.Reach reach = read.route().reach(step);
    Merge merge = read.merge();
    boolean several = reach.single() == Route.SEVERAL;
    boolean counts = read.locks() && session.written().countsLocks();
    if (counts && !several && reach.apart() >= 0) {
      locks = true;
      change(written.resolve(places.name(reach.apart())));
    } else if (counts && several && merge != null && session.isInTransaction()) {
      step.checkScatter(reach);
      locks = true;
      KeyQuery query = read.lockedKeys(merge);
      KeyPlaces keys = new KeyPlaces(this, step);
      for (String place : query == null ? List.of("any", "other") : keys.of(query, "").places()) {
        change(place);
      }
    }
    return several || step.request.options().concurrency == ResultSet.CONCUR_UPDATABLE;
  }

  /** The query that a step's plan has for its rows' keys. */
  static KeyQuery keyQuery(Execution step) {
    return Objects.requireNonNull(step.plan.keyQuery());
  }
}
