package dev.averti.plan;

import static dev.averti.plan.Merge.NONE;

import dev.averti.plan.Merge.Fold;
import dev.averti.plan.Merge.SortKey;
import dev.averti.plan.Relation.Ref;
import dev.averti.plan.Splice.Writer;
import dev.averti.plan.Template.Hole;
import dev.averti.schema.Column;
import dev.averti.sql.Expr;
import dev.averti.sql.Query;
import dev.averti.sql.Query.Item;
import dev.averti.sql.Query.Select;
import dev.averti.sql.Query.Term;
import dev.averti.sql.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plans a {@link Merge}. Each step gives null, or false, for a query that must be gathered. */
final class MergePlanner {
  /** A term of the shards' ORDER BY. */
  private record Sorted(SortKey key, Consumer<Writer> text) {}

  private final Analysis analysis;
  private final Bound bound;
  private final Select select;
  private final Block block;
  private final Splice splice;
  private final SortKeys keys;
  private final List<Sorted> order = new ArrayList<>();
  private final List<Fold> folds = new ArrayList<>();
  private final List<SortKey> finalOrder = new ArrayList<>();
  private @Nullable List<SortKey> groups;
  private String addedGrouping = "";

  private MergePlanner(Analysis analysis, Select select) {
    this.analysis = analysis;
    this.bound = analysis.bound;
    this.select = select;
    this.block = bound.block(select);
    this.splice = analysis.localSplice();
    this.keys = new SortKeys(analysis, select.items());
  }

  static @Nullable Merge plan(Analysis analysis) {
    Query query = analysis.query;
    Block top = analysis.bound.blockOf.get(query);
    // Each shard would draw the same numbers from a seed, and its own from a subquery's RAND().
    boolean varies =
        analysis.bound.blocks.stream().anyMatch(block -> block.isVolatile && !block.equals(top))
            || analysis.statement.calls().stream()
                .anyMatch(
                    c ->
                        c.name().equals("ROWNUM")
                            || (c.name().equals("RAND") && !c.arguments().isEmpty()));
    if (varies
        || analysis.assigns()
        || analysis.needsHome(query.span())
        || analysis.statement.sql().find("SQL_CALC_FOUND_ROWS") >= 0
        || inheritsOrder(analysis.bound, query)) {
      return null;
    }
    return query instanceof Select select
        ? new MergePlanner(analysis, select).plan()
        : concatenation(analysis);
  }

  /** MySQL keeps the order of a subquery that nothing else sorts. */
  private static boolean inheritsOrder(Bound bound, Query query) {
    if (!query.tail().orderBy().isEmpty()) {
      return false;
    }
    List<Query> inner = new ArrayList<>();
    if (query instanceof Query.Compound compound && compound.branches().size() == 1) {
      inner.addAll(compound.branches());
    } else if (query instanceof Select select && !bound.block(select).isAggregated()) {
      for (Relation relation : bound.block(select).relations) {
        if (relation instanceof Relation.Derived derived) {
          inner.add(derived.query);
        }
      }
    }
    return inner.stream().anyMatch(q -> !q.tail().orderBy().isEmpty() || inheritsOrder(bound, q));
  }

  private static @Nullable Merge concatenation(Analysis analysis) {
    Query.Tail tail = analysis.query.tail();
    List<Relation.Table> drivers = analysis.locality.ofQuery(analysis.query);
    if (drivers == null || !tail.orderBy().isEmpty()) {
      return null;
    }
    Hole limit = new Hole();
    Writer sql = analysis.localSplice().write().copy(0, tail.span().from()).hole(limit);
    sql.copy(tail.span().to(), analysis.statement.span().to());
    List<SortKey> none = List.of();
    return new Merge(
        new Targets(drivers),
        sql.done(),
        limit,
        0,
        none,
        null,
        List.of(),
        none,
        tail.offset(),
        tail.limit(),
        new AtomicReference<>(Shares.EVEN));
  }

  private @Nullable Merge plan() {
    List<Relation.Table> drivers = analysis.locality.ofQuery(select);
    if (drivers != null && sortsByGrouping()) {
      return null;
    }
    if (drivers != null && (!select.distinct() || sortsByWhatItSelects())) {
      return sortRows() ? merge(drivers) : null;
    }
    drivers = analysis.locality.ofRows(block, select.span());
    boolean simple =
        !block.opaque
            && !select.hasStar()
            && !select.rollup()
            && select.having() == null
            && block.windows.isEmpty()
            && select.distinct() != block.isAggregated()
            && select.groupBy().stream().noneMatch(Term::descending)
            && select.results().stream().allMatch(expr -> analysis.isRepeatable(expr.span()));
    return drivers != null && simple && foldGroups() ? merge(drivers) : null;
  }

  /** MariaDB lets GROUP BY ask for an order. */
  private boolean sortsByGrouping() {
    return select.tail().orderBy().isEmpty()
        && select.groupBy().stream()
            .anyMatch(
                term ->
                    term.descending()
                        || analysis.statement.sql().at(term.expr().span().to()).is("ASC"));
  }

  /** Under DISTINCT, a helper column must not tell apart rows that the user's columns do not. */
  private boolean sortsByWhatItSelects() {
    List<@Nullable Ref> selected = block.outputs.stream().map(Relation.Output::ref).toList();
    for (Term term : select.tail().orderBy()) {
      Expr expr = bound.meaning(term, block, false);
      Ref ref = bound.ref(expr);
      Column column = bound.column(expr);
      if (ref == null || column == null || !selected.contains(ref)) {
        return false;
      }
      if (column.collation() != null && !selectsPrimaryKey(ref.relation(), selected)) {
        return false;
      }
    }
    return true;
  }

  private static boolean selectsPrimaryKey(Relation relation, List<@Nullable Ref> selected) {
    if (!(relation instanceof Relation.Table table) || table.definition == null) {
      return false;
    }
    List<String> names =
        selected.stream()
            .filter(ref -> ref != null && ref.relation().equals(relation))
            .map(ref -> Objects.requireNonNull(ref).column().name())
            .toList();
    List<String> key = table.definition.primaryKey();
    return !key.isEmpty() && names.containsAll(key);
  }

  /** Every row comes whole from one shard, so only their order is left to settle. */
  private boolean sortRows() {
    List<Expr> grouping = meanings(select.groupBy(), true);
    for (Term term : select.tail().orderBy()) {
      Expr expr = bound.meaning(term, block, false);
      if (expr instanceof Expr.Value) {
        continue;
      }
      SortKey key = expr == null ? null : keys.key(expr, NONE, indexOf(expr, grouping) >= 0);
      if (expr == null || key == null || sortsByExtremeEnum(expr)) {
        return false;
      }
      // RAND() written twice would be drawn twice.
      boolean byHelper =
          !analysis.isRepeatable(expr.span()) && key.value() < 0 && key.value() != NONE;
      order.add(
          new Sorted(
              key.descending(term.descending()),
              byHelper ? w -> w.text(SortKeys.name(key.value())) : w -> w.operand(term.expr())));
    }
    return true;
  }

  /** Whether the server sorts MAX of an ENUM by its number or its text depends on its plan. */
  private boolean sortsByExtremeEnum(Expr expr) {
    Column column = SortKeys.isExtreme(expr) ? bound.column(expr.children().get(0)) : null;
    return column != null && (column.type().equals("enum") || column.type().equals("set"));
  }

  private @Nullable List<Expr> meanings(List<Term> terms, boolean grouping) {
    List<Expr> meanings = new ArrayList<>();
    for (Term term : terms) {
      Expr expr = bound.meaning(term, block, grouping);
      if (expr == null) {
        return null;
      }
      meanings.add(expr);
    }
    return meanings;
  }

  private int indexOf(Expr expr, @Nullable List<Expr> among) {
    return among == null
        ? -1
        : IntStream.range(0, among.size())
            .filter(i -> keys.same(among.get(i), expr))
            .findFirst()
            .orElse(-1);
  }

  /** A group may have rows on several shards. DISTINCT is a grouping by every column. */
  private boolean foldGroups() {
    List<Expr> items =
        select.items().stream().map(Item::expr).map(Objects::requireNonNull).toList();
    List<Expr> grouping =
        select.distinct() ? new ArrayList<>(items) : meanings(select.groupBy(), true);
    List<Expr> sorting = meanings(select.tail().orderBy(), false);
    if (grouping == null || sorting == null) {
      return false;
    }
    if (select.distinct()) {
      groupInsteadOfDistinct();
    }
    for (int i = 0; i < items.size(); i++) {
      if (!fold(items.get(i), i)) {
        return false;
      }
    }
    grouping.removeIf(Expr.Value.class::isInstance);
    List<SortKey> groupKeys = new ArrayList<>();
    for (Expr expr : grouping) {
      SortKey key = keys.key(expr, NONE, true);
      if (key == null) {
        return false;
      }
      groupKeys.add(key);
    }
    groups = groupKeys;
    return sortGroups(grouping, groupKeys, sorting);
  }

  private void groupInsteadOfDistinct() {
    for (int i = select.span().from(); i < select.items().get(0).span().from(); i++) {
      if (analysis.statement.sql().at(i).word().startsWith("DISTINCT")) {
        splice.replace(new Span(i, i + 1), writer -> writer.text(" "));
      }
    }
    List<String> positions =
        IntStream.rangeClosed(1, select.items().size()).mapToObj(Integer::toString).toList();
    addedGrouping = " GROUP BY " + String.join(", ", positions);
  }

  /** The shards sort by the groups, in the user's order if that names nothing else. */
  private boolean sortGroups(List<Expr> grouping, List<SortKey> groupKeys, List<Expr> sorting) {
    boolean byGroups =
        sorting.stream()
            .allMatch(expr -> expr instanceof Expr.Value || indexOf(expr, grouping) >= 0);
    List<Integer> unsorted = new ArrayList<>(IntStream.range(0, grouping.size()).boxed().toList());
    for (int i = 0; i < sorting.size(); i++) {
      Expr expr = sorting.get(i);
      boolean descending = select.tail().orderBy().get(i).descending();
      int group = indexOf(expr, grouping);
      if (byGroups && unsorted.remove(Integer.valueOf(group))) {
        order.add(new Sorted(groupKeys.get(group).descending(descending), w -> name(expr, w)));
      } else if (!byGroups && !(expr instanceof Expr.Value)) {
        SortKey key = group >= 0 ? groupKeys.get(group) : foldedKey(expr);
        if (key == null) {
          return false;
        }
        finalOrder.add(key.descending(descending));
      }
    }
    unsorted.forEach(i -> order.add(new Sorted(groupKeys.get(i), w -> name(grouping.get(i), w))));
    return true;
  }

  /** Writes an expression for ORDER BY, where an alias could hide a column's bare name. */
  private void name(Expr expr, Writer writer) {
    int position = keys.selected(expr);
    Ref ref = bound.ref(expr);
    if (position != NONE) {
      writer.text(Integer.toString(position + 1));
    } else if (ref != null) {
      writer.text(ref.sql());
    } else {
      writer.operand(expr);
    }
  }

  private @Nullable SortKey foldedKey(Expr expr) {
    if (select.distinct() || sortsByExtremeEnum(expr)) {
      return null;
    }
    int column = keys.column(expr);
    if (column < 0 && !fold(expr, column)) {
      return null;
    }
    for (Fold fold : folds) {
      if (fold instanceof Merge.Extreme extreme && extreme.column() == column) {
        return extreme.key();
      }
    }
    return keys.key(expr, column, false);
  }

  /** Plans how a column of a group's rows becomes one value. */
  private boolean fold(Expr expr, int column) {
    if (!(expr instanceof Expr.Call call && call.isAggregate())) {
      // Any row speaks for its group; but without GROUP BY a shard may have none to speak from.
      boolean hasRow = select.distinct() || !select.groupBy().isEmpty();
      return !expr.anyMatch(
          e ->
              (e instanceof Expr.Call inner && inner.isAggregate())
                  || (!hasRow && (e instanceof Expr.Column || e instanceof Expr.Subquery)));
    }
    if (SortKeys.isExtreme(call)) {
      SortKey key = keys.key(call, column, false);
      return key != null
          && folds.add(new Merge.Extreme(column, key.descending(call.name().equals("MAX"))));
    }
    if (call.distinct() || call.name().equals("COUNT")) {
      return !call.distinct() && folds.add(new Merge.Sum(column, false));
    }
    if (call.arguments().size() != 1 || analysis.hasHiddenDigits(call.arguments().get(0), block)) {
      return false;
    }
    Expr argument = call.arguments().get(0);
    boolean products = analysis.multiplies(argument, block);
    if (call.name().equals("AVG")) {
      int sum = keys.helper(writer -> writer.text("SUM(").operand(argument).text(")"));
      int count = keys.helper(writer -> writer.text("COUNT(").operand(argument).text(")"));
      return folds.addAll(
          List.of(
              new Merge.Sum(sum, products),
              new Merge.Sum(count, false),
              new Merge.Average(column, sum, count)));
    }
    return call.name().equals("SUM") && folds.add(new Merge.Sum(column, products));
  }

  private Merge merge(List<Relation.Table> drivers) {
    int itemsEnd = select.items().get(select.items().size() - 1).span().to();
    Query.Tail tail = select.tail();
    Hole limit = new Hole();
    Writer sql = splice.write().copy(0, itemsEnd).with(keys::write);
    sql.copy(itemsEnd, tail.span().from())
        .text(addedGrouping)
        .text(order.isEmpty() ? "" : " ORDER BY ");
    sql.each(
        order, ", ", (w, term) -> w.with(term.text()).text(term.key().descending() ? " DESC" : ""));
    sql.hole(limit).copy(tail.span().to(), analysis.statement.span().to());
    return new Merge(
        new Targets(drivers),
        sql.done(),
        limit,
        keys.count(),
        order.stream().map(Sorted::key).toList(),
        groups,
        folds,
        finalOrder,
        tail.offset(),
        tail.limit(),
        new AtomicReference<>(Shares.EVEN));
  }
}
