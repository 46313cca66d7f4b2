package dev.averti.sql;

import dev.averti.sql.Query.Cte;
import dev.averti.sql.Query.Item;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a statement to one that means the same and is safe to splice. Views, and on request
 * CTEs, become derived tables, so that each use of a table stands once in the text. Computed
 * columns get their label as an alias, so that an edit cannot change it.
 */
public final class Expansion {
  /** The server rejects a longer name for a derived table's column. */
  private static final int LONGEST_NAME = 64;

  /** CTEs that each use the one before twice would otherwise grow without bound. */
  private static final int MOST_ADDED_TOKENS = Math.min(200_000, Sql.MOST_TOKENS / 2);

  /** Each use of a CTE or view brings tables that a gather must copy. */
  private static final int MOST_ADDED_USES = 500;

  /** A view's query, and the names of its columns. */
  public record View(Statement query, List<String> columns) {}

  private final Statement statement;
  private final Sql sql;
  private final Map<Integer, View> views = new HashMap<>();
  private final Map<Integer, From.Table> tables = new HashMap<>();
  private final Map<Integer, Integer> dropped = new HashMap<>();
  private final Map<Integer, Item> unnamedByEnd = new HashMap<>();
  private final Map<Integer, String> ordersByPlace = new HashMap<>();
  private final Map<Integer, String> starsByEnd = new HashMap<>();
  private final List<Token> out = new ArrayList<>();
  private boolean needsSpace;
  private int uses;

  private Expansion(Statement statement) {
    this.statement = statement;
    this.sql = statement.sql();
  }

  /**
   * Expands views, labels columns, and drops the database from before a column's table.
   *
   * @param views by the token at which the table's name starts
   */
  public static Statement ofViews(
      Statement statement, Map<Integer, View> views, Predicate<String> isOwnDatabase)
      throws SQLException {
    Expansion expansion = new Expansion(statement);
    expansion.views.putAll(views);
    for (From.Table table : statement.tables()) {
      if (views.containsKey(table.span().from())) {
        expansion.tables.put(table.span().from(), table);
      }
    }
    for (Statement.Qualifier qualifier : statement.qualifiers()) {
      if (qualifier.ofColumn() && isOwnDatabase.test(expansion.sql.at(qualifier.token()).name())) {
        expansion.dropped.put(qualifier.token(), qualifier.token() + 2);
      }
    }
    for (Item item : statement.items()) {
      if (item.name() == null
          && item.expr() != null
          && item.expr().anyMatch(Expansion::mayChange)) {
        expansion.unnamedByEnd.put(item.span().to(), item);
      }
    }
    if (statement.sql().dialect().mariaDb() && !views.isEmpty()) {
      for (Query.Select select : statement.selects()) {
        expansion.inheritOrder(select);
      }
    }
    return expansion.run();
  }

  /** MariaDB sorts a query by its first view that has an order, but not by a derived table's. */
  private void inheritOrder(Query.Select select) throws SQLException {
    List<From.Table> used = ViewOrder.canPassTo(select) ? tablesOf(select.from()) : List.of();
    for (From.Table table : used) {
      View view = views.get(table.span().from());
      ViewOrder order = view == null ? null : ViewOrder.of(view);
      if (view != null && order != null) {
        boolean widened = !order.view().columns().equals(view.columns());
        if (widened && hasStarOverJoin(select)) {
          refuseLimit(select, table);
          return;
        }
        views.put(table.span().from(), order.view());
        ordersByPlace.put(select.tail().span().from(), order.clause(table.alias()));
        if (widened) {
          spellStars(select, table, view.columns());
        }
        return;
      }
    }
  }

  private static boolean hasStarOverJoin(Query.Select select) {
    return select.from() instanceof From.Join
        && select.items().stream().anyMatch(item -> item.expr() == null && item.starOf() == null);
  }

  /** Without a LIMIT the query has the same rows in any order, and has asked for none. */
  private static void refuseLimit(Query.Select select, From.Table view) throws SQLException {
    if (select.tail().limit() != null) {
      throw Errors.refused(
          "The view "
              + view.name()
              + " sorts by a value that it does not show, which Averti cannot do under a * over a join. Give the query an ORDER BY, or list the columns.");
    }
  }

  private static List<From.Table> tablesOf(@Nullable From from) {
    if (from instanceof From.Join join) {
      return Stream.concat(tablesOf(join.left()).stream(), tablesOf(join.right()).stream())
          .toList();
    }
    return from instanceof From.Table table ? List.of(table) : List.of();
  }

  /** A star must not show the columns that were added to sort by. */
  private void spellStars(Query.Select select, From.Table view, List<String> columns) {
    List<String> qualified =
        columns.stream().map(column -> Names.qualified(view.alias(), column)).toList();
    for (Item item : select.items()) {
      if (item.expr() == null
          && (item.starOf() == null || view.alias().equalsIgnoreCase(item.starOf()))) {
        dropped.put(item.span().from(), item.span().to());
        starsByEnd.put(item.span().to(), String.join(", ", qualified));
      }
    }
  }

  /** Expands CTEs. One that recurs or names its columns keeps a WITH clause for each use. */
  public static Statement ofCtes(Statement statement) throws SQLException {
    if (statement.withClauses().isEmpty()) {
      return statement;
    }
    Expansion expansion = new Expansion(statement);
    statement.withClauses().forEach(with -> expansion.dropped.put(with.from(), with.to()));
    for (From.Table table : statement.tables()) {
      if (table.cte() != null && !table.recursion()) {
        expansion.tables.put(table.span().from(), table);
      }
    }
    return expansion.run();
  }

  private static boolean mayChange(Expr expr) {
    return !(expr instanceof Expr.Value || expr instanceof Expr.Operation);
  }

  private Statement run() throws SQLException {
    if (tables.isEmpty() && dropped.isEmpty() && unnamedByEnd.isEmpty()) {
      return statement;
    }
    copy(statement.span(), 0);
    out.add(sql.at(sql.size()));
    return Statement.parse(new Sql(sql.text(), sql.dialect(), out));
  }

  private void checkSize(int depth) throws SQLException {
    if (out.size() > sql.size() * 2L + MOST_ADDED_TOKENS
        || uses > tables.size() + MOST_ADDED_USES
        || depth > Statement.MAX_DEPTH) {
      throw Errors.refused(
          "The statement's views and CTEs are too large once written out. Use fewer levels of"
              + " them, or name its shard with /* shard: on=... */.");
    }
  }

  private void copy(Span span, int depth) throws SQLException {
    for (int i = span.from(); i < span.to(); ) {
      From.Table table = tables.get(i);
      Integer resume = dropped.get(i);
      if (resume != null) {
        needsSpace = true;
        i = resume;
      } else if (table != null) {
        derive(table, depth);
        i = table.span().to();
      } else {
        add(sql.at(i++));
      }
      Item item = resume == null ? unnamedByEnd.get(i) : null;
      if (item != null) {
        label(item);
      }
      String added = starsByEnd.getOrDefault(i, ordersByPlace.get(i));
      if (added != null) {
        write(added);
      }
    }
  }

  private void label(Item item) {
    Token label = Token.label(sql.tokens().subList(item.span().from(), item.span().to()));
    if (item.outermost() || label.name().length() <= LONGEST_NAME) {
      write("AS");
      add(label);
    }
  }

  private void derive(From.Table table, int depth) throws SQLException {
    uses++;
    checkSize(depth);
    Cte cte = table.cte();
    String name = Names.quote(table.name());
    write("(");
    if (cte == null) {
      view(Objects.requireNonNull(views.get(table.span().from())), name);
    } else if (cte.isRecursive() || !cte.columns().isEmpty()) {
      write(cte.isRecursive() ? "WITH RECURSIVE" : "WITH");
      copy(cte.span(), depth + 1);
      write("SELECT * FROM " + name);
    } else {
      // Past its name, AS and the parenthesis.
      copy(new Span(cte.span().from() + 3, cte.span().to() - 1), depth + 1);
    }
    write(") " + Names.quote(table.alias()));
    checkSize(depth);
  }

  private void view(View view, String name) {
    boolean named =
        view.query().body() instanceof Statement.Read read
            && read.query() instanceof Query.Select select
            && select.items().stream().map(Item::name).toList().equals(view.columns());
    if (!named) {
      String columns = Names.quoteAll(view.columns());
      write("WITH " + name + " (" + columns + ") AS (");
    }
    view.query().sql().tokens().subList(0, view.query().span().to()).forEach(this::add);
    if (!named) {
      write(") SELECT * FROM " + name);
    }
  }

  private void write(String text) {
    Sql written = Sql.fixed(" " + text, sql.dialect());
    out.addAll(written.tokens().subList(0, written.size()));
    needsSpace = true;
  }

  private void add(Token token) {
    out.add(needsSpace ? token.spaced() : token);
    needsSpace = false;
  }
}
