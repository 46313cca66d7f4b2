package dev.averti.pool;

import dev.averti.sql.Dialect;
import dev.averti.support.Names;
import java.sql.Connection;

/**
 * What a new connection learns of its server.
 *
 * @param version as in a versioned comment: 80402 for 8.4.2, and 101119 for MariaDB 10.11.19
 * @param sqlMode the session's, once Connector/J has set it up
 * @param clientCharset the session's {@code character_set_client}
 * @param isolation the session's level, as a {@link java.sql.Connection} constant
 */
public record Server(
    boolean mariaDb,
    int version,
    boolean foldsTableNames,
    String sqlMode,
    String clientCharset,
    int isolation,
    boolean checksForeignKeys,
    SessionDefaults defaults) {
  /** How it reads SQL under a mode. */
  public Dialect dialect(String mode) {
    return Dialect.of(mariaDb, version, mode);
  }

  /** The JDBC number of the level that a variable's value or a SET TRANSACTION names. */
  public static int isolationIn(String text) {
    String words = Names.fold(text);
    if (words.contains("uncommitted")) {
      return Connection.TRANSACTION_READ_UNCOMMITTED;
    } else if (words.contains("committed")) {
      return Connection.TRANSACTION_READ_COMMITTED;
    }
    return words.contains("serializable")
        ? Connection.TRANSACTION_SERIALIZABLE
        : Connection.TRANSACTION_REPEATABLE_READ;
  }
}
