package dev.averti.exec;

import com.mysql.cj.jdbc.ClientPreparedStatement;
import dev.averti.api.Saga;
import dev.averti.exec.Request.Expect;
import dev.averti.map.Shard;
import dev.averti.plan.Action;
import dev.averti.plan.Action.Access;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Plan;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.sql.Hints;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;

/**
 * A callable statement. A routine may leave anything on its connection, so the session keeps that
 * connection, and Connector/J's own statement can last as long as the caller's.
 */
public final class Call {
  private final Executor executor;
  private final String sql;
  private final Options options;
  private final Setup setup;
  private CallableStatement statement;
  private Link preparedOn;

  /** Gives a new statement what the caller has set on the last. */
  public interface Setup {
    void repeatOn(CallableStatement statement) throws SQLException;
  }

  private record Prepared(CallableStatement statement, Link link) {}

  public Call(Executor executor, String sql, Options options, Setup setup) throws SQLException {
    this.executor = executor;
    this.sql = sql;
    this.options = options;
    this.setup = setup;
    Prepared first =
        executor.withSession(
            session -> {
              Execution execution = admitted(Expect.EITHER, new Cancellation());
              if (executor.rehearses()) {
                direct(executor.planning.planRehearsed(sql).plan());
              }
              Link link = session.own(shard(execution).index());
              try {
                return new Prepared(prepare(execution, link), link);
              } finally {
                session.release(link);
              }
            });
    this.statement = first.statement;
    this.preparedOn = first.link;
  }

  private static CallableStatement prepare(Execution execution, Link link) throws SQLException {
    Options options = execution.request.options();
    String text = direct(execution).text().render(execution, link.shard()).sql();
    // Connector/J 8.4 finds no OUT parameters after a comment.
    text = Hints.strip(text);
    try {
      execution.session.pin(link);
      link.prepare(execution.session.state());
      return link.connection().prepareCall(text, options.type, options.concurrency);
    } catch (SQLException e) {
      throw execution.session.failure(link, e, false);
    }
  }

  private static Shard shard(Execution execution) throws SQLException {
    return Objects.requireNonNullElse(direct(execution).shard(), execution.home());
  }

  private Execution admitted(Expect expect, Cancellation cancellation) throws SQLException {
    return executor.admitted(() -> execution(expect, cancellation));
  }

  private Execution execution(Expect expect, Cancellation cancellation) throws SQLException {
    return new Execution(
        executor,
        new Request(sql, null, options, expect),
        executor.planning.plan(sql, true),
        cancellation,
        null);
  }

  private static Action.Direct direct(Execution execution) throws SQLException {
    return direct(execution.plan);
  }

  private static Action.Direct direct(Plan plan) throws SQLException {
    if (plan.action() instanceof Action.Direct direct) {
      return direct;
    }
    throw Errors.refused(
        "prepareCall is for calls of routines. Use prepareStatement for this statement.");
  }

  /** Connector/J's statement, for its parameters. */
  public CallableStatement statement() {
    return statement;
  }

  public Results execute(Expect expect, Cancellation cancellation) throws SQLException {
    return run(expect, false, cancellation, ready -> Sending.call(statement, expect));
  }

  public long[] executeBatch(Cancellation cancellation) throws SQLException {
    long[][] counts = new long[1][];
    run(
            Expect.COUNT,
            true,
            cancellation,
            ready -> {
              counts[0] = statement.executeLargeBatch();
              return false;
            })
        .close();
    return counts[0];
  }

  private Results run(
      Expect expect, boolean batch, Cancellation cancellation, SqlFunction<Statement, Boolean> call)
      throws SQLException {
    return executor.timed(
        options,
        cancellation,
        () -> {
          Session session = executor.session;
          Execution execution = admitted(expect, cancellation);
          Action.Direct direct = direct(execution);
          Shard now = shard(execution);
          if (direct.access() != Access.READ) {
            Writes.checkOneShard(execution, "", now.index());
          }
          Link link = session.link(now.index());
          try {
            if (!link.equals(preparedOn)) {
              // Its key has moved to another shard.
              statement.close();
              statement = prepare(execution, link);
              setup.repeatOn(statement);
              preparedOn = link;
            }
            List<Saga.Write> writes =
                direct.access() == Access.READ
                    ? List.of()
                    : SagaLog.ofCall(execution, (ClientPreparedStatement) statement, batch);
            statement.setFetchSize(options.fetchSize);
            statement.setLargeMaxRows(options.maxRows);
            Results results =
                execution.rehearsing(
                    () ->
                        new Sending(execution, link, direct.access(), Source.SERVER)
                            .run(ready -> statement, call, Sending.Owner.CALLER));
            writes.forEach(write -> session.written().log(now.index(), write));
            return results;
          } finally {
            session.release(link);
          }
        });
  }
}
