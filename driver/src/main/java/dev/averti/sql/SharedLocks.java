package dev.averti.sql;

import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes a query read the latest rows. A locking clause covers only the SELECT that it ends. */
public final class SharedLocks {
  private static final String LOCK = " LOCK IN SHARE MODE";
  private static final String CATALOG = "information_schema";
  private static final Set<String> SET_OPERATORS = Keywords.words("EXCEPT INTERSECT UNION");

  private SharedLocks() {}

  /** The query with a shared lock on each SELECT in it that has no lock of its own. */
  public static String onEverySelect(Sql sql) {
    Map<Integer, String> before = new HashMap<>();
    Map<Integer, String> after = new HashMap<>();
    for (int start = 0; start < sql.size(); start++) {
      if (!sql.at(start).is("SELECT")) {
        continue;
      }
      boolean follows =
          SET_OPERATORS.contains(sql.at(start - 1).word())
              || (SET_OPERATORS.contains(sql.at(start - 2).word()) && !sql.at(start - 1).is("("));
      int end = end(sql, start, follows);
      // A branch of a set operation can lock only inside parentheses.
      boolean branch = follows || SET_OPERATORS.contains(sql.at(end).word());
      List<String> tables = lockableTables(sql, new Span(start, end));
      if (tables != null && tables.isEmpty()) {
        continue;
      }
      String of = tables == null ? "" : " OF " + Names.quoteAll(tables);
      if (!sql.at(end).is("FOR") && !sql.at(end).is("LOCK")) {
        String lock = tables == null ? LOCK : " FOR SHARE" + of;
        before.put(start, branch ? "(" : "");
        after.put(end - 1, branch ? lock + ")" : lock);
      } else if (sql.at(end).is("FOR") && !sql.at(end + 2).is("OF")) {
        after.put(end + 1, of);
      }
    }
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < sql.size(); i++) {
      text.append(sql.at(i).lead()).append(before.getOrDefault(i, ""));
      text.append(sql.at(i).text()).append(after.getOrDefault(i, ""));
    }
    return text.toString();
  }

  /**
   * MySQL rejects a locking clause that covers a JSON_TABLE or a table of information_schema, so
   * beside one it must name its tables. Null for a SELECT whose clause need not.
   */
  private static @Nullable List<String> lockableTables(Sql sql, Span select) {
    if (sql.dialect().mariaDb()
        || IntStream.range(select.from(), select.to())
            .mapToObj(sql::at)
            .noneMatch(
                token -> token.is("JSON_TABLE") || Names.fold(token.text()).contains(CATALOG))) {
      return null;
    }
    String text = sql.text().substring(sql.at(select.from()).start(), sql.at(select.to()).start());
    List<From> sources = new ArrayList<>();
    try {
      if (Statement.parse(Sql.fixed(text, sql.dialect())).body() instanceof Statement.Read read
          && read.query() instanceof Query.Select query) {
        addSources(query.from(), sources);
      }
    } catch (SQLException e) {
      // The server then says what it makes of the plain clause.
      return null;
    }
    return sources.stream().noneMatch(SharedLocks::rejectsLocks)
        ? null
        : sources.stream()
            .filter(source -> source instanceof From.Table && !rejectsLocks(source))
            .map(table -> ((From.Table) table).alias())
            .toList();
  }

  private static boolean rejectsLocks(From source) {
    return source instanceof From.Function
        || (source instanceof From.Table table && CATALOG.equalsIgnoreCase(table.database()));
  }

  private static void addSources(@Nullable From from, List<From> sources) {
    if (from instanceof From.Join join) {
      addSources(join.left(), sources);
      addSources(join.right(), sources);
    } else if (from != null) {
      sources.add(from);
    }
  }

  /** The clause for a shared lock that fails rather than wait. */
  public static String atOnce(boolean mariaDb) {
    return mariaDb ? LOCK + " NOWAIT" : " FOR SHARE NOWAIT";
  }

  /**
   * Where a SELECT's locking clause belongs. A later branch has no ORDER BY or LIMIT of its own.
   */
  private static int end(Sql sql, int start, boolean laterBranch) {
    int at = start;
    for (int depth = 0; at < sql.size(); at++) {
      String word = sql.at(at).word();
      depth += word.equals("(") ? 1 : word.equals(")") ? -1 : 0;
      boolean ends =
          SET_OPERATORS.contains(word)
              || word.equals(";")
              || sql.has(at, "FOR", "UPDATE")
              || sql.has(at, "FOR", "SHARE")
              || sql.has(at, "LOCK", "IN")
              || (laterBranch
                  && (word.equals("LIMIT") || word.equals("ORDER"))
                  && !sql.at(at - 1).is("FOR"));
      if (depth < 0 || (depth == 0 && ends && !sql.at(at - 1).is("."))) {
        break;
      }
    }
    return at;
  }
}
