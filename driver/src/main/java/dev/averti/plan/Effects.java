package dev.averti.plan;

import dev.averti.sql.Expr;
import dev.averti.sql.Keywords;
import dev.averti.sql.Span;
import dev.averti.sql.Sql;
import dev.averti.sql.Token;
import dev.averti.support.Names;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a statement needs of its session, and leaves in it.
 *
 * @param pins it leaves state that cannot be replayed, so its connection must stay with the session
 * @param opaque it may give several results, or begin and end transactions
 * @param variables those that it may set, as SQL names them: {@code @`x`} or {@code @@sql_mode}
 * @param readsInsertId it needs LAST_INSERT_ID() to be the session's
 * @param setsInsertId it may change LAST_INSERT_ID() other than by inserting
 * @param readsClock all its shards must agree on the time
 * @param countsRows it has SQL_CALC_FOUND_ROWS
 * @param offset that of a query's own LIMIT, which FOUND_ROWS() counts too
 * @param programsWrite stored code that it runs changes rows
 */
public record Effects(
    boolean pins,
    boolean opaque,
    List<String> variables,
    boolean readsInsertId,
    boolean setsInsertId,
    boolean readsClock,
    boolean countsRows,
    Expr.@Nullable Value offset,
    boolean programsWrite) {

  static final Effects NONE =
      new Effects(false, false, List.of(), false, false, false, false, null, false);

  private static final Set<String> QUERIES = Keywords.words("( SELECT TABLE VALUES WITH");
  private static final Set<String> OPAQUE = Keywords.words("CALL EXECUTE {");
  private static final Set<String> PINNING =
      Keywords.words("CALL EXECUTE { FLUSH HANDLER LOCK PREPARE XA");
  private static final Set<String> INSERT_ID = Keywords.words("@@identity @@last_insert_id");

  /** These are used up by a later statement, so they cannot be replayed. */
  private static final Set<String> ONE_SHOT =
      Keywords.words("@@gtid_next @@insert_id @@rand_seed1 @@rand_seed2 @@profiling");

  static Effects of(Sql sql, Footprint programs) {
    String first = sql.at(0).word();
    boolean opaque = OPAQUE.contains(first) || sql.has(0, "BEGIN", "NOT");
    boolean pins = opaque || PINNING.contains(first) || programs.leavesState;
    boolean assigns = opaque || first.equals("LOAD");
    boolean readsInsertId = opaque || programs.callsRoutine;
    boolean setsInsertId = opaque;
    boolean readsClock = false;
    for (int i = 0; i < sql.size(); i++) {
      Token token = sql.at(i);
      if (token.kind() == Token.Kind.WORD) {
        pins |= token.is("GET_LOCK") || (token.is("TEMPORARY") && first.equals("CREATE"));
        readsClock |= Keywords.CLOCKS.contains(token.word());
        readsInsertId |= token.is("LAST_INSERT_ID");
        setsInsertId |= sql.has(i, "LAST_INSERT_ID", "(") && !sql.at(i + 2).is(")");
      } else if (token.kind() == Token.Kind.SYSTEM_VARIABLE) {
        readsInsertId |= INSERT_ID.contains(systemVariable(token.name()));
      } else if (token.kind() == Token.Kind.USER_VARIABLE) {
        assigns |= sql.at(i + 1).is(":=") || sql.at(i - 1).is("INTO");
      }
    }
    Set<String> variables = new LinkedHashSet<>(programs.variables);
    if (assigns) {
      variables.addAll(userVariables(sql));
    }
    if (first.equals("EXECUTE")) {
      // What was prepared may be a SET, after which the server reads text otherwise.
      variables.add("@@sql_mode");
    }
    if (first.equals("SET")) {
      variables.addAll(setVariables(sql));
      setsInsertId |= variables.removeAll(INSERT_ID);
      // Without SESSION, these three also set only the next transaction.
      pins |=
          variables.removeAll(ONE_SHOT)
              || sql.has(1, "ROLE")
              || sql.has(1, "RESOURCE")
              || sql.at(1).text().matches("(?i)@@(tx|transaction)_(isolation|read_only)");
    }
    return new Effects(
        pins,
        opaque,
        List.copyOf(variables),
        readsInsertId || setsInsertId,
        setsInsertId,
        readsClock,
        sql.find("SQL_CALC_FOUND_ROWS") >= 0,
        QUERIES.contains(first) ? offset(sql) : null,
        programs.writes);
  }

  /** Found from the tokens, since a query for one server need not have been parsed. */
  private static Expr.@Nullable Value offset(Sql sql) {
    Expr.Value offset = null;
    int depth = 0;
    int outermost = Integer.MAX_VALUE;
    for (int i = 0; i < sql.size(); i++) {
      Token token = sql.at(i);
      depth += token.nesting();
      if (token.kind() == Token.Kind.WORD && depth < outermost) {
        outermost = depth;
        offset = null;
      }
      if (depth == outermost
          && (token.kind() == Token.Kind.NUMBER || token.kind() == Token.Kind.PARAMETER)
          && (sql.at(i - 1).is("OFFSET") || (sql.at(i - 1).is("LIMIT") && sql.at(i + 1).is(",")))) {
        offset = new Expr.Value(new Span(i, i + 1), token, Expr.Value.Form.PLAIN);
      }
    }
    return offset;
  }

  /** Several statements in one string, none of which needs more than a connection. */
  static Effects ofPlainScript() {
    return new Effects(false, true, List.of(), true, true, false, false, null, false);
  }

  static List<String> userVariables(Sql sql) {
    List<String> names = new ArrayList<>();
    for (int i = 0; i < sql.size(); i++) {
      // In 'user'@'host' the host lexes as a variable.
      boolean host = sql.at(i).lead().isEmpty() && sql.at(i - 1).kind() == Token.Kind.STRING;
      if (sql.at(i).kind() == Token.Kind.USER_VARIABLE && !host) {
        names.add(userVariable(sql.at(i)));
      }
    }
    return names;
  }

  private static String userVariable(Token token) {
    return "@" + Names.quote(Names.fold(token.name()));
  }

  private static String systemVariable(String name) {
    return "@@" + Names.fold(name).replaceFirst("^(session|local)\\.", "");
  }

  /** Whether a SET changes the server rather than the session. */
  static boolean setsGlobal(Sql sql) {
    return assignments(sql).stream().anyMatch(i -> isGlobal(sql.at(i)));
  }

  private static boolean isGlobal(Token token) {
    return token.text().matches("(?i)(@@)?(global|persist|persist_only)(\\..*)?");
  }

  /** The session's variables that a SET assigns. */
  private static List<String> setVariables(Sql sql) {
    List<String> names = new ArrayList<>();
    boolean global = false;
    for (int start : assignments(sql)) {
      boolean scoped = sql.at(start).text().matches("(?i)global|persist(_only)?|session|local");
      global = scoped ? isGlobal(sql.at(start)) : global;
      Token name = sql.at(scoped ? start + 1 : start);
      int end = scoped ? start + 2 : start + 1;
      String whole = name.name();
      // Spaces and quotes cut @@session . `sql_mode` into several tokens.
      while (name.kind() == Token.Kind.SYSTEM_VARIABLE
          && (whole.endsWith(".") ? sql.at(end).isName() : sql.at(end).is("."))) {
        whole += sql.at(end++).name();
      }
      Token next = sql.at(end);
      boolean assigned = next.is("=") || next.is(":=");
      if (name.kind() == Token.Kind.USER_VARIABLE) {
        names.add(userVariable(name));
      }
      boolean ofServer = name.kind() == Token.Kind.SYSTEM_VARIABLE ? isGlobal(name) : global;
      if (ofServer || name.kind() == Token.Kind.USER_VARIABLE) {
        continue;
      }
      if (name.is("TRANSACTION")) {
        String prefix = sql.dialect().transactionVariables();
        return List.of(prefix + "isolation", prefix + "read_only");
      } else if (!assigned && (name.is("NAMES") || name.is("CHARACTER") || name.is("CHARSET"))) {
        names.addAll(
            List.of(
                "@@character_set_client",
                "@@character_set_connection",
                "@@character_set_results",
                "@@collation_connection"));
      } else if (assigned && !name.is("PASSWORD") && whole.matches("[\\w.]+")) {
        names.add(systemVariable(whole));
      }
    }
    return sql.has(1, "STATEMENT") ? List.of() : names;
  }

  /** The token at which each of a SET's assignments starts. */
  private static List<Integer> assignments(Sql sql) {
    List<Integer> starts = new ArrayList<>(List.of(1));
    int depth = 0;
    for (int i = 1; i < sql.size(); i++) {
      depth += sql.at(i).nesting();
      if (depth == 0 && sql.at(i).is(",")) {
        starts.add(i + 1);
      }
    }
    return starts;
  }
}
