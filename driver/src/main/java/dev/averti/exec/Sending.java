package dev.averti.exec;

import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.StatementImpl;
import com.mysql.cj.jdbc.result.ResultSetImpl;
import dev.averti.exec.Request.Expect;
import dev.averti.exec.Results.Result;
import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.Effects;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.SchemaChange;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Host;
import dev.averti.session.Diagnostics;
import dev.averti.session.Harvest;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.Shelf;
import dev.averti.session.State;
import dev.averti.support.SqlFunction;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Sends a statement whole to one shard, as the caller's own JDBC calls would, and brings what it
 * leaves on that connection back into the session.
 */
final class Sending {
  /** Who closes the physical statement. */
  enum Owner {
    ITSELF,
    CALLER,
    SHELF
  }

  private final Execution execution;
  private final Session session;
  private final Options options;
  private final Effects effects;
  private final Link link;
  private final Access access;
  private final Source ids;

  Sending(Execution execution, Link link, Access access, Source ids) {
    this.execution = execution;
    this.session = execution.session;
    this.options = execution.request.options();
    this.effects = execution.effects();
    this.link = link;
    this.access = access;
    this.ids = ids;
  }

  /** The link is released when the results no longer need it. */
  Results send(Text planned) throws SQLException {
    try {
      boolean prepared = execution.parameters != null;
      // DDL is the caller's own text on every shard, and a server stores it as it comes.
      boolean shields = access != Access.COMMIT && (prepared || options.escapes);
      Text text = shields ? planned.shielded(execution.sql().dialect(), prepared) : planned;
      if (!suitsShelf(text)) {
        return run(ready -> open(text), statement -> call(statement, text), Owner.ITSELF);
      }
      return isPlainQuery(text)
          ? exchanged(text)
          : run(ready -> shelved(text), statement -> call(statement, text), Owner.SHELF);
    } finally {
      session.release(link);
    }
  }

  private boolean suitsShelf(Text text) {
    return options.areDefault()
        && !execution.forWrite
        && execution.statements().mayShelve(link, text)
        && !needsConnection();
  }

  /** Whether it surely gives rows, and Connector/J's statement would do nothing but fetch them. */
  private boolean isPlainQuery(Text text) {
    JdbcConnection connection = link.connection();
    return access == Access.READ
        && execution.request.expect() != Expect.COUNT
        && execution.plan.givesRows()
        && (execution.parameters != null || !execution.statements().hasEscapes(text))
        && connection.getSessionMaxRows() == -1
        && !connection
            .getPropertySet()
            .getBooleanProperty(PropertyKey.jdbcCompliantTruncation)
            .getValue()
        && link.suitsExchange();
  }

  /** This spares a second scan of the text, and a second result set. */
  private Results exchanged(Text text) throws SQLException {
    link.keepAutoCommitMode();
    return execution.shards.on(
        link,
        execution.state(),
        false,
        ready -> {
          PreparedStatement bound =
              execution.parameters == null ? null : execution.statements().shelved(link, text);
          try {
            ResultSetImpl rows = link.host().query(link.connection(), bound, text.sql());
            execution.cancellation.check();
            Results results = new Results();
            add(results, rows);
            results.conditions = Diagnostics.read(link);
            finish(results, 0, 0, false);
            return results;
          } finally {
            if (bound != null) {
              Shelf.tidy(bound);
            }
          }
        });
  }

  private void add(Results results, ResultSetImpl detached) throws SQLException {
    Reads.noteRows(execution, detached.getRows().size());
    results.add(Result.of(detached, names(execution, link.shard())));
  }

  private Statement shelved(Text text) throws SQLException {
    return execution.parameters == null
        ? link.shelf().plain(options.escapes)
        : execution.statements().shelved(link, text);
  }

  /** Runs a physical statement. */
  Results run(
      SqlFunction<Link, Statement> opener, SqlFunction<Statement, Boolean> call, Owner owner)
      throws SQLException {
    if (isUpdatable()
        || (effects.pins() && execution.sql().at(0).word().matches("PREPARE|HANDLER"))) {
      session.passage().unwatch(link);
    } else if (effects.pins()) {
      session.pin(link);
    }
    if (!execution.forWrite) {
      link.keepAutoCommitMode();
    }
    boolean writes = access != Access.READ;
    boolean locks = writes || (execution.forWrite && execution.shards.isInSnapshot(link));
    State state =
        locks ? execution.shards.locking(List.of(link), execution.state()) : execution.state();
    return execution.shards.on(
        link,
        state,
        writes,
        ready -> {
          if (ids == Source.SERVER) {
            link.insertId(execution.diagnostics().insertId);
          }
          if (!effects.variables().isEmpty()) {
            link.beforeSetting(effects.variables());
          }
          Statement statement = opener.apply(ready);
          boolean live = false;
          try {
            boolean rows = attempt(statement, call);
            live = rows && owner != Owner.SHELF && needsConnection();
            return live ? live(statement, owner == Owner.ITSELF) : buffered(statement, rows);
          } catch (SQLException | RuntimeException e) {
            live = false;
            throw e;
          } finally {
            if (owner == Owner.SHELF) {
              Shelf.tidy(statement);
            } else if (owner == Owner.ITSELF && !live) {
              statement.close();
            }
          }
        });
  }

  private boolean attempt(Statement statement, SqlFunction<Statement, Boolean> call)
      throws SQLException {
    try {
      boolean rows = call.apply(statement);
      if (access == Access.READ) {
        // A killed SLEEP returns 1, as if the query had run to its end.
        execution.cancellation.check();
      }
      return rows;
    } catch (SQLException e) {
      if (effects.opaque()) {
        // It may have got part of the way.
        session.written().noteChange(link);
        link.ask("1");
        session.follow(link, false);
      }
      throw e;
    }
  }

  private Statement open(Text text) throws SQLException {
    if (execution.forWrite) {
      return execution.statements().statement(link, text);
    }
    JdbcConnection connection = link.connection();
    Parameters parameters = execution.parameters;
    Statement statement;
    if (parameters == null) {
      statement = connection.createStatement(options.type, options.concurrency);
    } else if (options.returnsKeys) {
      statement = connection.prepareStatement(text.sql(), Statement.RETURN_GENERATED_KEYS);
    } else {
      statement = connection.prepareStatement(text.sql(), options.type, options.concurrency);
    }
    try {
      options.applyTo(statement);
      if (opensCursor()) {
        // MySQL may not answer a later caller who runs the cached statement without one.
        statement.setPoolable(false);
      }
      if (parameters != null) {
        parameters.bind((PreparedStatement) statement, text.parameters());
      }
      return statement;
    } catch (SQLException | RuntimeException e) {
      statement.close();
      throw e;
    }
  }

  /** Says whether the first result is rows. */
  private boolean call(Statement statement, Text text) throws SQLException {
    Expect expect = execution.request.expect();
    if (statement instanceof PreparedStatement prepared) {
      return call(prepared, expect);
    }
    int keys = options.returnsKeys ? Statement.RETURN_GENERATED_KEYS : Statement.NO_GENERATED_KEYS;
    switch (expect) {
      case ROWS -> statement.executeQuery(text.sql());
      case COUNT -> statement.executeLargeUpdate(text.sql(), keys);
      case EITHER -> statement.execute(text.sql(), keys);
    }
    return statement.getResultSet() != null;
  }

  static boolean call(PreparedStatement statement, Expect expect) throws SQLException {
    switch (expect) {
      case ROWS -> statement.executeQuery();
      case COUNT -> statement.executeLargeUpdate();
      case EITHER -> statement.execute();
    }
    return statement.getResultSet() != null;
  }

  private boolean isUpdatable() {
    return options.concurrency == ResultSet.CONCUR_UPDATABLE && access != Access.WRITE;
  }

  private boolean opensCursor() {
    return options.fetchSize > 0 && execution.executor.isOn("useCursorFetch", false);
  }

  private boolean needsConnection() {
    return options.streams()
        || isUpdatable()
        || opensCursor()
        // The reports of table maintenance have no BLOB, and are read whole to be put together.
        || (execution.executor.isOn("emulateLocators", false)
            && !(execution.plan.action() instanceof SchemaChange));
  }

  /** What the shard's database is called in metadata. */
  static Map<String, String> names(Execution execution, Shard shard) {
    String logical = execution.topology.map().database();
    return shard.database().equals(logical) ? Map.of() : Map.of(shard.database(), logical);
  }

  private Results buffered(Statement statement, boolean startsWithRows) throws SQLException {
    Results results = new Results();
    Diagnostics diagnostics = execution.diagnostics();
    long id = ((StatementImpl) statement).getLastInsertID();
    long changed = 0;
    if (options.returnsKeys && !startsWithRows) {
      Host host = link.host();
      ResultSet keys = host.detach(statement.getGeneratedKeys());
      results.keys = () -> host.copy(keys);
    }
    for (boolean rows = startsWithRows; ; rows = statement.getMoreResults()) {
      long count = rows ? -1 : statement.getLargeUpdateCount();
      if (rows) {
        add(results, link.host().detach(statement.getResultSet()));
      } else if (count == -1) {
        break;
      } else {
        results.add(Result.of(count));
        changed += count;
        diagnostics.rowCount = count;
      }
      if (!effects.opaque()) {
        break;
      }
    }
    results.conditions = Diagnostics.read(link);
    finish(results, id, changed, false);
    return results;
  }

  private void finish(Results results, long id, long changed, boolean streamed)
      throws SQLException {
    Diagnostics diagnostics = execution.diagnostics();
    diagnostics.conditions = results.conditions;
    if (access == Access.LOCK || isUpdatable() || (access == Access.WRITE && changed > 0)) {
      session.written().noteChange(link);
    }
    if (id != 0 && ids == Source.REPLY) {
      diagnostics.insertId = id;
    }
    if (id != 0 && ids != Source.UNCHANGED) {
      link.noteInsertId(ids == Source.REPLY ? id : null);
    }
    List<String> functions = new ArrayList<>(0);
    if (effects.setsInsertId() || (id != 0 && ids == Source.SERVER)) {
      functions.add(Harvest.INSERT_ID);
    }
    if (effects.opaque() && results.conditions.isEmpty()) {
      functions.add(Harvest.ROW_COUNT);
    }
    if (effects.countsRows() || streamed || (effects.opaque() && results.conditions.isEmpty())) {
      functions.add(Harvest.FOUND_ROWS);
    }
    if (effects.opaque() || effects.pins() || access == Access.COMMIT || link.isPinned()) {
      session.follow(link, access == Access.COMMIT);
    }
    Harvest.run(session, link, effects.variables(), functions, diagnostics);
  }

  /** Results that Connector/J reads, or writes back, as the caller goes through them. */
  private Results live(Statement statement, boolean owns) throws SQLException {
    session.retain(link);
    execution.diagnostics().rowCount = -1;
    execution.diagnostics().offset = Diagnostics.UNKNOWN;
    Live live = new Live(statement, owns);
    if (!options.streams()) {
      live.conditions = Diagnostics.read(link);
      finish(live, 0, 0, false);
    } else if (access != Access.READ) {
      session.written().noteChange(link);
      session.passage().countStreamedWrite(1);
    }
    return live;
  }

  private final class Live extends Results {
    private final Statement statement;
    private final boolean owns;
    private boolean started;
    private boolean closed;

    Live(Statement statement, boolean owns) {
      this.statement = statement;
      this.owns = owns;
    }

    @Override
    public Result next() throws SQLException {
      if (closed) {
        return Result.END;
      }
      boolean rows = !started || statement.getMoreResults(Statement.KEEP_CURRENT_RESULT);
      started = true;
      return rows
          ? Result.of(
              Objects.requireNonNull(statement.getResultSet()), names(execution, link.shard()))
          : Result.of(statement.getLargeUpdateCount());
    }

    @Override
    public void rowsClosed() throws SQLException {
      if (!effects.opaque()) {
        close();
      }
    }

    @Override
    public void close() throws SQLException {
      execution.executor.locked(
          () -> {
            if (closed) {
              return this;
            }
            closed = true;
            try {

              if (owns) {
                statement.close();
              }
              if (options.streams() && !session.isClosed()) {
                finish(this, 0, 0, true);
              }
              return this;
            } catch (SQLException e) {
              link.spoil(); // It may have rows left on it.
              throw session.failure(link, e, false);
            } finally {
              if (options.streams() && access != Access.READ) {
                link.noteWrite();
                session.passage().countStreamedWrite(-1);
              }
              session.release(link);
            }
          });
    }
  }
}
