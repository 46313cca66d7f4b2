package dev.averti.schema;

import org.jspecify.annotations.Nullable;

/**
 * A column as its server describes it.
 *
 * @param type the bare type in lower case, such as {@code bigint} or {@code varchar}
 * @param size the most characters or bytes of a string, or a time's fractional digits
 * @param collation null unless the column holds text; ENUM and SET columns do
 * @param constantDefault the default's text if that is a constant other than NULL
 * @param computedDefault whether the default is an expression, such as CURRENT_TIMESTAMP, or a
 *     constant that the server does not describe exactly, such as a binary one
 * @param updatesItself whether it has ON UPDATE CURRENT_TIMESTAMP
 * @param declaration null unless {@code CREATE TABLE ... SELECT} would not copy it rightly
 */
public record Column(
    String name,
    String type,
    long size,
    boolean unsigned,
    @Nullable String collation,
    boolean nullable,
    @Nullable String constantDefault,
    boolean computedDefault,
    boolean autoIncrement,
    boolean generated,
    boolean visible,
    boolean updatesItself,
    @Nullable Declaration declaration) {

  /**
   * How to declare a copy of a column. MySQL would keep a default that names other columns, and
   * MariaDB would drop the check by which it knows JSON from text.
   *
   * @param type with its collation
   */
  public record Declaration(String type, boolean checksJson) {}

  /** Whether it has a NO PAD collation. */
  public boolean countsTrailingSpaces() {
    return collation != null && collation.matches(".*(_0900_|nopad).*");
  }

  public boolean isInteger() {
    return switch (type) {
      case "tinyint", "smallint", "mediumint", "int", "bigint" -> true;
      default -> false;
    };
  }
}
