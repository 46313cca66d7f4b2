package dev.averti.exec;

import com.mysql.cj.MysqlType;
import dev.averti.exec.Results.Result;
import dev.averti.map.Shard;
import dev.averti.plan.Control;
import dev.averti.pool.Identity;
import dev.averti.rows.Host;
import dev.averti.schema.Catalog;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Runs a {@link Control}. */
final class Controls {
  private Controls() {}

  static Results run(Execution execution, Control control) throws SQLException {
    Session session = execution.session;
    execution.expect(control instanceof Control.ShowWarnings);
    if (control instanceof Control.ShowWarnings show) {
      return new Results(Result.of(warnings(execution, show), Map.of()));
    } else if (control instanceof Control.Begin begin) {
      begin(execution, begin);
    } else if (control instanceof Control.End end) {
      end(session, end);
    } else if (control instanceof Control.SetSavepoint savepoint) {
      session.setSavepoint(savepoint.name());
    } else if (control instanceof Control.RollbackTo savepoint) {
      session.rollbackTo(savepoint.name());
    } else if (control instanceof Control.ReleaseSavepoint savepoint) {
      session.releaseSavepoint(savepoint.name());
    } else if (control instanceof Control.NextTransaction next) {
      session.setNextTransaction(next.sql());
    } else if (control instanceof Control.Use use) {
      use(execution.executor, use);
    }
    return Writes.results(execution, 0, List.of(), List.of());
  }

  /** A snapshot must be taken now, and so must the release of table locks that BEGIN brings. */
  private static void begin(Execution execution, Control.Begin begin) throws SQLException {
    Session session = execution.session;
    session.begin(begin.sql(), begin.readOnly());
    for (Shard shard : execution.topology.map().shards()) {
      if (begin.snapshot() || session.holds(shard.index())) {
        Link link = session.link(shard.index());
        try {
          // An XA branch has no such option, but takes its snapshot at its first read.
          String read = "SELECT COUNT(*) FROM " + Identity.table(shard);
          execution.shards.on(
              link,
              session.state(),
              false,
              ready -> {
                if (begin.snapshot()) {
                  ready.execute(read);
                }
                return ready;
              });
        } finally {
          session.release(link);
        }
      }
    }
  }

  private static void end(Session session, Control.End end) throws SQLException {
    if (end.chain()) {
      session.chain(end.commit());
    } else if (end.commit()) {
      session.commit();
    } else {
      session.rollback();
    }
    if (end.release()) {
      session.close();
    }
  }

  /** Any database but the logical one is home's, which is asked whether it may be used. */
  static State use(Executor executor, Control.Use use) throws SQLException {
    Session session = executor.session;
    Catalog catalog = session.topology().catalog();
    boolean logical =
        catalog.comparable(use.database()).equals(catalog.comparable(catalog.map().database()));
    State state = session.state().withDatabase(logical ? null : use.database());
    if (!logical) {
      executor.lend(
          true,
          link -> {
            link.prepare(state);
            return link;
          });
    }
    session.state(state);
    return state;
  }

  private static ResultSet warnings(Execution execution, Control.ShowWarnings show)
      throws SQLException {
    Host host = execution.executor.host();
    List<Condition> conditions =
        execution.diagnostics().conditions.stream()
            .filter(c -> !show.errorsOnly() || c.level().equals("Error"))
            .toList();
    if (show.count()) {
      String label = show.errorsOnly() ? "@@session.error_count" : "@@session.warning_count";
      return host.of(
          List.of(Host.field(label, MysqlType.BIGINT_UNSIGNED, 21)),
          List.of(List.of(conditions.size())));
    }
    return host.of(
        List.of(
            Host.field("Level", MysqlType.VARCHAR, 28),
            Host.field("Code", MysqlType.INT_UNSIGNED, 4),
            Host.field("Message", MysqlType.VARCHAR, 2048)),
        conditions.stream()
            .skip(show.offset())
            .limit(show.limit())
            .map(c -> List.of(c.level(), c.code(), c.message()))
            .toList());
  }
}
