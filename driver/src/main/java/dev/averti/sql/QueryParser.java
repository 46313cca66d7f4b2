package dev.averti.sql;

import dev.averti.sql.Query.Cte;
import dev.averti.sql.Query.Item;
import dev.averti.sql.Query.Tail;
import dev.averti.sql.Query.Term;
import dev.averti.sql.Token.Kind;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads queries and FROM clauses. */
abstract class QueryParser extends ExpressionParser {
  private static final Set<String> SELECT_OPTIONS =
      Keywords.words(
          """
          ALL DISTINCT DISTINCTROW HIGH_PRIORITY SQL_BIG_RESULT SQL_BUFFER_RESULT SQL_CACHE
          SQL_CALC_FOUND_ROWS SQL_NO_CACHE SQL_SMALL_RESULT STRAIGHT_JOIN
          """);
  private static final Set<String> AFTER_QUERY =
      Keywords.words(") UNION INTERSECT EXCEPT ORDER LIMIT");

  final List<From.Table> tables = new ArrayList<>();
  final List<Query.Select> selects = new ArrayList<>();
  final List<Item> items = new ArrayList<>();
  final List<Span> withClauses = new ArrayList<>();
  boolean locks;
  boolean into;

  private final List<Cte> ctesInScope = new ArrayList<>();
  private int nesting;
  private int @Nullable [] closers;

  QueryParser(Sql sql) {
    super(sql);
  }

  @Override
  final boolean startsQuery(int index) {
    int first = index;
    while (sql.at(first).is("(") && first - index <= Statement.MAX_DEPTH) {
      first++;
    }
    if (!sql.at(first).is("SELECT") && !sql.at(first).is("WITH") && !startsRows(first)) {
      return false;
    }
    // "((SELECT a) UNION ..." is a query, and "((SELECT a) + ..." an expression.
    for (int open = first - 1; open >= index; open--) {
      Token after = sql.at(closer(open) + 1);
      if (after.kind() != Kind.END && !AFTER_QUERY.contains(after.word())) {
        return false;
      }
    }
    return true;
  }

  /** MySQL writes VALUES ROW(1), and MariaDB VALUES (1); in an upsert VALUES(a) is a function. */
  private boolean startsRows(int index) {
    return sql.has(index, "VALUES", "ROW")
        || (sql.has(index, "VALUES", "(") && !sql.at(index + 2).isName());
  }

  private int closer(int open) {
    if (closers == null) {
      closers = new int[sql.size()];
      Deque<Integer> opened = new ArrayDeque<>();
      for (int i = 0; i < sql.size(); i++) {
        if (sql.at(i).is("(")) {
          opened.push(i);
        } else if (sql.at(i).is(")") && !opened.isEmpty()) {
          closers[opened.pop()] = i;
        }
      }
    }
    return closers[open];
  }

  @Override
  final Query subquery() throws SQLException {
    nesting++;
    Query query = query();
    nesting--;
    return query;
  }

  final Query query() throws SQLException {
    int level = enter();
    int outerCtes = ctesInScope.size();
    with();
    int start = at;
    List<Query> branches = new ArrayList<>(1);
    boolean unionAll = true;
    boolean bare;
    while (true) {
      bare = sees("SELECT");
      branches.add(bare ? select(branches.isEmpty()) : simpleQuery());
      if (take("UNION", "ALL")) {
        continue;
      }
      if (!takeAny("UNION", "INTERSECT", "EXCEPT")) {
        break;
      }
      takeAny("ALL", "DISTINCT");
      unionAll = false;
    }
    Query query = branches.get(0);
    if (branches.size() > 1 || !bare) {
      Tail tail = tail();
      query = new Query.Compound(since(start), branches, unionAll, tail);
      intoAndLocks();
    } else {
      selects.add((Query.Select) query);
    }
    ctesInScope.subList(outerCtes, ctesInScope.size()).clear();
    leave(level);
    return query;
  }

  /** Reads a WITH clause, if one comes next, and brings its names into scope. */
  final void with() throws SQLException {
    int start = at;
    if (!take("WITH")) {
      return;
    }
    boolean recursive = take("RECURSIVE");
    do {
      int first = at;
      Cte cte = new Cte(name(), sees("(") ? enclosedList(this::name) : List.of(), first);
      if (recursive) {
        ctesInScope.add(cte);
      }
      expect("AS", "(");
      Query body = subquery();
      expect(")");
      cte.define(body, at);
      ctesInScope.add(cte);
    } while (take(","));
    withClauses.add(since(start));
  }

  private Query simpleQuery() throws SQLException {
    int start = at;
    if (take("VALUES")) {
      List<Expr> values = list(this::primary);
      return new Query.Rows(since(start), values, noTail());
    }
    expect("(");
    Query query = query();
    expect(")");
    return query;
  }

  /** The tail after a compound's last bare SELECT is the compound's. */
  private Query select(boolean first) throws SQLException {
    int start = at++;
    boolean distinct = false;
    for (; SELECT_OPTIONS.contains(token().word()); at++) {
      distinct |= token().word().startsWith("DISTINCT");
    }
    List<Item> selected = list(this::item);
    items.addAll(selected);
    intoAndLocks();

    int sourceStart = at;
    From from = take("FROM") && !take("DUAL") ? tableList() : null;
    Expr where = take("WHERE") ? expression() : null;
    Span source = since(sourceStart);

    List<Term> groupBy = take("GROUP", "BY") ? terms() : List.of();
    boolean rollup = take("WITH", "ROLLUP");
    if (groupBy.stream().anyMatch(term -> sql.has(term.expr().span().from(), "ROLLUP", "("))) {
      rollup = true;
    }
    Expr having = take("HAVING") ? expression() : null;
    List<Expr.Window> windows = take("WINDOW") ? list(this::namedWindow) : List.of();
    Tail tail = first ? tail() : noTail();
    Span span = since(start);
    intoAndLocks();
    return new Query.Select(
        span, distinct, selected, source, from, where, groupBy, rollup, having, windows, tail);
  }

  private Expr.Window namedWindow() throws SQLException {
    name();
    expect("AS");
    return window();
  }

  private Item item() throws SQLException {
    int start = at;
    int parts = 0;
    while (parts < 2 && peek(2 * parts).isName() && peek(2 * parts + 1).is(".")) {
      parts++;
    }
    if (peek(2 * parts).is("*")) {
      if (parts == 2) {
        qualifiers.add(new Statement.Qualifier(at, true));
      }
      String table = parts == 0 ? null : peek(2 * parts - 2).name();
      at += 2 * parts + 1;
      return new Item(since(start), null, null, table, nesting == 0);
    }
    Expr expr = expression();
    boolean as = take("AS");
    String alias = token().kind() == Kind.STRING ? sql.at(at++).name() : alias(as);
    return new Item(since(start), expr, alias, null, nesting == 0);
  }

  private @Nullable String alias(boolean required) throws SQLException {
    boolean clause =
        (sees("WINDOW") && peek(2).is("AS"))
            || (sql.dialect().mariaDb() && (sees("RETURNING") || sees("OFFSET")));
    return required || (token().isName() && !Keywords.isReserved(token()) && !clause)
        ? name()
        : null;
  }

  final Tail tail() throws SQLException {
    int start = at;
    List<Term> orderBy = take("ORDER", "BY") ? terms() : List.of();
    Expr.Value offset = null;
    Expr.Value limit = null;
    if (take("LIMIT")) {
      limit = count();
      if (take(",")) {
        offset = limit;
        limit = count();
      } else if (take("OFFSET")) {
        offset = count();
      }
    }
    return new Tail(since(start), orderBy, offset, limit);
  }

  private Tail noTail() {
    return new Tail(since(at), List.of(), null, null);
  }

  private Expr.Value count() throws SQLException {
    Token token = token();
    if (token.kind() != Kind.NUMBER && token.kind() != Kind.PARAMETER) {
      throw unexpected();
    }
    return new Expr.Value(new Span(at, ++at), token, Expr.Value.Form.PLAIN);
  }

  private void intoAndLocks() throws SQLException {
    while (true) {
      if (take("INTO")) {
        into = true;
        while (token().kind() != Kind.END && !sees("FROM") && !sees(";") && !sees(")")) {
          locks |= sees("FOR") || sees("LOCK");
          if (sees("SELECT")) {
            throw unexpected();
          }
          at++;
        }
      } else if (take("FOR", "UPDATE")
          || take("FOR", "SHARE")
          || take("LOCK", "IN", "SHARE", "MODE")) {
        locks = true;
        if (take("OF")) {
          list(this::column);
        }
        if (take("WAIT")) {
          count();
        } else if (!take("NOWAIT")) {
          take("SKIP", "LOCKED");
        }
      } else {
        return;
      }
    }
  }

  /** Tables parted by commas, which bind less tightly than any JOIN. */
  final From tableList() throws SQLException {
    int level = enter();
    From from = joins(factor());
    while (take(",")) {
      enter();
      from = new From.Join(from, joins(factor()), false, null, List.of(), false);
    }
    leave(level);
    return from;
  }

  private From joins(From first) throws SQLException {
    int level = enter();
    From left = first;
    while (seesJoin()) {
      left = join(left);
      enter();
    }
    leave(level);
    return left;
  }

  private boolean seesJoin() {
    return switch (token().word()) {
      case "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "NATURAL", "STRAIGHT_JOIN" -> true;
      default -> false;
    };
  }

  /**
   * Reads one join. In {@code a JOIN b JOIN c ON x ON y} the second condition shows that b and c
   * are joined first; without it, a and b are.
   */
  private From join(From left) throws SQLException {
    boolean natural = take("NATURAL");
    boolean right = sees("RIGHT");
    boolean outer = takeAny("LEFT", "RIGHT");
    takeAny("OUTER", "INNER", "CROSS");
    if (!take("STRAIGHT_JOIN")) {
      expect("JOIN");
    }
    From other = factor();
    int level = enter();
    while (!natural && seesJoin() && (outer || conditionFollows())) {
      other = join(other);
      enter();
    }
    leave(level);
    Expr on = !natural && take("ON") ? expression() : null;
    List<String> using =
        !natural && on == null && take("USING") ? enclosedList(this::name) : List.of();
    return new From.Join(right ? other : left, right ? left : other, outer, on, using, natural);
  }

  /** Whether the joins that come next leave a condition over for the one before them. */
  private boolean conditionFollows() {
    int waiting = 0;
    for (int i = at; i < sql.size(); i++) {
      Token token = sql.at(i);
      if (token.is("(")) {
        i = Math.max(i, closer(i));
      } else if (token.is(",")
          || token.is(")")
          || token.is("SELECT")
          || sql.has(i, "ON", "DUPLICATE")) {
        break;
      } else if ((token.is("JOIN") && !sql.at(i - 1).is("FOR")) || token.is("STRAIGHT_JOIN")) {
        waiting++;
      } else if ((token.is("NATURAL") || token.is("ON") || token.is("USING")) && --waiting < 0) {
        if (!token.is("NATURAL")) {
          return true;
        }
      }
    }
    return false;
  }

  private From factor() throws SQLException {
    boolean lateral = peek(1).is("(") && take("LATERAL");
    if (enclosesQuery()) {
      at++;
      Query query = subquery();
      expect(")");
      take("AS");
      String alias = name();
      return new From.Derived(
          query, alias, sees("(") ? enclosedList(this::name) : List.of(), lateral);
    }
    if (sees("(") || sees("{")) {
      String close = take("(") ? ")" : "}";
      take("{", "OJ");
      From from = tableList();
      expect(close);
      return from;
    }
    if (take("JSON_TABLE", "(")) {
      Expr argument = expression();
      skipToClose();
      at++;
      take("AS");
      return new From.Function(argument, name());
    }
    return table(true);
  }

  /** A table by name. An INSERT's has no alias, and cannot be a CTE. */
  final From.Table table(boolean read) throws SQLException {
    int start = at;
    if (Keywords.isReserved(token())) {
      throw unexpected();
    }
    String database = null;
    String name = name();
    if (take(".")) {
      qualifiers.add(new Statement.Qualifier(start, false));
      database = name;
      name = name();
    }
    if (take("PARTITION")) {
      enclosedList(this::name);
    }
    String alias = read ? alias(take("AS")) : null;
    while (read && takeAny("USE", "FORCE", "IGNORE")) {
      while (!take("(")) {
        name();
      }
      skipToClose();
      at++;
    }
    Cte cte = read && database == null ? cte(name) : null;
    From.Table table =
        new From.Table(
            since(start),
            database,
            name,
            alias == null ? name : alias,
            cte,
            cte != null && cte.refer());
    tables.add(table);
    return table;
  }

  private @Nullable Cte cte(String name) throws SQLException {
    for (int i = ctesInScope.size() - 1; i >= 0; i--) {
      Cte cte = ctesInScope.get(i);
      if (cte.name().equalsIgnoreCase(name)) {
        if (!cte.name().equals(name)) {
          // Whether this is the CTE or a table depends on the server and its settings.
          at--;
          throw unexpected();
        }
        return cte;
      }
    }
    return null;
  }
}
