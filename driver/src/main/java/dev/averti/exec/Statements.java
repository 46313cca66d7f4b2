package dev.averti.exec;

import com.mysql.cj.jdbc.StatementImpl;
import dev.averti.plan.Effects;
import dev.averti.plan.Template.Text;
import dev.averti.session.Diagnostics;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Link;
import dev.averti.session.Shelf;
import dev.averti.sql.Dialect;
import dev.averti.sql.Shield;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes and runs Connector/J's statements for an execution, on connections that are ready. */
record Statements(Execution execution) {
  /** What one shard's write came to. */
  record Update(long count, long id, List<Condition> conditions) {}

  /** A statement for SQL of the driver's making, whose rows come as text. It is ready to run. */
  Statement statement(Link link, Text text) throws SQLException {
    Statement statement = bound(link, text);
    if (statement == null) {
      statement = link.connection().createStatement();
      statement.setEscapeProcessing(hasEscapes(text));
    }
    return statement;
  }

  boolean hasEscapes(Text text) {
    return execution.request.options().escapes && text.sql().indexOf('{') >= 0;
  }

  /** The same for SQL with parameters; null if it has none. */
  @Nullable PreparedStatement bound(Link link, Text text) throws SQLException {
    Parameters all = execution.parameters;
    Parameters used = all == null ? null : all.select(text.parameters());
    return used == null || used.count() == 0 ? null : prepared(link, text, used, false);
  }

  /** As {@link #statement}, but prepared as the caller's own would be: by the server if it can. */
  PreparedStatement preparedOnServer(Link link, Text text) throws SQLException {
    Parameters used = Objects.requireNonNull(execution.parameters).select(text.parameters());
    return prepared(link, text, used, true);
  }

  private PreparedStatement prepared(Link link, Text text, Parameters used, boolean onServer)
      throws SQLException {
    Dialect dialect = execution.sql().dialect();
    if (!dialect.backslashEscapes()) {
      used.requireUnaltered(link.connection());
    }
    String sql = Shield.of(text.sql(), dialect, true);
    PreparedStatement statement =
        onServer
            ? link.connection().prepareStatement(sql)
            : link.connection().clientPrepareStatement(sql);
    try {
      if (onServer) {
        // In Connector/J's cache it would outlast the state in which it was prepared.
        statement.setPoolable(false);
      }
      used.bind(statement);
      return statement;
    } catch (SQLException | RuntimeException e) {
      statement.close();
      throw e;
    }
  }

  /** The SQL for a statement that has no parameters. */
  String unbound(Text text) throws SQLException {
    return hasEscapes(text) ? text.shielded(execution.sql().dialect(), false).sql() : text.sql();
  }

  boolean execute(Statement statement, Text text) throws SQLException {
    return statement instanceof PreparedStatement prepared
        ? prepared.execute()
        : statement.execute(unbound(text));
  }

  /** Runs a write on a connection that is ready. */
  Update update(Link link, Text text) throws SQLException {
    try (Statement statement = statement(link, text)) {
      return update(link, statement, text);
    }
  }

  /** The same for SQL that comes again whenever the caller's own statement does. */
  Update updateAgain(Link link, Text text) throws SQLException {
    Text shielded =
        execution.parameters == null ? null : text.shielded(execution.sql().dialect(), true);
    if (shielded == null || !mayShelve(link, shielded)) {
      return update(link, text);
    }
    PreparedStatement statement = shelved(link, shielded);
    try {
      return update(link, statement, shielded);
    } finally {
      Shelf.tidy(statement);
    }
  }

  private Update update(Link link, Statement statement, Text text) throws SQLException {
    execute(statement, text);
    long id = ((StatementImpl) statement).getLastInsertID();
    if (id != 0) {
      link.noteInsertId(null);
    }
    return new Update(statement.getLargeUpdateCount(), id, Diagnostics.read(link));
  }

  /** Whether a statement that stays open on the connection can run it. */
  boolean mayShelve(Link link, Text text) {
    Effects effects = execution.effects();
    return !effects.opaque()
        && !effects.pins()
        && effects.variables().isEmpty()
        && !link.isPinned()
        && (execution.parameters == null || link.shelf().takes(text.sql()));
  }

  /** Such a statement, with the execution's parameters bound. */
  PreparedStatement shelved(Link link, Text text) throws SQLException {
    PreparedStatement statement = link.shelf().prepared(text.sql());
    Objects.requireNonNull(execution.parameters).bind(statement, text.parameters());
    return statement;
  }

  /** Runs a query on a connection that is ready, and reads its rows whole. */
  ResultSet query(Link link, Text text) throws SQLException {
    try (Statement statement = statement(link, text)) {
      execute(statement, text);
      return link.host().detach(statement.getResultSet());
    }
  }
}
