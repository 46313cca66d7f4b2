package dev.averti.sql;

import dev.averti.sql.Expansion.View;
import dev.averti.sql.Query.Item;
import dev.averti.sql.Query.Select;
import dev.averti.sql.Query.Term;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A view's ORDER BY, in terms that the query over it can use.
 *
 * @param view with a further column for each value that it sorts by but does not show
 * @param terms each a quoted column, with its direction
 */
record ViewOrder(View view, List<String> terms) {
  /** Whether the order of this query's rows matters, and it has none of its own. */
  static boolean canPassTo(Select select) {
    return select.tail().orderBy().isEmpty()
        && (select.items().get(0).outermost() || select.tail().limit() != null)
        && !isAggregated(select);
  }

  /** Null if it has no order, or keeps it as a derived table, since no server can merge it. */
  static @Nullable ViewOrder of(View view) throws SQLException {
    if (!(view.query().body() instanceof Statement.Read read
            && read.query() instanceof Select select)
        || select.tail().orderBy().isEmpty()
        || select.tail().limit() != null
        || select.distinct()
        || select.hasStar()
        || isAggregated(select)) {
      return null;
    }
    Sql sql = view.query().sql();
    List<String> columns = new ArrayList<>(view.columns());
    List<String> values = new ArrayList<>();
    select.items().forEach(item -> values.add(value(item, sql).strip()));
    List<String> terms = new ArrayList<>();
    StringBuilder added = new StringBuilder();
    for (Term term : select.tail().orderBy()) {
      String value = meaning(term.expr(), select, sql).strip();
      if (!values.contains(value)) {
        String name = "_averti_order" + terms.size();
        values.add(value);
        columns.add(name);
        added.append(", (").append(value).append(") AS ").append(name);
      }
      terms.add(
          Names.quote(columns.get(values.indexOf(value))) + (term.descending() ? " DESC" : ""));
    }
    int end = select.items().get(select.items().size() - 1).span().to();
    String query = text(sql, 0, end) + added + text(sql, end, view.query().span().to());
    return new ViewOrder(
        new View(Statement.parse(Sql.fixed(query, sql.dialect())), columns), terms);
  }

  String clause(String alias) {
    return terms.stream()
        .map(term -> Names.quote(alias) + "." + term)
        .collect(Collectors.joining(", ", "ORDER BY ", ""));
  }

  private static boolean isAggregated(Select select) {
    return !select.groupBy().isEmpty()
        || select.results().stream()
            .flatMap(result -> result.find(Expr.Call.class).stream())
            .anyMatch(Expr.Call::isAggregate);
  }

  /** A term without positions and aliases. A server prints a view's columns with their tables. */
  private static String meaning(Expr term, Select select, Sql sql) {
    if (term instanceof Expr.Value value
        && value.form() == Expr.Value.Form.PLAIN
        && value.token().value() instanceof Long position) {
      return value(select.items().get(position.intValue() - 1), sql);
    }
    StringBuilder text = new StringBuilder();
    int from = term.span().from();
    List<Expr.Column> names = term.find(Expr.Column.class);
    names.sort(Comparator.comparingInt(column -> column.span().from()));
    for (Expr.Column column : names) {
      Item named =
          select.items().stream()
              .filter(item -> column.table() == null && column.name().equalsIgnoreCase(item.name()))
              .findFirst()
              .orElse(null);
      if (named != null) {
        text.append(text(sql, from, column.span().from()));
        text.append(" (").append(value(named, sql)).append(')');
        from = column.span().to();
      }
    }
    return text + text(sql, from, term.span().to());
  }

  private static String value(Item item, Sql sql) {
    Span span = Objects.requireNonNull(item.expr()).span();
    return text(sql, span.from(), span.to());
  }

  private static String text(Sql sql, int from, int to) {
    return sql.tokens().subList(from, to).stream()
        .map(token -> token.lead() + token.text())
        .collect(Collectors.joining());
  }
}
