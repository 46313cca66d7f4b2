package dev.averti.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.mysql.cj.result.Field;
import dev.averti.plan.Gather;
import dev.averti.plan.Gather.Part;
import dev.averti.plan.Transfer;
import dev.averti.rows.Cells;
import dev.averti.rows.Rows;
import dev.averti.schema.Column;
import dev.averti.support.Errors;
import dev.averti.support.Literals;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Rows as a derived table that needs nothing of the server it runs on. A write cannot use a
 * temporary table instead, since an XA branch may not.
 */
final class InlineTable {
  /** Well under the max_allowed_packet that servers come with, even when doubled as hexadecimal. */
  private static final int MOST_CHARACTERS = 4 << 20;

  private InlineTable() {}

  static String of(Gather write, Part part, Field[] fields, Rows rows, RepeatedHours hours)
      throws SQLException {
    List<String> selected = new ArrayList<>();
    List<String> declared = new ArrayList<>();
    List<String> decoded = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    for (int i = 0; i < fields.length; i++) {
      Column column = part.columns().get(i).column();
      String type = type(column, fields[i], part);
      declared.add("c" + i + " " + type + " PATH '$[" + i + "]'");
      String value = value("c" + i, column, fields[i]);
      String stored = storedType(column);
      if (stored != null) {
        texts.add("t" + i + " " + stored + " PATH '$[" + decoded.size() + "]'");
        decoded.add(value);
        value = "t" + i;
      }
      value = mustBeMarked(write, column) ? marked(value) : value;
      selected.add(value + " AS " + Names.quote(part.columns().get(i).name()));
    }
    StringBuilder json = new StringBuilder("[");
    for (byte[][] row = rows.next(); row != null; row = rows.next()) {
      json.append(json.length() == 1 ? "[" : ",[");
      for (int i = 0; i < fields.length; i++) {
        Column column = part.columns().get(i).column();
        Transfer transfer = Transfer.of(column);
        if (transfer == Transfer.INSTANT && row[i] != null) {
          hours.addInstant(row[i]);
        } else if (transfer == Transfer.DOCUMENT) {
          RowLoader.requireExactDocument(row[i]);
        } else if (row[i] != null && mustBeMarked(write, column)) {
          refuseOuterSpace(part, i, row[i]);
        }
        json.append(i == 0 ? "" : ",")
            .append(row[i] == null ? "null" : '"' + text(fields[i], row[i]) + '"');
      }
      if (json.append(']').length() > MOST_CHARACTERS) {
        throw Errors.refused(
            "The write needs more than 4 MB of "
                + part.table()
                + " from other shards. Filter that table more, or join it on the shard key.");
      }
    }
    // The LIMIT has the server store the rows once, and index them, rather than parse for each use.
    return "(SELECT "
        + String.join(", ", selected)
        + " FROM JSON_TABLE("
        + Literals.text(json.append(']').toString())
        + ", '$[*]' COLUMNS ("
        + String.join(", ", declared)
        + ")) _averti_rows"
        + (texts.isEmpty()
            ? ""
            : ", JSON_TABLE(JSON_ARRAY(%s), '$' COLUMNS (%s)) _averti_texts"
                .formatted(String.join(", ", decoded), String.join(", ", texts)))
        + " LIMIT "
        + Long.MAX_VALUE
        + ") "
        + Names.quote(part.alias());
  }

  /** MariaDB knows a document from text by its column's CHECK, or by the function that gave it. */
  private static boolean mustBeMarked(Gather write, @Nullable Column column) {
    Column.Declaration declared = column == null ? null : column.declaration();
    return write.nestsDocuments() && declared != null && declared.checksJson();
  }

  /** JSON_QUERY keeps the spacing inside an object or array, and gives NULL for anything else. */
  private static String marked(String text) {
    return "COALESCE(JSON_QUERY(%1$s, '$'), JSON_EXTRACT(%1$s, '$'))".formatted(text);
  }

  private static void refuseOuterSpace(Part part, int column, byte[] document) throws SQLException {
    String text = new String(document, ISO_8859_1);
    if (!text.equals(text.trim())) {
      throw Errors.refused(
          "A write that builds a document cannot read %s.%s from other shards, as a value there starts or ends with white space. Read it first, and bind its value."
              .formatted(part.table(), part.columns().get(column).name()));
    }
  }

  private static boolean isHex(Field field) {
    return !Cells.isNumber(field) && !Cells.isTemporal(field);
  }

  /** Strings go as the hexadecimal of their bytes, which no character set or escape can alter. */
  private static String text(Field field, byte[] cell) {
    return isHex(field) ? HexFormat.of().formatHex(cell) : new String(cell, US_ASCII);
  }

  private static String type(@Nullable Column column, Field field, Part part) throws SQLException {
    if (column == null || column.isInteger()) {
      return column != null && column.unsigned() ? "BIGINT UNSIGNED" : "BIGINT";
    }
    return switch (column.type()) {
      case "decimal", "timestamp" -> "DECIMAL(65, " + field.getDecimals() + ")";
      case "float", "double" -> "DOUBLE";
      case "date", "year" -> column.type();
      case "datetime", "time" -> column.type() + "(" + column.size() + ")";
      case "char", "varchar", "binary", "varbinary", "enum", "set" ->
          column.size() <= 1000
              ? "VARCHAR(" + (column.size() * 8 + 8) + ") CHARACTER SET ascii"
              : "LONGTEXT";
      case "tinytext",
          "text",
          "mediumtext",
          "longtext",
          "tinyblob",
          "blob",
          "mediumblob",
          "longblob",
          "json" ->
          "LONGTEXT";
      default ->
          throw Errors.refused(
              "A write cannot read the "
                  + column.type()
                  + " column "
                  + part.table()
                  + "."
                  + column.name()
                  + " from other shards. Read it first, and bind its value.");
    };
  }

  private static String value(String name, @Nullable Column column, Field field) {
    if (column == null || !isHex(field)) {
      return Transfer.of(column).restore(name);
    }
    if (column.type().equals("json")) {
      return "CAST(CONVERT(UNHEX(" + name + ") USING utf8mb4) AS JSON)";
    }
    return column.collation() == null
        ? "UNHEX(" + name + ")"
        : "CONVERT(CONVERT(UNHEX(" + name + ") USING " + Cells.charset(field) + ") USING utf8mb4)";
  }

  /**
   * The type of a value that must become a column again, as no expression is quite like one: a
   * COLLATE clause outranks other columns' collations, and FROM_UNIXTIME gives a DATETIME.
   */
  private static @Nullable String storedType(@Nullable Column column) {
    if (column != null && column.type().equals("timestamp")) {
      return "TIMESTAMP(" + column.size() + ")";
    } else if (column == null || column.collation() == null) {
      return null;
    }
    return (column.size() <= 1000 ? "VARCHAR(" + column.size() + ")" : "LONGTEXT")
        + " CHARACTER SET "
        + Names.quote(column.collation().split("_", -1)[0])
        + " COLLATE "
        + Names.quote(column.collation());
  }
}
