package dev.averti.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.CharsetMapping;
import com.mysql.cj.MysqlType;
import com.mysql.cj.NativeSession;
import com.mysql.cj.QueryBindings;
import com.mysql.cj.ServerPreparedQuery;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.exceptions.ExceptionInterceptor;
import com.mysql.cj.jdbc.ConnectionImpl;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.JdbcPropertySet;
import com.mysql.cj.jdbc.ServerPreparedStatement;
import com.mysql.cj.jdbc.result.ResultSetFactory;
import com.mysql.cj.jdbc.result.ResultSetImpl;
import com.mysql.cj.jdbc.result.ResultSetInternalMethods;
import com.mysql.cj.protocol.ResultsetRows;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.result.AbstractResultsetRows;
import com.mysql.cj.protocol.a.result.ByteArrayRow;
import com.mysql.cj.protocol.a.result.ResultsetRowsStatic;
import com.mysql.cj.result.DefaultColumnDefinition;
import com.mysql.cj.result.Field;
import com.mysql.cj.result.Row;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes Connector/J result sets that do not depend on a live connection.
 *
 * <p>Connector/J's own take their connection's lock for every call, and close with it, so that
 * connection could not go back to its pool while the caller reads. These have the same class, and
 * so every getter and conversion, but know of the connection only its settings.
 */
public final class Host {
  private final Settings settings;
  private final ResultSetFactory detached;

  public Host(JdbcConnection connection) throws SQLException {
    settings = new Settings(connection);
    detached =
        new ResultSetFactory(settings, null) {
          @Override
          public int getFetchSize() {
            return 0;
          }
        };
  }

  /** Runs the prepared query, or else the SQL, without the result set that a statement makes. */
  public ResultSetImpl query(
      JdbcConnection connection, @Nullable PreparedStatement statement, String sql)
      throws SQLException {
    if (statement instanceof ServerPreparedStatement onServer) {
      return query(onServer);
    }
    Exchange reply = new Exchange(connection, statement, sql, new byte[0]);
    return buffered(reply.fields(), reply.toList(), ResultSet.TYPE_FORWARD_ONLY);
  }

  private ResultSetImpl query(ServerPreparedStatement statement) throws SQLException {
    ServerPreparedQuery query = (ServerPreparedQuery) statement.getQuery();
    QueryBindings bindings = query.getQueryBindings();
    bindings.setNumberOfExecutions(bindings.getNumberOfExecutions() + 1);
    NativePacketPayload reply = null;
    try {
      reply = query.sendExecutePacket(query.prepareExecutePacket(), "");
      return query.readExecuteResult(reply, -1, false, null, detached, "");
    } catch (CJException e) {
      throw Exchange.failure(settings.getSession(), e, e.getCause() instanceof Error);
    } catch (RuntimeException e) {
      if (reply != null) {
        throw Exchange.failure(settings.getSession(), e, true);
      }
      // As Connector/J reports a value that it cannot convert.
      throw new SQLException(e.toString(), "S1000", e);
    }
  }

  /** The same rows as a result set that Connector/J has read whole. */
  public ResultSetImpl detach(ResultSet result) throws SQLException {
    return over(((ResultSetInternalMethods) result).getRows(), result.getType());
  }

  /** Another result set over the rows of one that was read whole, with a position of its own. */
  public ResultSet copy(ResultSet result) throws SQLException {
    ResultsetRows rows = ((ResultSetInternalMethods) result).getRows();
    List<Row> all = IntStream.range(0, rows.size()).mapToObj(rows::get).toList();
    return over(new ResultsetRowsStatic(all, rows.getMetadata()), result.getType());
  }

  /** A result set of these rows' first cells, one for each field. */
  public ResultSetImpl buffered(Field[] fields, List<byte[][]> rows, int type) throws SQLException {
    // Each is wrapped only while it is read, so that the collector has less to keep.
    List<Row> converted =
        new AbstractList<>() {
          @Override
          public Row get(int index) {
            return row(rows.get(index));
          }

          @Override
          public int size() {
            return rows.size();
          }
        };
    return over(new ResultsetRowsStatic(converted, new DefaultColumnDefinition(fields)), type);
  }

  /** A result set that takes each row from the source when it is asked for. */
  public ResultSet streaming(Field[] fields, Rows source) throws SQLException {
    Streamed rows = new Streamed(source);
    rows.setMetadata(new DefaultColumnDefinition(fields));
    return over(rows, ResultSet.TYPE_FORWARD_ONLY);
  }

  /** A result set of values that the driver has made itself. */
  public ResultSet of(List<Field> fields, List<? extends List<?>> rows) throws SQLException {
    List<byte[][]> cells = new ArrayList<>();
    for (List<?> row : rows) {
      cells.add(
          row.stream()
              .map(v -> v == null ? null : v.toString().getBytes(UTF_8))
              .toArray(byte[][]::new));
    }
    return buffered(fields.toArray(Field[]::new), cells, ResultSet.TYPE_SCROLL_INSENSITIVE);
  }

  /** Generated keys, as Connector/J gives them. */
  public ResultSet keys(List<String> ids) throws SQLException {
    List<byte[][]> rows = new ArrayList<>(ids.size());
    ids.forEach(id -> rows.add(new byte[][] {id.getBytes(UTF_8)}));
    Field[] fields = {field("GENERATED_KEY", MysqlType.BIGINT_UNSIGNED, 20)};
    return buffered(fields, rows, ResultSet.TYPE_SCROLL_INSENSITIVE);
  }

  public static Field field(String label, MysqlType type, int length) {
    return new Field(
        "", label, CharsetMapping.MYSQL_COLLATION_INDEX_utf8mb4_general_ci, "UTF-8", type, length);
  }

  public static Field[] first(int count, Field[] fields) {
    return Arrays.copyOf(fields, count);
  }

  private Row row(byte[][] cells) {
    return new ByteArrayRow(cells, settings.interceptor);
  }

  private ResultSetImpl over(ResultsetRows rows, int type) throws SQLException {
    ResultSetImpl result = new ResultSetImpl(rows, settings, null);
    result.setResultSetType(type);
    result.setResultSetConcurrency(ResultSet.CONCUR_READ_ONLY);
    return result;
  }

  private final class Streamed extends AbstractResultsetRows {
    private final Rows source;
    private boolean ended;

    Streamed(Rows source) {
      this.source = source;
    }

    @Override
    public @Nullable Row next() {
      try {
        byte[][] cells = ended ? null : source.next();
        ended = cells == null;
        currentPositionInFetchedRows += ended ? 0 : 1;
        wasEmpty = currentPositionInFetchedRows < 0;
        return cells == null ? null : row(cells).setMetadata(metadata);
      } catch (SQLException e) {
        // The result set throws the cause.
        throw new CJException(e.getMessage(), e);
      }
    }

    @Override
    public boolean hasNext() {
      return !ended;
    }

    @Override
    public boolean isAfterLast() {
      return ended;
    }

    @Override
    public boolean isBeforeFirst() {
      return currentPositionInFetchedRows < 0;
    }

    @Override
    public boolean isFirst() {
      return currentPositionInFetchedRows == 0;
    }

    @Override
    public int getPosition() {
      return currentPositionInFetchedRows;
    }
  }

  /** As much of a connection as a result set asks for, with a lock of its own. */
  @SuppressWarnings("serial") // It is never serialised.
  private static final class Settings extends ConnectionImpl {
    private final NativeSession nativeSession;
    private final JdbcPropertySet properties;
    private final ExceptionInterceptor interceptor;
    private final String name;
    private final boolean lowerCase;

    Settings(JdbcConnection connection) throws SQLException {
      nativeSession = (NativeSession) connection.getSession();
      properties = connection.getPropertySet();
      interceptor = connection.getExceptionInterceptor();
      name = connection.getDatabase();
      lowerCase = connection.lowerCaseTableNames();
    }

    @Override
    public NativeSession getSession() {
      return nativeSession;
    }

    @Override
    public JdbcPropertySet getPropertySet() {
      return properties;
    }

    @Override
    public ExceptionInterceptor getExceptionInterceptor() {
      return interceptor;
    }

    @Override
    public String getDatabase() {
      return name;
    }

    @Override
    public boolean lowerCaseTableNames() {
      return lowerCase;
    }
  }
}
