package dev.averti.it.jdbc;

import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.sql.BatchUpdateException;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.SQLXML;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/** All that a program sees of one connection, errors included, as lines to compare. */
final class Transcript {
  interface Action {
    void run() throws Exception;
  }

  final Connection connection;
  final List<String> lines = new ArrayList<>();

  Transcript(Connection connection) {
    this.connection = connection;
  }

  void see(String what, Callable<?> value) {
    String seen;
    try {
      seen = describe(value.call());
    } catch (InvocationTargetException e) {
      seen = failure(e.getCause());
    } catch (Exception e) {
      seen = failure(e);
    }
    lines.add(what + " -> " + seen);
  }

  void run(String what, Action action) {
    see(
        what,
        () -> {
          action.run();
          return "done";
        });
  }

  /** Runs each statement, and notes all its results and warnings. */
  void sql(String... statements) {
    for (String sql : statements) {
      see(
          sql,
          () -> {
            try (Statement statement = connection.createStatement()) {
              return results(statement, statement.execute(sql))
                  + " "
                  + describe(statement.getWarnings());
            }
          });
    }
  }

  static String results(Statement statement, boolean startsWithRows)
      throws SQLException, IOException {
    List<String> results = new ArrayList<>();
    for (boolean rows = startsWithRows;
        rows || statement.getUpdateCount() != -1;
        rows = statement.getMoreResults()) {
      results.add(describe(rows ? statement.getResultSet() : statement.getUpdateCount()));
    }
    return results.toString();
  }

  private static String failure(Throwable thrown) {
    if (!(thrown instanceof SQLException e)) {
      return thrown.getClass().getName();
    }
    String counts =
        e instanceof BatchUpdateException batch ? Arrays.toString(batch.getUpdateCounts()) : "";
    return e.getClass().getName() + " " + e.getSQLState() + " " + e.getErrorCode() + counts;
  }

  private static String describe(Object value) throws SQLException, IOException {
    if (value instanceof ResultSet rows) {
      List<String> lines = new ArrayList<>(List.of(describe(rows.getMetaData())));
      while (rows.next()) {
        List<String> cells = new ArrayList<>();
        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
          cells.add(describe(rows.getObject(i)));
        }
        lines.add(cells.toString());
      }
      return lines.toString();
    } else if (value instanceof ResultSetMetaData columns) {
      List<String> described = new ArrayList<>();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        described.add(columns.getColumnLabel(i) + " " + columns.getColumnTypeName(i));
      }
      return described.toString();
    } else if (value instanceof SQLWarning warning) {
      return warning.getErrorCode()
          + " "
          + warning.getSQLState()
          + " "
          + warning.getMessage()
          + " "
          + describe(warning.getNextWarning());
    } else if (value instanceof Reader reader) {
      StringWriter text = new StringWriter();
      reader.transferTo(text);
      return "reader " + text;
    } else if (value instanceof InputStream stream) {
      return "stream " + describe(stream.readAllBytes());
    } else if (value instanceof Blob blob) {
      return "blob " + describe(blob.getBinaryStream());
    } else if (value instanceof Clob clob) {
      return "clob " + describe(clob.getCharacterStream());
    }
    return value instanceof SQLXML ? "xml" : Arrays.deepToString(new Object[] {value});
  }
}
