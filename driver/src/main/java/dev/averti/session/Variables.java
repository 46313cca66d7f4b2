package dev.averti.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.mysql.cj.result.Field;
import dev.averti.rows.Cells;
import dev.averti.rows.ServerRows;
import dev.averti.support.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Reads a connection's variables as literals that set the same values on another. */
public final class Variables {
  public static final String SQL_MODE = "@@sql_mode";

  private Variables() {}

  /** The literal for a server's keyword, or list of them. */
  public static String word(String word) {
    return "'" + word + "'";
  }

  /** The keyword in such a literal. */
  public static String unquote(String literal) {
    return literal.replace("'", "");
  }

  /** Reads variables, and the values of some numeric expressions, in one round trip. */
  static Map<String, String> read(Connection connection, List<String> names, List<String> numbers)
      throws SQLException {
    List<String> columns = new ArrayList<>(numbers);
    for (String name : names) {
      columns.addAll(
          name.startsWith("@@")
              ? List.of(name)
              : List.of(
                  name, "HEX(" + name + ")", "CHARSET(" + name + ")", "COLLATION(" + name + ")"));
    }
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      ServerRows rows =
          new ServerRows(
              statement.executeQuery("SELECT " + String.join(", ", columns) + " LIMIT 1"));
      byte[][] row = Objects.requireNonNull(rows.next());
      Map<String, String> literals = new HashMap<>();
      int at = 0;
      for (String number : numbers) {
        literals.put(number, text(row[at++]));
      }
      for (String name : names) {
        boolean user = !name.startsWith("@@");
        literals.put(
            name,
            user ? userValue(rows.fields()[at], row, at) : serverValue(rows.fields()[at], row[at]));
        at += user ? 4 : 1;
      }
      return literals;
    }
  }

  private static String serverValue(Field field, byte[] cell) {
    return cell != null && !Cells.isNumber(field) && text(cell).matches("[\\w,=+:./ -]*")
        ? word(text(cell))
        : Cells.literal(field, cell);
  }

  private static String userValue(Field field, byte[][] row, int at) {
    if (row[at] == null || Cells.isNumber(field)) {
      String literal = Cells.literal(field, row[at]);
      // Digits alone would make a signed integer.
      return switch (field.getMysqlType()) {
        case BIGINT_UNSIGNED -> "CAST(" + literal + " AS UNSIGNED)";
        case DECIMAL -> literal.contains(".") ? literal : "CAST(" + literal + " AS DECIMAL(65, 0))";
        default -> literal;
      };
    }
    return "_"
        + text(row[at + 2])
        + " x'"
        + text(row[at + 1])
        + "' COLLATE "
        + Names.quote(text(row[at + 3]));
  }

  private static String text(byte[] cell) {
    return new String(cell, US_ASCII);
  }
}
