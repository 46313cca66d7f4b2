package dev.averti.support;

import dev.averti.api.CrossShardTransactionException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTransactionRollbackException;
import java.sql.SQLTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** The kinds of error that Averti raises itself. No message may hold a password or bound value. */
public final class Errors {
  private Errors() {}

  /** SQL that cannot be run rightly, or is past a limit. Pools would evict on 0A000. */
  public static SQLFeatureNotSupportedException refused(String message) {
    return new SQLFeatureNotSupportedException(message, "42000", 1235);
  }

  /** SQL that one server would reject too, with its state and code. */
  public static SQLException syntax(String message) {
    return new SQLSyntaxErrorException(message, "42000", ServerErrors.SYNTAX);
  }

  /** The transaction was rolled back, and is safe to run again. */
  public static SQLException rolledBack(String message, @Nullable Throwable cause) {
    return new SQLTransactionRollbackException(message, "40001", ServerErrors.DEADLOCK, cause);
  }

  /** A server could not be reached, and nothing was sent to it. */
  public static SQLException unreachable(String message, @Nullable Throwable cause) {
    return new SQLTransientConnectionException(message, "08001", cause);
  }

  /** A wait was cut short. The caller's thread keeps its interrupt. */
  public static SQLException interrupted(String activity, @Nullable InterruptedException cause) {
    Thread.currentThread().interrupt();
    return unreachable("Interrupted while " + activity + ".", cause);
  }

  /** The reply was lost, so the change may or may not have been made. */
  public static SQLException outcomeUnknown(String message, Throwable cause) {
    return new SQLNonTransientConnectionException(message, "08007", cause);
  }

  /** A wrong URL, map or grant: trying again cannot help. */
  public static SQLException misconfigured(String message, @Nullable Throwable cause) {
    return new SQLNonTransientConnectionException(message, "08004", cause);
  }

  /** A wrong use of the JDBC API, with the state that Connector/J gives one. */
  public static SQLException misuse(String message) {
    return new SQLException(message, "S1009");
  }

  /** Whether Averti would not run a statement, which has therefore changed nothing. */
  public static boolean isRefusal(SQLException e) {
    return e instanceof CrossShardTransactionException
        || e instanceof SQLFeatureNotSupportedException;
  }

  /** Whether the whole transaction has been rolled back, by a server or by Averti. */
  public static boolean isRolledBack(SQLException e) {
    return "40001".equals(e.getSQLState());
  }

  /** Whether this is of the kind that {@link #misconfigured} makes. */
  public static boolean isMisconfiguration(SQLException e) {
    return "08004".equals(e.getSQLState());
  }

  /** A failure as a log may show it: without its message, in which a server quotes values. */
  public static Throwable withoutValues(Throwable e) {
    String codes =
        e instanceof SQLException sql
            ? " (state %s, code %s)".formatted(sql.getSQLState(), sql.getErrorCode())
            : "";
    Throwable shown = new Throwable(e.getClass().getName() + codes);
    shown.setStackTrace(e.getStackTrace());
    return shown;
  }

  /** The failure that began a chain of causes. */
  public static Throwable rootCause(Throwable e) {
    return e.getCause() == null ? e : rootCause(e.getCause());
  }

  /** Whether the connection that raised this can no longer be used. */
  public static boolean isConnectionLoss(SQLException e) {
    String state = e.getSQLState();
    return state != null && state.startsWith("08");
  }
}
