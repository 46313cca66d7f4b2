package dev.averti.exec;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.mysql.cj.result.Field;
import dev.averti.plan.Transfer;
import dev.averti.rows.Cells;
import dev.averti.rows.Rows;
import dev.averti.schema.Column;
import dev.averti.session.State;
import dev.averti.session.Variables;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes rows that one server gave into another's table, exactly as they were stored. */
final class RowLoader {
  /** Well under the smallest max_allowed_packet that servers come with. */
  private static final int CHUNK_CHARACTERS = 1 << 19;

  private static final byte[] INEXACT = Transfer.INEXACT.getBytes(US_ASCII);

  private RowLoader() {}

  /**
   * The state in which a server stores whatever a lenient one may hold, and stores it unchanged.
   */
  static State state(Execution execution, State state) throws SQLException {
    String mode =
        without(
            execution.executor.sqlMode(),
            "STRICT_.*|NO_ZERO_.*|TRADITIONAL|ONLY_FULL_GROUP_BY|ANSI|EMPTY_STRING_IS_NULL");
    return state
        .with(
            Variables.SQL_MODE, Variables.word("ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO," + mode))
        .with("@@time_zone", "'+00:00'");
  }

  /** A sql_mode less the modes that match a pattern. */
  static String without(String sqlMode, String pattern) {
    List<String> modes = new ArrayList<>(List.of(sqlMode.split(",", -1)));
    modes.removeIf(mode -> mode.matches(pattern));
    return String.join(",", modes);
  }

  /** A cell that was selected by its column's {@link Transfer}, as the SQL that stores it again. */
  static String literal(@Nullable Column column, Field field, byte @Nullable [] cell)
      throws SQLException {
    if (Cells.isFloat(field)) {
      throw Errors.refused(
          "A computed FLOAT cannot be carried between shards with all its digits. Add 0e0 to it, to make it a DOUBLE.");
    }
    if (Transfer.of(column) == Transfer.DOCUMENT) {
      requireExactDocument(cell);
    }
    String literal = Cells.literal(field, cell);
    return cell == null ? literal : Transfer.of(column).restore(literal);
  }

  static void requireExactDocument(byte @Nullable [] cell) throws SQLException {
    if (Arrays.equals(cell, INEXACT)) {
      throw Errors.refused(
          "A JSON document holds a DECIMAL, date or binary value, which cannot be carried between"
              + " shards as such. Give the shard key, or store the value as a string or a DOUBLE.");
    }
  }

  /** Sends the rows as statements of a bounded size, each of which starts with {@code insert}. */
  static void load(
      String insert,
      List<? extends @Nullable Column> columns,
      Field[] fields,
      Rows rows,
      SqlFunction<String, ?> send)
      throws SQLException {
    StringBuilder sql = new StringBuilder();
    for (byte[][] row = rows.next(); row != null; row = rows.next()) {
      sql.append(sql.isEmpty() ? insert + " VALUES (" : ",(");
      for (int i = 0; i < columns.size(); i++) {
        sql.append(i == 0 ? "" : ",").append(literal(columns.get(i), fields[i], row[i]));
      }
      if (sql.append(')').length() > CHUNK_CHARACTERS) {
        send.apply(sql.toString());
        sql.setLength(0);
      }
    }
    if (!sql.isEmpty()) {
      send.apply(sql.toString());
    }
  }
}
