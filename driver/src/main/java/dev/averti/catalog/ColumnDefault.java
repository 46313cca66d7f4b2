package dev.averti.catalog;

import dev.averti.sql.Dialect;
import dev.averti.sql.Sql;
import dev.averti.sql.Token;
import org.jspecify.annotations.Nullable;

/** A column's default. MySQL describes it as a value, and MariaDB as SQL. */
record ColumnDefault(@Nullable String constant, boolean computed) {
  private static final ColumnDefault NONE = new ColumnDefault(null, false);
  private static final ColumnDefault COMPUTED = new ColumnDefault(null, true);
  private static final Dialect DESCRIPTIONS = Dialect.of(true, 0, "");

  static ColumnDefault of(@Nullable String described, String type, String extra, boolean mariaDb) {
    if (described == null || (mariaDb && described.equals("NULL"))) {
      return NONE;
    }
    if (!mariaDb) {
      return extra.contains("default_generated") ? COMPUTED : constant(described, type);
    }
    if (described.matches("-?[0-9.]+(e-?[0-9]+)?")) {
      return constant(described, type);
    }
    Sql sql = Sql.fixed(described, DESCRIPTIONS);
    return sql.size() == 1 && sql.at(0).kind() == Token.Kind.STRING
        ? constant(sql.at(0).name(), type)
        : COMPUTED;
  }

  /** Both servers garble bytes, and show '?' for a character outside the basic plane. */
  private static ColumnDefault constant(String text, String type) {
    boolean bytes = type.endsWith("binary") || type.endsWith("blob") || type.equals("bit");
    boolean exact = text.isEmpty() || !(bytes || text.contains("?"));
    return exact ? new ColumnDefault(text, false) : COMPUTED;
  }
}
