package dev.averti.catalog;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the catalog's own small statements. */
final class Rows {
  /** Reads the row that a result is on. */
  interface Reader<T> {
    T read(ResultSet row) throws SQLException;
  }

  private Rows() {}

  static <T> List<T> list(Connection connection, String sql, Reader<T> reader, String... values)
      throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(sql)) {
      // The application's URL may set maxRows.
      query.setMaxRows(0);
      bind(query, values);
      try (ResultSet rows = query.executeQuery()) {
        List<T> read = new ArrayList<>();
        while (rows.next()) {
          read.add(reader.read(rows));
        }
        return List.copyOf(read);
      }
    }
  }

  /** The first column, with NULL as empty text. */
  static List<String> texts(Connection connection, String sql, String... values)
      throws SQLException {
    return list(connection, sql, row -> orEmpty(row.getString(1)), values);
  }

  /** Rows not yet committed count, since DDL is judged before the caller's transaction ends. */
  static boolean exist(Connection connection, String table, String condition) throws SQLException {
    execute(connection, "SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
    return !texts(connection, "SELECT 1 FROM " + table + " WHERE " + condition + " LIMIT 1")
        .isEmpty();
  }

  /** Sends the text exactly as it is. */
  static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute(sql);
    }
  }

  static int update(Connection connection, String sql, String... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, values);
      return statement.executeUpdate();
    }
  }

  private static void bind(PreparedStatement statement, String... values) throws SQLException {
    for (int i = 0; i < values.length; i++) {
      statement.setString(i + 1, values[i]);
    }
  }

  static String orEmpty(@Nullable String text) {
    return text == null ? "" : text;
  }

  static boolean isMissingTable(SQLException e) {
    return e.getErrorCode() == 1146 || e.getErrorCode() == 1049;
  }

  static boolean isDenied(SQLException e) {
    return e.getErrorCode() == 1044 || e.getErrorCode() == 1142;
  }
}
