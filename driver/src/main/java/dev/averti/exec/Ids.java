package dev.averti.exec;

import dev.averti.schema.Definition;
import dev.averti.support.Errors;
import java.math.BigDecimal;
import java.sql.SQLException;

/** AUTO_INCREMENT values for sharded and reference tables, which no one server can choose. */
final class Ids {
  private Ids() {}

  /** New ids in ascending order, above any that the table has. */
  @SuppressWarnings("DoNotCallSuggester")
  static long[] next(Execution execution, Definition table, int count) throws SQLException {
    throw Errors.refused(
        "This version cannot yet generate ids for "
            + table.name()
            + ", whose rows are on several shards. Give each row its id.");
  }

  /** Notes the highest id that a statement gives, so that generated ones come after it. */
  static void given(Execution execution, Definition table, BigDecimal highest)
      throws SQLException {}
}
