package dev.averti.plan;

import dev.averti.schema.Column;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How to select a column so that its text says exactly what is stored. */
public enum Transfer {
  PLAIN("{}"),
  /** The server prints a FLOAT with six digits, and a DOUBLE(m, d) with d decimals. */
  APPROXIMATE("{} + 0e0"),
  /** Local time repeats an hour when the clocks go back. It is read back in UTC. */
  INSTANT("UNIX_TIMESTAMP({})"),
  /** MySQL keeps a DECIMAL or a date inside JSON as such, which its text cannot say. */
  DOCUMENT(
      "IF({} <=> CAST(CONCAT({}) AS JSON) AND CONCAT({}) <=> CONCAT(CAST(CONCAT({}) AS JSON)), CONCAT({}), '"
          + Transfer.INEXACT
          + "')");

  /** Selected in place of a document whose text would be read back as another. It is no JSON. */
  public static final String INEXACT = "inexact";

  private final String pattern;

  Transfer(String pattern) {
    this.pattern = pattern;
  }

  /** Writes the expression that selects a column. */
  void write(Splice.Writer writer, Consumer<Splice.Writer> column) {
    String[] around = pattern.split("\\{}", -1);
    for (int i = 0; i < around.length; i++) {
      (i == 0 ? writer : writer.with(column)).text(around[i]);
    }
  }

  public static Transfer of(@Nullable Column column) {
    return switch (column == null ? "" : column.type()) {
      case "float", "double" -> APPROXIMATE;
      case "timestamp" -> INSTANT;
      case "json" -> DOCUMENT;
      default -> PLAIN;
    };
  }

  /** The expression that selects the column. */
  public String select(String column) {
    return pattern.replace("{}", column);
  }

  /** The expression that stores what {@link #select} gave, in a session whose time zone is UTC. */
  public String restore(String literal) {
    return this == INSTANT ? "FROM_UNIXTIME(" + literal + ")" : literal;
  }
}
