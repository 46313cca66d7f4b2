package dev.averti.it.jdbc;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A statement that a server has prepared carries nothing over to the next caller of its text. */
class ReusedStatementsTest {
  private static final String ON_SERVER = "&useServerPrepStmts=true";
  private static final String CACHED = "&cachePrepStmts=true";

  private interface SetUp {
    void on(PreparedStatement statement) throws SQLException;
  }

  /** The last column of each row, and then any warning. */
  private static List<String> query(Connection connection, String sql, SetUp setUp)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      setUp.on(statement);
      ResultSet rows = statement.executeQuery();
      List<String> seen = new ArrayList<>();
      while (rows.next()) {
        seen.add(rows.getString(rows.getMetaData().getColumnCount()));
      }
      SQLWarning warning = statement.getWarnings();
      if (warning != null) {
        seen.add("warning " + warning.getErrorCode());
      }
      return seen;
    }
  }

  private static Connection open(String parameters) throws Exception {
    Sides sides = OnBothMaps.Maps.four();
    sides.reset();
    return sides.sharded(parameters + "&maxPoolSize=1");
  }

  @Test
  void aFetchSizeEndsWithItsStatement() throws Exception {
    try (Connection connection = open("&useCursorFetch=true" + CACHED)) {
      for (int size : List.of(500, 0)) {
        assertThat(
                query(connection, "SELECT name FROM items WHERE id = 2", s -> s.setFetchSize(size)))
            .containsExactly("item 2");
      }
    }
  }

  @Test
  void aStreamLeavesAQueryItsWarnings() throws Exception {
    try (Connection connection = open(ON_SERVER + CACHED)) {
      String sql = "SELECT CAST(CONCAT(?) AS SIGNED) FROM items WHERE id = 2";
      assertThat(query(connection, sql, s -> s.setCharacterStream(1, new StringReader("1x"))))
          .containsExactly("1", "warning 1292");
    }
  }

  @Test
  void aNewModeHasTheTextReadAgain() throws Exception {
    try (Connection connection = open(ON_SERVER + CACHED)) {
      String sql = "SELECT id || stock FROM items WHERE id = 2";
      assertThat(query(connection, sql, s -> {})).startsWith("1");
      connection.createStatement().execute("SET sql_mode = 'PIPES_AS_CONCAT'");
      assertThat(query(connection, sql, s -> {})).containsExactly("220");
    }
  }

  @Test
  void aParameterMayChangeItsType() throws Exception {
    try (Connection connection = open(ON_SERVER)) {
      String sql = "SELECT CONCAT(?) FROM items WHERE id = 2";
      byte[] twelve = "12".getBytes(US_ASCII);
      assertThat(query(connection, sql, s -> s.setInt(1, 5))).containsExactly("5");
      assertThat(
              query(connection, sql, s -> s.setBinaryStream(1, new ByteArrayInputStream(twelve))))
          .containsExactly("12");
    }
  }

  @Test
  void aColumnMayChangeItsType() throws Exception {
    try (Connection connection = open(ON_SERVER)) {
      String sql = "SELECT * FROM items WHERE id = 2";
      assertThat(query(connection, sql, s -> {})).containsExactly("20");
      connection.createStatement().execute("ALTER TABLE items MODIFY stock INT UNSIGNED");
      try {
        connection.createStatement().execute("UPDATE items SET stock = 4000000000 WHERE id = 2");
        assertThat(query(connection, sql, s -> {})).containsExactly("4000000000");
      } finally {
        connection.createStatement().execute("DELETE FROM items WHERE id = 2");
        connection
            .createStatement()
            .execute("ALTER TABLE items MODIFY stock INT NOT NULL DEFAULT 0");
      }
    }
  }
}
