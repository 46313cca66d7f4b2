package dev.averti.pool;

import dev.averti.map.Shard;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Set;

/** Gives the failures of connecting to a shard their remedies. */
public final class Faults {
  /** A server has ended the statement or its session, as a fence or a shutdown does. */
  private static final Set<Integer> KILLED = Set.of(1317, 1927, 3169);

  private Faults() {}

  /** The shard as a message begins with it. */
  public static String name(Shard shard) {
    return "Shard " + shard.name() + " (" + shard.url() + ")";
  }

  /** Whether this says that a shard could not be reached, and nothing was sent. */
  public static boolean isUnreachable(SQLException e) {
    return e instanceof SQLTransientConnectionException;
  }

  /** Whether the server, or the user's share of it, has no room for one more connection. */
  static boolean isCrowded(SQLException e) {
    return e.getCause() instanceof SQLException cause && isCrowdedCode(cause.getErrorCode());
  }

  /** Whether no server answered. */
  static boolean isOutage(SQLException e) {
    return isUnreachable(e) && !isCrowded(e);
  }

  /** Whether a whole time-out was spent in finding that. */
  static boolean isSilence(SQLException e) {
    return Errors.rootCause(e) instanceof SocketTimeoutException;
  }

  private static boolean isCrowdedCode(int code) {
    return code == 1040 || code == 1203 || code == 1226;
  }

  /** Explains a failure to connect, or to reach Averti's own tables, unless Averti raised it. */
  public static SQLException explain(Shard shard, String user, SQLException e) {
    if ("Public Key Retrieval is not allowed".equals(e.getMessage())) {
      return Errors.misconfigured(
          name(shard)
              + " asks for the password under a key of its own, on a link without TLS. Use TLS, or"
              + " on a network that you trust add allowPublicKeyRetrieval=true to the jdbc:shard:"
              + " URL. A map cannot allow it.",
          e);
    }
    if (Errors.isRefusal(e)
        || (e.getErrorCode() == 0 && (isUnreachable(e) || Errors.isMisconfiguration(e)))) {
      return e;
    }
    String said = name(shard) + " says: " + e.getMessage() + ". ";
    if (isCrowdedCode(e.getErrorCode())) {
      return Errors.unreachable(said + "Raise its connection limit, or lower maxPoolSize.", e);
    }
    String remedy =
        switch (e.getErrorCode()) {
          case 1045, 1698 -> "Check the user and password: every shard must accept the same ones.";
          case 1049 -> "Create the database, or correct the shard's url in the map.";
          case 1044, 1142, 1143 ->
              ("User '%s' needs its usual rights on %s, and on Averti's own tables:"
                      + " GRANT ALL ON %s.* (SELECT is enough for a user that changes no schema or map).")
                  .formatted(
                      user, Names.quote(shard.database()), Names.quote(Identity.database(shard)));
          case 1290, 1792, 1836 -> "A shard's url must lead to a primary that takes writes.";
          default -> null;
        };
    if (remedy != null) {
      return Errors.misconfigured(said + remedy, e);
    }
    // Connector/J gives no state of its own to a loss in the middle of a reply.
    return Errors.isConnectionLoss(e)
            || Errors.rootCause(e) instanceof IOException
            || KILLED.contains(e.getErrorCode())
        ? lost(shard, e)
        : Errors.misconfigured(said + "Check the server and the URL's parameters.", e);
  }

  /** Explains a failure that has closed its connection, whatever Connector/J made of that. */
  static SQLException lost(Shard shard, SQLException e) {
    Throwable root = Errors.rootCause(e);
    String next =
        root instanceof GeneralSecurityException
            ? "Check its certificate against the URL's trust store and sslMode."
            : "Start its server, or fail over by editing its url in the map.";
    return Errors.unreachable("%s is unreachable: %s. %s".formatted(name(shard), root, next), e);
  }

  /** The caller's thread keeps its interrupt. */
  static SQLException interrupted(Shard shard, Throwable cause) {
    Thread.currentThread().interrupt();
    return Errors.unreachable(name(shard) + " was not reached before an interrupt.", cause);
  }

  /** The same failure, raised anew for another thread. */
  static SQLException again(SQLException e) {
    String message = String.valueOf(e.getMessage());
    return isUnreachable(e)
        ? Errors.unreachable(message, e.getCause())
        : Errors.misconfigured(message, e.getCause());
  }
}
