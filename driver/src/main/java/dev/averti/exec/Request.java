package dev.averti.exec;

import org.jspecify.annotations.Nullable;

/**
 * One execution that the caller asks for.
 *
 * @param parameters null unless the statement is prepared
 */
public record Request(String sql, @Nullable Parameters parameters, Options options, Expect expect) {
  /** Which of the JDBC methods was called. */
  public enum Expect {
    ROWS,
    COUNT,
    EITHER
  }
}
