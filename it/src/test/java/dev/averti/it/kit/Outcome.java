package dev.averti.it.kit;

import static java.util.stream.Collectors.joining;

import dev.averti.api.CrossShardTransactionException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Types;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** All that an application can tell about how a statement ended. */
public sealed interface Outcome {
  /** The update count, or one for each entry of a batch, and the generated keys. */
  record Counts(List<Integer> counts, List<String> keys) implements Outcome {}

  record Failure(SQLException exception) implements Outcome {
    /** What must agree. Messages need not, as they name databases and quote rewritten SQL. */
    String kind() {
      return "%s, state %s, code %d"
          .formatted(
              exception.getClass().getName(), exception.getSQLState(), exception.getErrorCode());
    }
  }

  record Rows(List<Column> columns, List<List<Cell>> rows) implements Outcome {
    /** Reads and closes a result. */
    public static Rows of(ResultSet result) throws SQLException {
      try (result) {
        List<Column> columns = new ArrayList<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          columns.add(Column.of(result.getMetaData(), i));
        }
        List<List<Cell>> rows = new ArrayList<>();
        while (result.next()) {
          List<Cell> row = new ArrayList<>();
          for (int i = 1; i <= columns.size(); i++) {
            row.add(Cell.of(result, i));
          }
          rows.add(row);
        }
        return new Rows(columns, rows);
      }
    }

    /** Each row as its values with commas between. */
    public List<String> texts() {
      return rows.stream().map(row -> row.stream().map(Cell::text).collect(joining(", "))).toList();
    }
  }

  record Column(String label, int type, String typeName, int scale, String className) {
    static Column of(ResultSetMetaData columns, int i) throws SQLException {
      return new Column(
          columns.getColumnLabel(i),
          columns.getColumnType(i),
          columns.getColumnTypeName(i),
          columns.getScale(i),
          columns.getColumnClassName(i));
    }
  }

  /** The class that getObject gives, and the value as text. */
  record Cell(String type, String text) {
    /** The last digits of a floating-point sum depend on the order of its terms. */
    private static final MathContext SURE_DIGITS = new MathContext(11);

    static Cell of(ResultSet row, int i) throws SQLException {
      Object value = valueOf(row, i);
      if (value == null) {
        return new Cell("", "NULL");
      }
      String type = value.getClass().getName();
      if (value instanceof byte[] bytes) {
        return new Cell("byte[]", "0x" + HexFormat.of().formatHex(bytes));
      }
      if (value instanceof Double number) {
        return new Cell(type, new BigDecimal(number, SURE_DIGITS).stripTrailingZeros().toString());
      }
      return new Cell(type, row.getString(i));
    }

    /** As getObject, which refuses a TIME that is negative or longer than a day. */
    static Object valueOf(ResultSet row, int i) throws SQLException {
      boolean time = row.getMetaData().getColumnType(i) == Types.TIME;
      return time ? row.getString(i) : row.getObject(i);
    }

    @Override
    public String toString() {
      return type.isEmpty() ? text : type + " '" + text + "'";
    }
  }

  /** Whether this is Averti saying that it cannot run a statement rightly. */
  default boolean isRefusal() {
    return isCrossShardRefusal()
        || (this instanceof Failure failure
            && failure.exception() instanceof SQLFeatureNotSupportedException e
            && "42000".equals(e.getSQLState())
            && e.getErrorCode() == 1235);
  }

  default boolean isCrossShardRefusal() {
    return this instanceof Failure failure
        && failure.exception() instanceof CrossShardTransactionException e
        && "25000".equals(e.getSQLState());
  }
}
