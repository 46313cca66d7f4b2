package dev.averti.exec;

import dev.averti.api.CrossShardTransactionException;
import dev.averti.exec.Results.Result;
import dev.averti.exec.Statements.Update;
import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.Action.Direct;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Template.Text;
import dev.averti.session.Diagnostics;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Harvest;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.session.Work;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The steps of one statement's writes, and the rule that they and its transaction keep to one
 * shard.
 */
final class Writes {
  final IndexUpkeep indexes;
  private final Execution execution;
  private final Session session;
  private final String table;
  private final boolean inTransaction;
  private final List<Condition> conditions = new ArrayList<>();

  /** The rows that the statement has changed, as one server would count them. */
  private long count;

  Writes(Execution execution, String table) {
    this.execution = execution;
    this.session = execution.session;
    this.table = table;
    this.indexes = new IndexUpkeep(execution);
    this.inTransaction = session.isInTransaction();
  }

  /** Runs a statement whose shard the plan has fixed, or left free. */
  static Results direct(Execution execution, Direct direct) throws SQLException {
    Session session = execution.session;
    Shard fixed = direct.shard();
    boolean pins = execution.effects().pins();
    int shard =
        fixed != null ? fixed.index() : pins ? execution.home().index() : session.anyShard(false);
    Text text = direct.text().render(execution, execution.shard(shard));
    Source ids = direct.ids().source(execution);
    switch (direct.access()) {
      case WRITE -> {
        return onOneShard(execution, "", shard, text, ids);
      }
      case LOCK -> checkOneShard(execution, "", shard);
      case COMMIT -> {
        // Where it can, the server commits by itself, and only if it accepts the statement.
        if (!session.isConfinedTo(shard)) {
          session.commit();
        }
      }
      case READ, UNCOUNTED -> {}
    }
    // What reads no table starts no transaction, and SET autocommit must not end just one shard's.
    boolean aside =
        fixed == null
            && !pins
            && (!session.holds(shard) || execution.effects().variables().contains("@@autocommit"));
    Link link =
        aside
            ? session.aside(shard)
            : direct.access() == Access.READ ? execution.shards.reader(shard) : session.link(shard);
    Results results =
        new Sending(execution, link, direct.access(), ids)
            .send(fixed == null ? text : Reads.latest(execution, link, text));
    if (direct.access() == Access.LOCK && execution.effects().opaque()) {
      SagaLog.record(execution, shard, text);
    }
    return results;
  }

  /** Refuses a write on a shard if the transaction has written another. */
  static void checkOneShard(Execution execution, String table, int shard) throws SQLException {
    Shard other = execution.maySpanShards() ? null : execution.written().shardBesides(shard);
    if (other != null) {
      throw crossShard(table, other, execution.shard(shard));
    }
  }

  static SQLException crossShard(String table, Shard first, Shard second) {
    return new CrossShardTransactionException(
        "A write"
            + (table.isEmpty() ? "" : " to " + table)
            + " on shard "
            + second.name()
            + " cannot share a transaction or statement with one on shard "
            + first.name()
            + ". It has changed nothing. Commit each shard's writes separately, or set"
            + " sagaHook=atomic.");
  }

  /** Whether a write on this shard is allowed only if it turns out to change nothing. */
  static boolean isSecond(Execution execution, int shard) {
    return !execution.maySpanShards() && execution.written().shardBesides(shard) != null;
  }

  /** Sends the caller's statement to one shard. */
  static Results onOneShard(Execution execution, String table, int shard, Text text, Source ids)
      throws SQLException {
    if (!isSecond(execution, shard)) {
      return send(execution, shard, text, ids);
    }
    return execution.atomically(
        () -> {
          Results results = send(execution, shard, text, ids);
          if (results.peek().count() > 0) {
            checkOneShard(execution, table, shard);
          }
          return results;
        });
  }

  private static Results send(Execution execution, int shard, Text text, Source ids)
      throws SQLException {
    Link link = execution.session.link(shard);
    Results results = new Sending(execution, link, Access.WRITE, ids).send(text);
    // A write that returns rows, as RETURNING does, has no count.
    if (execution.diagnostics().rowCount != 0) {
      execution.written().noteChange(link);
      SagaLog.record(execution, shard, text);
    }
    return results;
  }

  /** Sends the caller's INSERT of new rows to a shard that is known to be allowed them. */
  static Results inserting(Execution execution, int shard, Text text, UnaryOperator<Work> done)
      throws SQLException {
    Work before = execution.written().work(shard);
    Results results = send(execution, shard, text, Source.UNCHANGED);
    execution.written().note(shard, after -> done.apply(before));
    return results;
  }

  /** Runs the user's SQL on a shard's own rows, and counts what it changes. */
  Update run(int shard, Text text) throws SQLException {
    return run(shard, text, Work::withChange, false);
  }

  /**
   * The same, given what its changes, if it makes any, mean to the transaction.
   *
   * @param whole whether it is all of the statement, and so worth keeping prepared
   */
  Update run(int shard, Text text, UnaryOperator<Work> done, boolean whole) throws SQLException {
    Update update = count(send(shard, text, execution.state(), whole));
    if (update.count() > 0) {
      note(shard, done);
    }
    return update;
  }

  /** Runs SQL on a shard's copy of a reference table. */
  Update copy(int shard, Text text, State state) throws SQLException {
    Update update = send(shard, text, state);
    if (update.count() > 0) {
      session.written().note(shard, Work::withCopy);
    }
    return update;
  }

  /** Takes a step's count and warnings for the statement's. */
  Update count(Update update) {
    count += update.count();
    conditions.addAll(update.conditions());
    return update;
  }

  /** Notes what a step has done on a shard, and refuses it if that makes the shard a second one. */
  void note(int shard, UnaryOperator<Work> done) throws SQLException {
    session.written().note(shard, done);
    checkIfWritten(shard);
  }

  void checkIfWritten(int shard) throws SQLException {
    if (session.written().work(shard).isWrite()) {
      checkOneShard(execution, table, shard);
    }
  }

  /** Whether a later statement of the transaction can give a key to a row that has none. */
  boolean mayDeferKeys() {
    return inTransaction;
  }

  /**
   * Runs SQL on a shard, within {@link Execution#atomically}, which undoes it if it is refused. The
   * caller notes what it has done.
   */
  Update send(int shard, Text text, State state) throws SQLException {
    return send(shard, text, state, false);
  }

  private Update send(int shard, Text text, State state, boolean whole) throws SQLException {
    Link link = session.link(shard);
    try {
      if (execution.effects().pins()) {
        session.pin(link);
      }
      Update update =
          execution.shards.on(
              link,
              execution.shards.locking(List.of(link), state),
              true,
              ready -> {
                Update done =
                    whole
                        ? execution.statements().updateAgain(ready, text)
                        : execution.statements().update(ready, text);
                List<String> functions =
                    execution.effects().setsInsertId() ? List.of(Harvest.INSERT_ID) : List.of();
                Harvest.run(
                    session,
                    ready,
                    execution.effects().variables(),
                    functions,
                    execution.diagnostics());
                return done;
              });
      if (update.count() > 0) {

        SagaLog.record(execution, shard, text);
      }
      return update;
    } finally {
      session.release(link);
    }
  }

  void warn(List<Condition> more) {
    conditions.addAll(more);
  }

  Results results(List<String> keys) throws SQLException {
    return results(execution, count, conditions, keys);
  }

  /** The result of a write that took several steps, or none. */
  static Results results(
      Execution execution, long count, List<Condition> conditions, List<String> keys)
      throws SQLException {
    Results results = new Results(Result.of(count));
    Diagnostics diagnostics = execution.diagnostics();
    diagnostics.rowCount = count;
    results.conditions = diagnostics.conditions = conditions;
    if (execution.request.options().returnsKeys) {
      results.keys = execution.executor.keysOf(keys);
    }
    return results;
  }
}
