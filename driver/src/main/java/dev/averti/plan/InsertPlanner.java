package dev.averti.plan;

import dev.averti.plan.Insert.OnDuplicate;
import dev.averti.plan.Splice.Writer;
import dev.averti.plan.Template.Hole;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.ShardKey;
import dev.averti.sql.Expr;
import dev.averti.sql.Hints;
import dev.averti.sql.Query;
import dev.averti.sql.Span;
import dev.averti.sql.Statement;
import dev.averti.sql.Statement.Assignment;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import dev.averti.support.ServerErrors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Plans an INSERT or REPLACE. Whatever the target's shard could not work out by itself, or the
 * driver must know to choose that shard, is evaluated first and written in as a literal.
 */
final class InsertPlanner {
  private final Statement statement;
  private final Statement.Insert insert;
  private final Whole whole;
  private final Hints hints;
  private final Schema schema;
  private final Relation.Table target;
  private final Analysis analysis;
  private final InsertEvaluation evaluation;

  InsertPlanner(
      Statement statement, Statement.Insert insert, Whole whole, Hints hints, Schema schema)
      throws SQLException {
    this.statement = statement;
    this.insert = insert;
    this.whole = whole;
    this.hints = hints;
    this.schema = schema;
    this.target = Binder.table(insert.table(), schema);
    List<Expr> values = new ArrayList<>();
    insert.rows().forEach(row -> values.addAll(row.values()));
    insert.onDuplicate().forEach(assignment -> values.add(assignment.value()));
    List<Expr> subqueries = new ArrayList<>();
    values.forEach(value -> subqueries.addAll(value.find(Expr.Subquery.class)));
    Query query = insert.query();
    if (query != null && !subqueries.isEmpty()) {
      subqueries.add(new Expr.Subquery(query.span(), query));
    }
    this.analysis =
        new Analysis(
            statement,
            query == null || !subqueries.isEmpty()
                ? Query.Select.of(subqueries, statement.span(), null, null, null)
                : query,
            hints,
            schema);
    this.evaluation = new InsertEvaluation(analysis, insert, hints);
  }

  /** The columns that each row's values are for. */
  static List<String> columns(Statement.Insert insert, Definition table) {
    if (insert.columns() != null) {
      return insert.columns();
    }
    boolean defaults = !insert.rows().isEmpty() && insert.rows().get(0).values().isEmpty();
    return table.columns().stream()
        .filter(c -> c.visible() && !defaults)
        .map(Column::name)
        .toList();
  }

  static int position(List<String> columns, @Nullable Column column) {
    return IntStream.range(0, columns.size())
        .filter(i -> column != null && columns.get(i).equalsIgnoreCase(column.name()))
        .findFirst()
        .orElse(-1);
  }

  Action plan() throws SQLException {
    Definition table = target.definition;
    WriteRules.check(target, hints, schema);
    if (table == null && !isAtHand(statement.span())) {
      return intoTemporary();
    }
    if (table == null || (target.isHome() && isAtHand(statement.span()))) {
      return new Action.Direct(
          schema.map().home(),
          whole,
          table == null ? Action.Access.UNCOUNTED : Action.Access.WRITE,
          InsertIds.of(insert, table));
    }
    for (Assignment assignment : insert.onDuplicate()) {
      if (!isAtHand(assignment.valueSpan())) {
        throw Errors.refused(
            "ON DUPLICATE KEY UPDATE on "
                + table.name()
                + " reads a table or calls a routine that its shard may not have. Read the value"
                + " first, and bind it.");
      }
    }
    List<String> columns = columns(insert, table);
    List<Expr.Value> reassignedKeys = new UpsertRules(insert, target).check(table);
    if (insert.query() != null) {
      return fromQuery(insert.query(), table, columns, reassignedKeys.isEmpty());
    }
    List<Expr> unknown = unknownValues(table, columns);
    return unknown.isEmpty()
        ? rows(table, columns, reassignedKeys)
        : evaluation.ofValues(unknown, table, columns);
  }

  /** A table that has no definition is temporary, or home will say that it is missing. */
  private Action intoTemporary() throws SQLException {
    Query query = insert.query();
    if (query == null || !insert.onDuplicate().isEmpty()) {
      return new Action.Unreadable(
          "A write to the temporary table %s can read other shards only as a plain INSERT ... SELECT. Read the values first, and bind them."
              .formatted(target.node.name()));
    }
    return evaluation.ofRows(query, List.of());
  }

  /** Whether each shard that may run the statement has all that the span reads. */
  private boolean isAtHand(Span span) {
    return analysis.bound.tablesIn(span).stream()
            .allMatch(table -> table.reference || (table.isHome() && target.isHome()))
        && (target.isHome() || !analysis.needsHome(span));
  }

  private List<Column> keyColumns() {
    return target.key == null ? List.of() : target.key.columns();
  }

  private List<Expr> unknownValues(Definition table, List<String> columns) throws SQLException {
    Map<Integer, Column> keyAt = new HashMap<>();
    keyColumns().forEach(column -> keyAt.put(position(columns, column), column));
    Indexing.columns(target.indexes)
        .forEach(column -> keyAt.put(position(columns, column), column));
    int idAt = target.isHome() ? -1 : position(columns, table.autoIncrement());
    List<Expr> unknown = new ArrayList<>();
    for (int r = 0; r < insert.rows().size(); r++) {
      List<Expr> values = insert.rows().get(r).values();
      if (values.size() != columns.size()) {
        throw new SQLException(
            "Column count doesn't match value count at row " + (r + 1),
            "21S01",
            ServerErrors.WRONG_VALUE_COUNT);
      }
      for (int i = 0; i < values.size(); i++) {
        Expr value = values.get(i);
        Column key = keyAt.get(i);
        boolean plain =
            key != null ? KeyConditions.isKeyValue(value, key) : value instanceof Expr.Value;
        if (plain || value.is(Expr.Operator.DEFAULT)) {
          continue;
        }
        boolean needed = key != null || i == idAt;
        if (needed && value.anyMatch(Expr.Column.class::isInstance)) {
          throw Errors.refused(
              "The value of "
                  + table.name()
                  + "."
                  + columns.get(i)
                  + " is computed from another column, but Averti must know it to place or index the row. Give it"
                  + " as a value or a parameter.");
        }
        if (needed
            || !isAtHand(value.span())
            || (target.reference && !isSameEverywhere(value.span()))) {
          unknown.add(value);
        }
      }
    }
    return unknown;
  }

  /** A subquery with a LIMIT could choose other rows from another copy. */
  private boolean isSameEverywhere(Span span) {
    return analysis.isRepeatable(span) && analysis.bound.tablesIn(span).isEmpty();
  }

  private Action fromQuery(Query query, Definition table, List<String> columns, boolean keepsKey)
      throws SQLException {

    List<Relation.Table> drivers = keepsKey ? localDrivers(query, table, columns) : null;
    if (drivers != null) {
      if (schema.isRehearsed()) {
        schema.keyQuery = KeyQuery.ofCopy(statement, query, columns, target.key());
      }
      Writer sql =
          upToColumns(analysis.localSplice(), columns)
              .copy(insert.afterColumns(), statement.span().to());
      Change.Spread spread =
          new Change.Spread(new Targets(drivers), sql.done(), null, false, null, null, null, null);
      return new Change(
          table,
          target.key,
          analysis.route,
          null,
          spread,
          null,
          SourceLocks.NEVER,
          List.of(),
          null,
          null,
          Set.of(),
          orphaning(table),
          Indexing.NONE,
          true,
          false);
    }
    return evaluation.ofRows(query, InsertEvaluation.types(table, columns));
  }

  /** The query's drivers, if each shard's rows belong on that same shard and need no ids. */
  private @Nullable List<Relation.Table> localDrivers(
      Query query, Definition table, List<String> columns) {
    ShardKey key = target.key;
    Column id = table.autoIncrement();
    if (key == null
        || id != null
        || !target.indexes.isEmpty()
        || !analysis.query.equals(query)
        || query.tail().limit() != null
        || !analysis.isRepeatable(query.span())) {
      return null;
    }
    int keyAt = position(columns, key.column());
    Relation.Ref source = keyAt < 0 ? null : analysis.bound.origin(query, keyAt);
    List<Relation.Table> drivers = analysis.locality.ofQuery(query);
    return source != null
            && source.isKey()
            && List.of(source.table()).equals(drivers)
            && source.table().key().placesLike(key)
            && source.column().type().equals(key.column().type())
            && source.column().unsigned() == key.column().unsigned()
            && source.column().size() == key.column().size()
            && (key.column().nullable() || !source.column().nullable())
        ? drivers
        : null;
  }

  private Action rows(Definition table, List<String> given, List<Expr.Value> reassignedKeys)
      throws SQLException {
    ShardKey key = target.key;
    Column id = table.autoIncrement();
    int idAt = position(given, id);
    List<String> columns = new ArrayList<>(given);
    if (id != null && idAt < 0) {
      columns.add(id.name());
    }
    Splice splice = analysis.splice;
    Template byDefault = splice.write().text("DEFAULT").done();
    List<Insert.Row> rows = new ArrayList<>();
    for (Statement.Row row : insert.rows()) {
      Hole hole = new Hole();
      Writer text = splice.write().text("(");
      for (int i = 0; i < columns.size(); i++) {
        text.text(i == 0 ? "" : ",");
        if (i == given.size()) {
          text.hole(hole, byDefault);
        } else if (i == idAt) {
          text.hole(hole, splice.write().copy(row.values().get(i).span()).done());
        } else {
          text.copy(row.values().get(i).span());
        }
      }
      rows.add(
          new Insert.Row(
              text.text(")").done(), keyValues(row, given, table), value(row, idAt), hole));
    }
    Writer head = upToColumns(splice, columns).text(" VALUES ");
    Span tail = new Span(insert.rows().get(rows.size() - 1).span().to(), statement.span().to());
    boolean repeatable =
        isSameEverywhere(tail)
            && WriteRules.isRepeatable(table, schema)
            && table.columns().stream()
                .noneMatch(
                    c ->
                        WriteRules.hasVaryingDefault(c)
                            && (position(given, c) < 0 || statement.sql().find("DEFAULT") >= 0));
    return new Insert(
        table,
        key,
        whole,
        insert.columns() != null,
        head.done(),
        rows,
        splice.write().copy(tail).done(),
        onDuplicate(),
        insert.ignore(),
        assigned(),
        reassignedKeys,
        orphaning(table),
        Indexing.ofInsert(insert, given, target.indexes),
        repeatable,
        hintedShard());
  }

  private List<Expr.@Nullable Value> keyValues(
      Statement.Row row, List<String> given, Definition table) throws SQLException {
    List<Expr.@Nullable Value> values = new ArrayList<>();
    for (Column column : keyColumns()) {
      Expr.Value value = value(row, position(given, column));
      if (value == null && column.computedDefault()) {
        throw Errors.refused(
            "The INSERT leaves the shard key %s.%s to a default that only the server knows. Give it a value."
                .formatted(table.name(), column.name()));
      }
      values.add(value);
    }
    return values;
  }

  private int hintedShard() throws SQLException {
    Object hint = hints.key();
    BitSet shards =
        target.key == null || hint == null ? null : Route.hintedShards(target.key, hint);
    return shards != null && shards.cardinality() == 1 ? shards.nextSetBit(0) : ShardKey.UNKNOWN;
  }

  /** Always names the columns, in case a server has them in another order than we route by. */
  private Writer upToColumns(Splice splice, List<String> columns) {
    return splice
        .write()
        .copy(0, insert.table().span().to())
        .text(" (")
        .each(columns, ", ", (w, column) -> w.text(Names.quote(column)))
        .text(")");
  }

  private static Expr.@Nullable Value value(Statement.Row row, int position) {
    return position >= 0 && row.values().get(position) instanceof Expr.Value value ? value : null;
  }

  private List<Orphaning> orphaning(Definition table) throws SQLException {
    return Orphaning.of(table, insert.replace(), assigned(), schema);
  }

  private Set<String> assigned() {
    return Orphaning.columns(insert.onDuplicate());
  }

  private OnDuplicate onDuplicate() {
    if (!insert.onDuplicate().isEmpty()) {
      return OnDuplicate.UPDATE;
    }
    return insert.replace()
        ? OnDuplicate.REPLACE
        : insert.ignore() ? OnDuplicate.IGNORE : OnDuplicate.FAIL;
  }
}
