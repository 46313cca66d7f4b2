package dev.averti.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.BindValue;
import com.mysql.cj.jdbc.ClientPreparedStatement;
import dev.averti.plan.Bindings;
import dev.averti.session.Diagnostics;
import dev.averti.session.Session;
import dev.averti.sql.Sql;
import dev.averti.sql.Token;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import dev.averti.support.SqlSupplier;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The literals and parameters of one run of a statement, as a server will read them. */
abstract class StatementValues implements Bindings {
  /** Past this, Connector/J prepares a statement itself. */
  private static final int MOST_SERVER_PARAMETERS = 0xFFFF;

  final Executor executor;
  final Session session;
  final Request request;

  /** The parameters, with any that the driver has added. */
  @Nullable Parameters parameters;

  private final Sql sql;
  private @Nullable Map<Integer, String> rendered;
  private volatile @Nullable Map<Object, Object> workedOut;

  StatementValues(Executor executor, Request request, Sql sql) {
    this.executor = executor;
    this.session = executor.session;
    this.request = request;
    this.parameters = request.parameters();
    this.sql = sql;
  }

  /** Two shards' threads may both do the work, which gives them the same. */
  @Override
  @SuppressWarnings("unchecked") // Each part stores one type.
  public <T> T once(Object part, SqlSupplier<T> work) throws SQLException {
    Map<Object, Object> known = workedOut;
    if (known == null) {
      workedOut = known = new ConcurrentHashMap<>();
    }
    T result = (T) known.get(part);
    if (result == null) {
      result = work.get();
      known.put(part, result);
    }
    return result;
  }

  @Override
  public Sql sql() {
    return sql;
  }

  @Override
  public @Nullable Object parameter(int index) throws SQLException {
    Object value = Objects.requireNonNull(parameters).value(index);
    if (!sql.dialect().backslashEscapes() && Parameters.needsEscapes(value)) {
      // Connector/J does not notice a SET of that mode, so its escapes may become part of the text.
      Token sent = Sql.fixed(parameterText(index), sql.dialect()).at(0);
      return isPreparedOnServer() || sent.kind() != Token.Kind.STRING ? value : sent.value();
    } else if (value != Parameters.ASK) {
      return value;
    }
    Sql literal = Sql.fixed(parameterText(index), sql.dialect());
    boolean negative = literal.at(0).is("-");
    Token token = literal.at(literal.size() - 1);
    if (literal.size() != (negative ? 2 : 1) || token.kind() == Token.Kind.WORD) {
      return literal.size() == 1 && token.is("NULL") ? null : UNKNOWN;
    }
    Object read = token.value();
    if (!negative) {
      return read;
    }
    return read instanceof Double number
        ? (Object) (-number)
        : new BigDecimal(read.toString()).negate();
  }

  /**
   * Connector/J's time zones, fractions and target types all bear on what it sends, so it is asked.
   */
  @Override
  public String parameterText(int index) throws SQLException {
    if (rendered == null) {
      rendered = new HashMap<>();
    }
    String text = rendered.get(index);
    if (text == null) {
      text =
          asBound(
              index, bound -> bound.isNull() ? "NULL" : new String(bound.getByteValue(), UTF_8));
      rendered.put(index, text);
    }
    return text;
  }

  /** Binds a parameter on one of Connector/J's statements, and reads what that has made of it. */
  <T> T asBound(int index, SqlFunction<BindValue, T> reader) throws SQLException {
    return executor.lend(
        false,
        link -> {
          try (PreparedStatement statement = link.connection().clientPrepareStatement("SELECT ?")) {
            Objects.requireNonNull(parameters).setter(index).set(statement, 1);
            return reader.apply(
                ((ClientPreparedStatement) statement).getQueryBindings().getBindValues()[0]);
          }
        });
  }

  @Override
  public boolean isPreparedOnServer() {
    Parameters given = request.parameters();
    return given != null
        && given.count() <= MOST_SERVER_PARAMETERS
        && (executor.isOn("useServerPrepStmts", false) || executor.isOn("useCursorFetch", false));
  }

  @Override
  public boolean speaksUnicode() {
    String set = session.state().variables().get("@@character_set_client");
    String connection = session.state().variables().get("@@character_set_connection");
    return (set == null || set.contains("utf8"))
        && (connection == null || connection.contains("utf8"))
        && session.url().speaksUnicode();
  }

  @Override
  public long diagnostic(Diagnostic which) throws SQLException {
    Diagnostics last = diagnostics();
    return switch (which) {
      case ROW_COUNT -> last.rowCount;
      case FOUND_ROWS -> foundRows(last);
      case WARNING_COUNT -> last.conditions.size();
      case ERROR_COUNT -> last.conditions.stream().filter(c -> c.level().equals("Error")).count();
    };
  }

  /** A page with no rows does not show how many were skipped. */
  private static long foundRows(Diagnostics last) throws SQLException {
    if (last.offset == Diagnostics.UNKNOWN || (last.offset > 0 && last.foundRows == 0)) {
      throw Errors.refused(
          "FOUND_ROWS() is not known after a query whose OFFSET left no rows or was not bound as an integer, or whose result is updatable or read through a cursor. Give the query SQL_CALC_FOUND_ROWS, or use COUNT(*).");
    }
    return last.offset + last.foundRows;
  }

  Diagnostics diagnostics() {
    return executor.diagnostics;
  }
}
