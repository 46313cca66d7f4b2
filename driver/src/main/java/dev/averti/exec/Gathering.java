package dev.averti.exec;

import dev.averti.exec.Scatter.Reading;
import dev.averti.plan.Gather;
import dev.averti.plan.Gather.Part;
import dev.averti.plan.Read;
import dev.averti.plan.Route;
import dev.averti.plan.Template.Hole;
import dev.averti.plan.Template.Text;
import dev.averti.session.Harvest;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.session.Variables;
import dev.averti.support.Errors;
import dev.averti.support.ServerErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Gather} for a query. The parts are read on the session's own connections, so that
 * they see its transaction. They are loaded into temporary tables on another connection, which
 * works even when that transaction is read-only, and the query finishes there.
 */
final class Gathering {

  private static final int MOST_TRIES = 5;

  private final Execution execution;
  private final Session session;
  private final Read read;
  private final Gather gather;
  private final Route.Reach reach;
  private final Map<String, String> names = new HashMap<>();
  private @Nullable Copier copier;
  private boolean cleared;

  Gathering(Execution execution, Read read, Gather gather, Route.Reach reach) {
    this.execution = execution;
    this.session = execution.session;
    this.read = read;
    this.gather = gather;
    this.reach = reach;
  }

  Results run() throws SQLException {
    for (int tries = 1; ; tries++) {
      try {
        return attempt();
      } catch (Snapshots.Unsteady e) {
        if (tries == MOST_TRIES) {
          throw Errors.refused(String.valueOf(e.getMessage()));
        }
      }
    }
  }

  private Results attempt() throws SQLException {
    copier = null;
    cleared = false;

    int shard = gather.finisher(reach, execution.home().index());
    if (read.functionReads() && session.written().has(shard)) {
      throw Errors.refused(
          "A stored function in a query across shards cannot see this transaction's writes. Commit first, or join its tables instead.");
    }
    if (execution.effects().readsClock()) {
      execution.stopClock(shard);
    }
    Link finisher = borrow(shard);
    names.putAll(Sending.names(execution, finisher.shard()));
    Results results = null;
    try {
      results = run(finisher);
      return results;
    } finally {
      if (results == null) {
        clear(finisher);
      }
    }
  }

  /**
   * A pool lends first what came back last. A transaction's connection comes back after this one,
   * so it is borrowed before, and the two keep their states from one gather to the next.
   */
  private Link borrow(int shard) throws SQLException {
    boolean reads = gather.parts().stream().anyMatch(p -> p.targets().in(reach, shard).get(shard));
    if (reads && session.isInTransaction() && !execution.forWrite) {
      session.release(execution.shards.reader(shard));
    }
    return session.aside(shard);
  }

  private Results run(Link finisher) throws SQLException {
    // A bare column beside an aggregate comes from any row of its group. The server has agreed to
    // that by keys which the copies lack, and checkSyntax lets it say so.
    String sqlMode = execution.executor.sqlMode();
    String lenient = RowLoader.without(sqlMode, "ONLY_FULL_GROUP_BY|ANSI");
    State reading = execution.shards.unlimited();
    State grouping =
        lenient.equals(sqlMode)
            ? reading
            : reading.with(Variables.SQL_MODE, Variables.word(lenient));
    // It must not wait for the session's own locks: READ COMMITTED takes none to describe a table.
    State finishing =
        execution
            .executor
            .withIsolation(grouping, Connection.TRANSACTION_READ_COMMITTED)
            .withReadOnly(false)
            .with("@@lock_wait_timeout", "10");
    if (!gather.checked().get()) {
      checkSyntax(finisher, reading.withReadOnly(false));
      gather.checked().set(true);
    }
    boolean groups = gather.parts().stream().anyMatch(Part::isAggregates);
    // The finisher's own rows need no copy unless the session sees them otherwise than a new
    // connection does.
    boolean inPlace = !session.isInTransaction() && !session.hasPinned();
    // One statement sees one state of each shard, however many of its tables are fetched.
    boolean snapshot =
        inPlace
            && !execution.forWrite
            && gather.parts().stream().filter(part -> !part.stays()).count() > 1;
    State parts = groups ? grouping : reading;
    Fetching fetching =
        new Fetching(
            execution,
            gather,
            reach,
            finisher.shard().index(),
            snapshot
                ? execution.executor.withIsolation(parts, Connection.TRANSACTION_REPEATABLE_READ)
                : parts);
    String limit =
        execution.forWrite ? null : session.state().variables().get("@@sql_select_limit");
    State state = finishing.with("@@sql_select_limit", limit);
    Copier loader = new Copier(execution, finisher, RowLoader.state(execution, finishing));
    copier = loader;
    for (Part part : gather.parts()) {
      if (part.isCopied(inPlace)) {
        loader.create(part, names);
      }
    }
    Map<Hole, String> copies;
    if (snapshot) {
      session.begin("START TRANSACTION READ ONLY", true);
    }
    try {
      copies = fetching.run(inPlace, loader::fill);
      loader.thenPrepare(state);
    } finally {
      if (snapshot) {
        session.rollback();
      }
    }
    loader.await();
    Text text = gather.finish().render(execution, finisher.shard(), copies);

    List<String> variables = execution.effects().variables();
    if (!variables.isEmpty()) {
      // If it fails halfway, nobody knows what it has set.
      finisher.spoil();
    }
    if (!gather.returnsRows()) {
      execution.expect(false);
      Statements.Update update =
          execution.shards.on(
              finisher, state, false, link -> execution.statements().update(link, text));
      harvest(finisher, variables);
      clear(finisher);
      return Writes.results(execution, update.count(), update.conditions(), List.of());
    }
    execution.expect(true);
    session.retain(finisher);
    boolean streams = execution.request.options().streams();
    long most = Reads.mostRows(execution, Long.MAX_VALUE, true);
    Reading how =
        streams ? Reading.BY_CALLER : most < Long.MAX_VALUE ? Reading.STREAMED : Reading.WHOLE;
    boolean binary = Reads.needsBinary(execution, read);
    Scatter scatter = new Scatter(execution, List.of(finisher), state, how, binary, link -> text);
    try {
      return Reads.deliver(
          execution,
          scatter,
          loader.describe(scatter.fields()),
          scatter.sources().get(0).slice(0, most),
          names,
          () -> {
            scatter.close();
            if (scatter.conditions().isEmpty()) {
              scatter.conditions().addAll(fetching.conditions);
            }
            try {
              harvest(finisher, variables);
            } finally {
              clear(finisher);
            }
          });
    } catch (SQLException | RuntimeException | Error e) {
      scatter.close();
      throw e;
    }
  }

  private void checkSyntax(Link finisher, State state) throws SQLException {
    try {
      execution.shards.checkSyntax(
          finisher, state, read.whole().render(execution, finisher.shard()));
    } catch (SQLException e) {
      if (e.getErrorCode() != ServerErrors.NO_SUCH_TABLE || !session.hasPinned()) {
        throw e;
      }
      // Throws if the session's own connection does not know the table either.
      execution.shards.checkSyntax();
      throw Errors.refused(
          "A temporary table cannot be joined to rows on other shards. Use an ordinary table, or read its rows first and pass them as parameters.");
    }
  }

  private void harvest(Link finisher, List<String> variables) throws SQLException {
    List<String> functions = new ArrayList<>();
    if (execution.effects().countsRows()) {
      functions.add(Harvest.FOUND_ROWS);
    }
    if (execution.effects().setsInsertId()) {
      functions.add(Harvest.INSERT_ID);
    }
    Harvest.run(session, finisher, variables, functions, execution.diagnostics());
  }

  private void clear(Link finisher) {
    if (cleared) {
      return;
    }
    cleared = true;
    if (copier != null) {
      copier.drop();
    }
    session.release(finisher);
  }
}
