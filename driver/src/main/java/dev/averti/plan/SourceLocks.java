package dev.averti.plan;

import dev.averti.sql.Statement;
import java.sql.Connection;

/** When a write must lock the rows that it reads in a step of its own, as InnoDB would. */
public enum SourceLocks {
  /** It has no such step, or that reads no table. */
  NEVER,
  FROM_REPEATABLE_READ,
  ALWAYS;

  /** Below REPEATABLE READ, InnoDB spares only INSERT ... SELECT and an UPDATE of one table. */
  static SourceLocks of(Statement statement, boolean spared) {
    return spared && !statement.locks() ? FROM_REPEATABLE_READ : ALWAYS;
  }

  public boolean areTakenAt(int isolation) {
    return this == ALWAYS
        || (this == FROM_REPEATABLE_READ && isolation >= Connection.TRANSACTION_REPEATABLE_READ);
  }
}
