package dev.averti.plan;

import dev.averti.plan.Gather.Selectivity;
import dev.averti.plan.Relation.Filter;
import dev.averti.plan.Relation.Ref;
import dev.averti.plan.Splice.Writer;
import dev.averti.sql.Expr;
import dev.averti.sql.Expr.Operator;
import dev.averti.sql.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** As much of a table's filters as a shard can apply to that table alone. */
final class Pushdown {
  private final Analysis analysis;
  private final Relation.Table table;
  private final List<Consumer<Writer>> conditions = new ArrayList<>();
  private Selectivity selectivity = Selectivity.NONE;

  Pushdown(Analysis analysis, Relation.Table table) {
    this.analysis = analysis;
    this.table = table;
    for (Filter filter : table.filters) {
      Consumer<Writer> condition = implied(filter.condition(), filter);
      if (condition != null) {
        conditions.add(condition);
        boolean equality =
            filter.condition().is(Operator.EQUALS) || filter.condition().is(Operator.IN);
        selectivity =
            equality || selectivity == Selectivity.EQUALITY
                ? Selectivity.EQUALITY
                : Selectivity.OTHER;
      }
    }
  }

  Selectivity selectivity() {
    return selectivity;
  }

  /** Writes each condition after an AND. */
  void write(Writer writer) {
    writer.with(analysis.ownRows.and(List.of(table)));
    conditions.forEach(condition -> writer.text(" AND ").with(condition));
  }

  /** The condition round this expression that every row which the shards send has met, or null. */
  @Nullable Expr applied(Expr inner) {
    return table.filters.stream()
        .filter(filter -> filter.via().equals(table) && !filter.nullable())
        .map(Filter::condition)
        .filter(condition -> condition.span().contains(inner.span()) && isWhole(condition))
        .filter(condition -> !condition.anyMatch(Expr.Subquery.class::isInstance))
        .findFirst()
        .orElse(null);
  }

  /** Whether a condition on the table goes to the shards with nothing left out. */
  boolean isWhole(Expr condition) {
    return condition.anyMatch(Expr.Column.class::isInstance)
        && analysis.isRepeatable(condition.span())
        && !condition.anyMatch(
            expr ->
                (expr instanceof Expr.Subquery && !isLocal(expr.span()))
                    || (expr instanceof Expr.Variable && analysis.assigns())
                    || (expr instanceof Expr.Call call && call.isAggregate())
                    || (expr instanceof Expr.Column
                        && !analysis.bound.isColumnOf(expr, List.of(table))));
  }

  /**
   * Whether a subquery depends on no outer table but this, and has its rows on this one's shard.
   */
  private boolean isLocal(Span subquery) {
    return table.key != null
        && !analysis.assigns()
        && analysis.bound.isClosedBut(table, subquery)
        && analysis.bound.blocks.stream().noneMatch(block -> block.opaque)
        && analysis
            .links
            .followInside(table, subquery)
            .containsAll(
                analysis.bound.tablesIn(subquery).stream()
                    .filter(inner -> !inner.reference)
                    .toList());
  }

  /** A condition on the table alone that holds wherever this one does, or null. */
  private @Nullable Consumer<Writer> implied(Expr condition, Filter filter) {
    boolean or = condition.is(Operator.OR);
    if (filter.via().equals(table)
        && (!filter.nullable() || condition.rejectsNull())
        && isWhole(condition)) {
      return writer -> writer.text("(").copy(condition.span()).text(")");
    }
    if (!or && !condition.is(Operator.AND)) {
      return filter.via().equals(table) ? null : throughDerived(condition, filter);
    }
    List<Consumer<Writer>> parts =
        condition.children().stream()
            .map(c -> implied(c, filter))
            .filter(Objects::nonNull)
            .toList();
    if (parts.isEmpty() || (or && parts.size() < condition.children().size())) {
      return null;
    }
    return writer -> writer.text("(").each(parts, or ? " OR " : " AND ", Writer::with).text(")");
  }

  /** Only equality is sure to treat alike the texts that a derived table groups as one. */
  private @Nullable Consumer<Writer> throughDerived(Expr condition, Filter filter) {
    List<Expr> operands = condition.children();
    if ((!condition.is(Operator.EQUALS) && !condition.is(Operator.IN))
        || !analysis.bound.isColumnOf(operands.get(0), List.of(filter.via()))
        || !operands.stream().skip(1).allMatch(Expr.Value.class::isInstance)) {
      return null;
    }
    for (Ref target : analysis.bound.targets(analysis.bound.ref(operands.get(0)))) {
      // A UNION turns an ENUM into text, and a FLOAT may become a DOUBLE.
      if (target.relation().equals(table)
          && !target.column().type().matches("enum|set|float|bit|json")) {
        List<Expr> values = operands.subList(1, operands.size());
        return writer ->
            writer
                .text(target.sql() + " IN (")
                .each(values, ",", (w, v) -> w.copy(v.span()))
                .text(")");
      }
    }
    return null;
  }
}
