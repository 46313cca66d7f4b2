package dev.averti.exec;

import com.mysql.cj.MysqlType;
import dev.averti.exec.Results.Result;
import dev.averti.exec.Shards.Update;
import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.Action.Direct;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Template.Text;
import dev.averti.pool.ShardPool;
import dev.averti.rows.Host;
import dev.averti.session.Diagnostics;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Harvest;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.support.Errors;
import dev.averti.support.Literals;
import dev.averti.support.Queries;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * The steps of one statement's writes, and the rule that they and its transaction keep to one
 * shard.
 */
final class Writes {
  private final Execution execution;
  private final Session session;
  private final String table;
  private final List<Condition> conditions = new ArrayList<>();

  /** The rows that the statement has changed, as one server would count them. */
  long count;

  Writes(Execution execution, String table) {
    this.execution = execution;
    this.session = execution.session;
    this.table = table;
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
      case READ -> {}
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
    Shard other = execution.maySpanShards() ? null : execution.session.writerBesides(shard);
    if (other != null) {
      throw Session.crossShard(table, other, execution.shard(shard));
    }
  }

  /** Whether a write on this shard is allowed only if it turns out to change nothing. */
  static boolean isSecond(Execution execution, int shard) {
    return !execution.maySpanShards() && execution.session.writerBesides(shard) != null;
  }

  /** Sends the caller's statement to one shard. */
  static Results onOneShard(Execution execution, String table, int shard, Text text, Source ids)
      throws SQLException {
    if (!isSecond(execution, shard)) {
      return send(execution, shard, text, ids);
    }
    requireUndoable(execution, table, shard);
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
      execution.session.wrote(link, false);
      SagaLog.record(execution, shard, text);
    }
    return results;
  }

  /** Refuses a write that may have to be undone, if its table's engine could not do that. */
  private static void requireUndoable(Execution execution, String table, int shard)
      throws SQLException {
    if (table.isEmpty() || execution.isNonAtomic() || execution.session.url().nonAtomic()) {
      return;
    }
    ShardPool pool = execution.topology.pool(shard);
    pool.once(
        List.of(Writes.class, table),
        () -> {
          String sql =
              "SELECT engine FROM information_schema.tables JOIN information_schema.engines e USING (engine)"
                  + " WHERE table_schema = DATABASE() AND e.transactions = 'NO' AND table_name = "
                  + Literals.text(table);
          List<String> engine =
              pool.briefly(connection -> Queries.all(connection, sql, row -> row.getString(1)));
          if (!engine.isEmpty()) {
            throw Errors.refused(
                "This write to %s may have to be undone, which %s on shard %s cannot do. Make the table InnoDB, or start the statement with /* shard: non-atomic */."
                    .formatted(table, engine.get(0), pool.shard().name()));
          }
          return engine;
        });
  }

  /** Runs the user's SQL on a shard's own rows, and counts what it changes. */
  Update run(int shard, Text text) throws SQLException {
    Update update = run(shard, text, execution.state(), false);
    count += update.count();
    conditions.addAll(update.conditions());
    return update;
  }

  /** Runs SQL on a shard, within {@link Execution#atomically}, which undoes it if it is refused. */
  Update run(int shard, Text text, State state, boolean copy) throws SQLException {
    requireUndoable(execution, table, shard);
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
                Update done = execution.shards.update(ready, text);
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
        if (!copy) {
          checkOneShard(execution, table, shard);
        }
        session.wrote(link, copy);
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
      setKeys(results, execution.executor, keys);
    }
    return results;
  }

  static void setKeys(Results results, Executor executor, List<String> keys) throws SQLException {
    results.keys =
        executor
            .host()
            .of(
                List.of(Host.field("GENERATED_KEY", MysqlType.BIGINT_UNSIGNED, 20)),
                keys.stream().map(List::of).toList());
  }
}
