package dev.averti.plan;

import dev.averti.schema.Column;
import org.jspecify.annotations.Nullable;

/** How to select a column so that its text says exactly what is stored. */
public enum Transfer {
  PLAIN("", ""),
  /** The server prints a FLOAT with six digits, and a DOUBLE(m, d) with d decimals. */
  APPROXIMATE("", " + 0e0"),
  /** Local time repeats an hour when the clocks go back. It is read back in UTC. */
  INSTANT("UNIX_TIMESTAMP(", ")");

  final String before;
  final String after;

  Transfer(String before, String after) {
    this.before = before;
    this.after = after;
  }

  public static Transfer of(@Nullable Column column) {
    return switch (column == null ? "" : column.type()) {
      case "float", "double" -> APPROXIMATE;
      case "timestamp" -> INSTANT;
      default -> PLAIN;
    };
  }

  /** The expression that selects the column. */
  public String select(String column) {
    return before + column + after;
  }

  /** The expression that stores what {@link #select} gave, in a session whose time zone is UTC. */
  public String restore(String literal) {
    return this == INSTANT ? "FROM_UNIXTIME(" + literal + ")" : literal;
  }
}
