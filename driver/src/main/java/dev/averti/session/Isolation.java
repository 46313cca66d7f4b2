package dev.averti.session;

import dev.averti.pool.Server;
import dev.averti.support.Names;
import java.util.List;
import java.util.Map;

/** Isolation levels, as JDBC numbers them and as a session's variables hold them. */
public final class Isolation {
  /** By the number of trailing zeros in their JDBC constants. */
  private static final List<String> NAMES =
      List.of("READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE");

  private Isolation() {}

  /** The value that sets the variable to a level. */
  public static String literal(int level) {
    return Variables.word(NAMES.get(Integer.numberOfTrailingZeros(level)));
  }

  /** A SET TRANSACTION among the characteristics overrules the session, and that the server. */
  public static int of(List<String> characteristics, State state, Server server) {
    Map<String, String> variables = state.variables();
    String level =
        variables.getOrDefault("@@transaction_isolation", variables.get("@@tx_isolation"));
    for (String sql : characteristics) {
      level = Names.fold(sql).contains("isolation") ? sql : level;
    }
    return level == null ? server.isolation() : Server.isolationIn(level);
  }
}
