package dev.averti.it.generated;

import static dev.averti.it.generated.Kind.INT;
import static java.util.stream.Collectors.joining;

import dev.averti.it.kit.Comparison;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Queries whose answer the rows determine, but for row order and the spelling of equal texts. */
final class Queries {
  private static final String NAMES_A_COLUMN = "(?s).*[tdx]\\d+\\..*";

  /** SQL with {@link Text#bindable} marks, and its columns by their names. */
  record Query(String sql, List<Term> columns, boolean ordered) {
    Comparison comparison() {
      return new Comparison(ordered, columns.stream().anyMatch(Term::anySpelling));
    }
  }

  /** What follows FROM, or a part of it. */
  record From(String sql, Scope scope) {}

  /** Where a query stands, which limits its shape. */
  private enum Place {
    STATEMENT,
    DERIVED,
    /** In a condition or a set operation, where it may have no LIMIT. */
    OPERAND
  }

  final Expressions expressions;
  private final Dice dice;
  private final List<Table> tables;
  private final List<From> commonTables = new ArrayList<>();

  Queries(Dice dice) {
    this(dice, Table.ALL, Table.VIEWS);
  }

  /** Reads only these tables and views, as the subqueries of a write must. */
  Queries(Dice dice, List<Table> tables, List<Table> views) {
    this.dice = dice;
    this.expressions = new Expressions(dice, this);
    this.tables = new ArrayList<>(views);
    for (Table table : tables) {
      // Tables with more rows come up more often, so that most answers have some.
      for (int i = 0; i <= table.rows() / 2; i++) {
        this.tables.add(table);
      }
    }
  }

  /** A whole SELECT statement. */
  Query statement() {
    int depth = dice.pick(List.of(0, 0, 1, 1, 1, 2));
    String with = dice.maybe(12, () -> with(Math.max(0, depth - 1)));
    Query query = query(dice.some(4, expressions::kind), depth, Place.STATEMENT);
    return new Query(with + query.sql, query.columns, query.ordered);
  }

  private String with(int depth) {
    String name = dice.name("w");
    if (dice.percent(25)) {
      From start = table();
      From step = table();
      String sql =
          "WITH RECURSIVE %s (c1, c2) AS (SELECT %s, 0 FROM %s WHERE %s UNION SELECT %s, c2 + 1 FROM %1$s JOIN %s ON %s = c1 WHERE c2 < 2) "
              .formatted(
                  name,
                  anInteger(start),
                  start.sql,
                  expressions.condition(start.scope, 0),
                  anInteger(step),
                  step.sql,
                  anInteger(step));
      commonTables.add(new From(name, Scope.of(List.of(new Term("c1", INT), new Term("c2", INT)))));
      return sql;
    }
    Query body = derived(depth);
    commonTables.add(new From(name, Scope.of(body.columns)));
    return "WITH %s AS (%s) ".formatted(name, body.sql);
  }

  private String anInteger(From from) {
    return expressions.column(from.scope, INT).sql();
  }

  private Query derived(int depth) {
    List<Kind> kinds = new ArrayList<>(List.of(INT));
    kinds.addAll(dice.some(3, expressions::kind));
    return query(kinds, depth, Place.DERIVED);
  }

  /** A query for EXISTS, IN or ANY, which may refer to the outer scope. */
  String subquery(Scope outer, List<Kind> kinds, int depth) {
    return dice.percent(10)
        ? setOperation(kinds, depth).sql
        : select(outer, kinds, depth, Place.OPERAND).sql;
  }

  /** A subquery that gives at most one row. */
  Term scalar(Scope outer, Kind kind, int depth) {
    From from = from(depth, 15);
    String rest = " FROM " + from.sql + where(from.scope, outer, depth);
    if (dice.percent(70)) {
      Term value = expressions.aggregate(from.scope, kind, "");
      return value.as("(SELECT " + value.sql() + rest + ")");
    }
    Term value = expressions.column(from.scope, kind).representative();
    return value.as(
        "(SELECT %s AS c1%s ORDER BY 1%s LIMIT 1)".formatted(value.sql(), rest, direction()));
  }

  private Query query(List<Kind> kinds, int depth, Place place) {
    if (dice.percent(88)) {
      return select(Scope.EMPTY, kinds, depth, place);
    }
    Query query = setOperation(kinds, depth);
    return dice.percent(40) ? sorted(query, List.of(), place) : query;
  }

  private Query setOperation(List<Kind> kinds, int depth) {
    StringBuilder sql = new StringBuilder(operand(kinds, depth));
    for (int i = dice.percent(80) ? 1 : 2; i > 0; i--) {
      sql.append(
          dice.pick(" UNION ", " UNION ", " UNION ALL ", " UNION ALL ", " INTERSECT ", " EXCEPT "));
      sql.append(operand(kinds, 0));
    }
    List<Term> columns = kinds.stream().map(kind -> new Term("", kind).representative()).toList();
    return new Query(sql.toString(), named(columns), false);
  }

  private String operand(List<Kind> kinds, int depth) {
    return select(Scope.EMPTY, kinds, depth, Place.OPERAND).sql;
  }

  private Query select(Scope outer, List<Kind> kinds, int depth, Place place) {
    From from = from(depth, place == Place.OPERAND ? 20 : 45);
    Scope scope = from.scope;
    String rest = " FROM " + from.sql + where(scope, outer, depth);
    List<Term> items = new ArrayList<>();
    List<Term> unselected = new ArrayList<>();
    int shape = dice.below(100);
    if (shape < 32) {
      rest += groups(scope, kinds, items, place);
    } else {
      boolean windows = shape < 42 && place != Place.OPERAND;
      for (Kind kind : kinds) {
        items.add(
            windows && dice.percent(60)
                ? window(scope, kind)
                : expressions.value(scope, kind, depth));
      }
      if (items.stream().filter(item -> item.sql().contains(" OVER (")).count() > 2) {
        // On MariaDB 10.11 an empty window changes the values of two others beside it.
        String partition = "OVER (PARTITION BY " + scope.keys().get(0).sql() + ")";
        items.replaceAll(item -> item.as(item.sql().replace("OVER ()", partition)));
      }
      unselected.add(expressions.value(scope, expressions.kindIn(scope), 0));
    }
    boolean distinct = dice.percent(12);
    boolean sorted = place != Place.OPERAND && dice.percent(place == Place.STATEMENT ? 50 : 20);
    boolean plain = place == Place.STATEMENT && !sorted && !distinct;
    if (plain && dice.percent(15)) {
      rest = rest.replaceFirst("( GROUP BY \\w+\\.\\w+(, \\w+\\.\\w+)*)$", "$1 WITH ROLLUP");
    }
    // With DISTINCT, MariaDB 10.11 can give another AVG than without, and rows that HAVING rules
    // out.
    distinct &= items.stream().noneMatch(item -> item.sql().contains("AVG("));
    // With DISTINCT over nothing but constants, it can give the one row that an OFFSET skips.
    distinct &= !sorted || items.stream().anyMatch(item -> item.sql().matches(NAMES_A_COLUMN));
    if (distinct) {
      items.replaceAll(Term::representative);
      unselected.clear();
    } else if (!sorted && shape >= 42 && place != Place.OPERAND && dice.percent(20)) {
      items.add(expressions.column(scope, Kind.JSON));
    }
    // A constant cannot be sorted by, as a number there is a position.
    unselected.removeIf(term -> !term.sql().matches(NAMES_A_COLUMN) || dice.percent(60));
    boolean aliases = sorted || place != Place.STATEMENT || dice.percent(60);
    String list =
        IntStream.range(0, items.size())
            .mapToObj(i -> items.get(i).sql() + (aliases ? " AS c" + (i + 1) : ""))
            .collect(joining(", "));
    if (plain
        && shape >= 42
        && scope.columns().stream().noneMatch(Term::anySpelling)
        && dice.percent(15)) {
      list = "*, " + list;
    }
    Query query =
        new Query((distinct ? "SELECT DISTINCT " : "SELECT ") + list + rest, named(items), false);
    query = sorted ? sorted(query, unselected, place) : query;
    // With one table and no subquery, a bare name can only be that table's column.
    if (from.sql.matches("\\w+ t\\d+") && !query.sql.contains("(SELECT") && dice.percent(40)) {
      String qualifier = from.sql.substring(from.sql.indexOf(' ') + 1) + ".";
      return new Query(query.sql.replace(qualifier, ""), query.columns, query.ordered);
    }
    return query;
  }

  /** Fills the select list of a grouped query, and returns its GROUP BY and HAVING. */
  private String groups(Scope scope, List<Kind> kinds, List<Term> items, Place place) {
    List<String> keys = new ArrayList<>();
    boolean grouped = dice.percent(75);
    for (Kind kind : kinds) {
      if (grouped && !scope.columns(kind).isEmpty() && dice.percent(keys.isEmpty() ? 70 : 25)) {
        Term key =
            dice.percent(75) ? expressions.column(scope, kind) : expressions.value(scope, kind, 0);
        items.add(key.representative());
        keys.add(key.sql().matches("\\w+\\.\\w+") ? key.sql() : String.valueOf(items.size()));
      } else {
        Term value = expressions.aggregate(scope, kind, "");
        items.add(
            kind.isNumber() && kind != Kind.FLOAT && dice.percent(20)
                ? value.as(
                    "(%s - %s)"
                        .formatted(value.sql(), expressions.aggregate(scope, kind, "").sql()))
                : value);
      }
    }
    if (grouped && !scope.keys().isEmpty() && (keys.isEmpty() || dice.percent(15))) {
      keys.add(dice.pick(scope.keys()).sql());
    }
    if (place == Place.STATEMENT && dice.percent(30)) {
      items.add(expressions.quotient(scope));
    }
    Term tested =
        expressions.aggregate(scope, dice.percent(70) ? INT : expressions.kindIn(scope), "");
    return (keys.isEmpty() ? "" : " GROUP BY " + keys.stream().distinct().collect(joining(", ")))
        + dice.maybe(
            22,
            () ->
                " HAVING "
                    + tested.sql()
                    + expressions.operator()
                    + expressions.literal(tested.kind()));
  }

  /** A function whose value is the same for rows that tie. */
  private Term window(Scope scope, Kind kind) {
    String over =
        " OVER (%s%s)"
            .formatted(
                dice.maybe(70, () -> "PARTITION BY " + dice.pick(scope.keys()).sql()),
                dice.maybe(60, () -> " ORDER BY " + dice.pick(scope.keys()).sql() + direction()));
    return kind == INT && over.contains("ORDER") && dice.percent(50)
        ? new Term(dice.pick("RANK()", "DENSE_RANK()") + over, INT)
        : expressions.aggregate(scope, kind, over);
  }

  /** Sorts by every column, so that only equal rows tie. */
  private Query sorted(Query query, List<Term> unselected, Place place) {
    List<String> keys = new ArrayList<>();
    for (int i = 1; i <= query.columns.size(); i++) {
      keys.add(dice.below(i), dice.pick("c", "") + i + direction());
    }
    unselected.forEach(term -> keys.add(0, term.sql() + direction()));
    String limit =
        dice.maybe(
            place == Place.STATEMENT ? 55 : 100,
            () ->
                dice.pick(" LIMIT %s", " LIMIT %s", " LIMIT %2$s, %1$s", " LIMIT %s OFFSET %s")
                    .formatted(
                        Text.bindable("" + (1 + dice.below(8))),
                        Text.bindable("" + dice.below(3))));
    return new Query(
        query.sql + " ORDER BY " + String.join(", ", keys) + limit,
        query.columns.stream().map(Term::representative).toList(),
        true);
  }

  private String direction() {
    return dice.pick("", "", " DESC");
  }

  private static List<Term> named(List<Term> items) {
    return IntStream.range(0, items.size()).mapToObj(i -> items.get(i).as("c" + (i + 1))).toList();
  }

  private String where(Scope scope, Scope outer, int depth) {
    List<String> conditions = new ArrayList<>();
    if (!outer.columns().isEmpty() && dice.percent(60)) {
      conditions.add(expressions.link(outer, scope));
    }
    if (dice.percent(depth > 0 ? 70 : 45)) {
      conditions.add(expressions.condition(dice.percent(15) ? scope.and(outer) : scope, depth));
    }
    return conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions);
  }

  /** One source, or with the given chance a join of two or three. */
  From from(int depth, int joinChance) {
    From first = source(depth);
    if (!dice.percent(joinChance)) {
      return first;
    }
    From two = join(first, source(depth), depth);
    if (dice.percent(75)) {
      return two;
    }
    return dice.percent(70)
        ? join(two, source(0), 0)
        : join(source(0), new From("(" + two.sql + ")", two.scope), 0);
  }

  private From join(From left, From right, int depth) {
    Scope both = left.scope.and(right.scope);
    boolean twoTables = left.sql.matches("\\w+ t\\d+") && right.sql.matches("\\w+ t\\d+");
    String type = dice.pick(" JOIN ", " JOIN ", " LEFT JOIN ", " LEFT JOIN ", " RIGHT JOIN ");
    if (twoTables && dice.percent(15)) {
      return new From(
          dice.pick(
                  "%s" + type + "%s USING (k)",
                  "%s" + type + "%s USING (id)",
                  "%s CROSS JOIN %s",
                  "(%s, %s)")
              .formatted(left.sql, right.sql),
          both);
    }
    String on =
        expressions.link(left.scope, right.scope)
            + dice.maybe(
                30,
                () ->
                    dice.pick(" AND ", " AND ", " AND ", " OR ")
                        + expressions.condition(both, depth / 2));
    return new From(left.sql + type + right.sql + " ON " + on, both);
  }

  private From source(int depth) {
    if (!commonTables.isEmpty() && dice.percent(55)) {
      From common = dice.pick(commonTables);
      String alias = dice.name("x");
      return new From(common.sql + " " + alias, common.scope.qualified(alias));
    }
    if (depth > 0 && dice.percent(25)) {
      Query query = derived(depth - 1);
      String alias = dice.name("d");
      return new From("(" + query.sql + ") " + alias, Scope.of(query.columns).qualified(alias));
    }
    return table();
  }

  private From table() {
    Table table = dice.pick(tables);
    String alias = dice.name("t");
    return new From(table.name() + " " + alias, table.as(alias));
  }
}
