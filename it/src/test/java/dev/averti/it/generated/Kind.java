package dev.averti.it.generated;

import java.util.List;

/** A type of value, and the few literals that rows and conditions share, so that they match. */
enum Kind {
  INT("INT", "%s", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "0", "-7"),
  DECIMAL("DECIMAL(9,2)", "%s", "0.00", "1.00", "2.50", "-3.25", "0.01", "99.99", "7.00"),
  /** Binary fractions, whose sums do not depend on their order. */
  DOUBLE("DOUBLE", "%s", "0e0", "1e0", "0.5e0", "-2.25e0", "1024.125e0", "7e0"),
  /** Two of these differ only in digits that a FLOAT's text does not show. */
  FLOAT("FLOAT", "CAST(%s AS FLOAT)", "0.1e0", "1e0", "-2.5e0", "1234.567e0", "1234.568e0"),
  /** In the server's default collation. */
  TEXT("VARCHAR(8)", "%s"),
  PADDED(
      "VARCHAR(8) COLLATE utf8mb4_unicode_ci",
      "CONVERT(%s USING utf8mb4) COLLATE utf8mb4_unicode_ci"),
  CASED("VARCHAR(8) COLLATE utf8mb4_bin", "CONVERT(%s USING utf8mb4) COLLATE utf8mb4_bin"),
  LATIN("CHAR(8) CHARACTER SET latin1", "CONVERT(%s USING latin1)"),
  ENUM("ENUM('low','mid','high')", "%s", "'low'", "'mid'", "'high'"),
  DATE("DATE", "DATE(%s)", "'2024-01-01'", "'2024-02-29'", "'1999-12-31'", "'2024-01-02'"),
  DATETIME(
      "DATETIME(3)",
      "CAST(%s AS DATETIME(3))",
      "'2024-01-01 00:00:00'",
      "'2024-01-01 00:00:00.001'",
      "'2024-02-29 23:59:59.999'",
      "'1999-12-31 12:00:00'"),
  TIMESTAMP(
      "TIMESTAMP NULL",
      "CAST(%s AS DATETIME)",
      "'2024-01-01 00:00:00'",
      "'2024-10-27 01:30:00'",
      "'1999-12-31 12:00:00'"),
  TIME(
      "TIME(1)", "CAST(%s AS TIME(1))", "'-01:00:00'", "'09:00:00.5'", "'100:00:00'", "'00:00:00'"),
  BYTES("VARBINARY(4)", "%s", "x'00'", "x'0000'", "x'61'", "x'41'", "x'6120'", "x'ff'", "x'80'"),
  JSON(
      "JSON",
      "JSON_EXTRACT(%s, '$')",
      "'{\"n\": 1}'",
      "'{\"n\": 10, \"s\": \"x\"}'",
      "'[1, 2]'",
      "'{\"n\": 2}'");

  final String definition;

  @SuppressWarnings("ImmutableEnumChecker") // List.of
  final List<String> literals;

  private final String typed;

  Kind(String definition, String typed, String... literals) {
    this.definition = definition;
    this.typed = typed;
    this.literals =
        literals.length > 0
            ? List.of(literals)
            : List.of(
                "'a'", "'A'", "'á'", "'a '", "'a\t'", "'b'", "'B '", "'ab'", "''", "'_'", "'Z'");
  }

  /** An expression of this type with a literal's value. */
  String typed(String literal) {
    return typed.formatted(literal);
  }

  boolean isNumber() {
    return compareTo(FLOAT) <= 0;
  }

  /** Whether two spellings can be equal. */
  boolean isText() {
    return compareTo(TEXT) >= 0 && compareTo(LATIN) <= 0;
  }
}
