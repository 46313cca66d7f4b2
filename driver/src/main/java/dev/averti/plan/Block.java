package dev.averti.plan;

import dev.averti.plan.Relation.Output;
import dev.averti.sql.Expr;
import dev.averti.sql.Query.Select;
import java.util.ArrayList;
import java.util.List;

/** One SELECT, with what its names turned out to mean. */
final class Block {
  final Select select;
  final List<Relation> relations = new ArrayList<>();
  final List<Output> outputs = new ArrayList<>();
  final List<Expr.Call> aggregates = new ArrayList<>();
  final List<Expr.Window> windows = new ArrayList<>();

  /** Whether a star in it stands for columns that {@link #outputs} lacks. */
  boolean open;

  /** Whether an aggregate in it or in one of its subqueries may belong to another block. */
  boolean opaque;

  /** Whether its values depend on how many rows it has worked through, as {@code @n := @n + 1}. */
  boolean isVolatile;

  Block(Select select) {
    this.select = select;
  }

  boolean isAggregated() {
    return opaque || !aggregates.isEmpty() || !select.groupBy().isEmpty();
  }
}
