package dev.averti.plan;

import dev.averti.plan.Template.Hole;
import dev.averti.sql.Expr;
import dev.averti.sql.Span;
import dev.averti.sql.Sql;
import dev.averti.sql.Statement;
import dev.averti.support.Errors;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** What MATCH ... AGAINST can do, given that each shard has an index of its own rows alone. */
final class FullText {
  private FullText() {}

  /** A search may filter. Its score comes from statistics that each shard has its own of. */
  static void refuseRelevance(Statement statement, Bound bound) throws SQLException {
    // Without ORDER BY, a natural-language search gives its rows best first, and LIMIT the best.
    boolean ranks =
        statement.sql().find("BOOLEAN", "MODE") < 0
            && bound.blocks.stream()
                // A write's own LIMIT may take any of the rows.
                .skip(statement.body() instanceof Statement.Change ? 1 : 0)
                .map(block -> block.select.tail())
                .anyMatch(tail -> tail.limit() != null && tail.orderBy().isEmpty());
    for (Expr.Call call : statement.calls()) {
      Relation.Table table = searched(call, bound);
      if (table != null
          && isSpread(table)
          && (ranks
              || table.filters.stream()
                  .noneMatch(filter -> tests(filter.condition(), call, statement.sql())))) {
        throw Errors.refused(
            "The relevance that MATCH gives depends on all the rows of "
                + table.node.name()
                + ", which no shard has. Use MATCH ... AGAINST only as a condition, and give a LIMIT an ORDER BY.");
      }
    }
  }

  static void refuseExpansion(Statement statement, Bound bound) throws SQLException {
    for (Expr.Call call : statement.calls()) {
      Relation.Table table = searched(call, bound);
      if (table != null
          && isSpread(table)
          && statement.sql().has(call.span().to() - 3, "QUERY", "EXPANSION")) {
        throw Errors.refused(
            "WITH QUERY EXPANSION takes its words from all the rows of "
                + table.node.name()
                + ", which no shard has. Search without it, then again for the words that you choose.");
      }
    }
  }

  /**
   * A gather's copy has no full-text index. It needs none for a condition that the shards have
   * applied, which holds of all its rows.
   */
  static void leaveToShards(
      Analysis analysis, Relation.Table table, Pushdown pushdown, Hole copy, Splice finish) {
    for (Expr.Call call : analysis.statement.calls()) {
      if (!table.equals(searched(call, analysis.bound))) {
        continue;
      }
      Expr applied = pushdown.applied(call);
      Span span = applied == null ? call.span() : applied.span();
      Template itself = analysis.splice.write().copy(span).done();
      Template.Piece piece =
          out -> {
            if (!out.fills(copy)) {
              out.add(itself);
            } else if (applied != null) {
              out.add("TRUE");
            } else {
              throw Errors.refused(
                  "The statement needs a copy of "
                      + table.node.name()
                      + ", which has no full-text index. Make MATCH ... AGAINST a condition on that table alone, joined to the others by AND.");
            }
          };
      finish.replace(span, writer -> writer.piece(piece));
    }
  }

  /** Null unless the call is a MATCH. */
  private static Relation.@Nullable Table searched(Expr.Call call, Bound bound) {
    Relation.Ref column =
        call.name().equals("MATCH") ? bound.origin(bound.ref(call.arguments().get(0))) : null;
    return column == null ? null : column.table();
  }

  private static boolean isSpread(Relation.Table table) {
    return table.key != null && !table.key.columns().isEmpty();
  }

  private static boolean tests(Expr condition, Expr.Call call, Sql sql) {
    boolean logical =
        condition.is(Expr.Operator.AND)
            || condition.is(Expr.Operator.OR)
            || (condition.children().size() == 1 && sql.at(condition.span().from()).is("NOT"));
    return condition.span().equals(call.span())
        || (logical && condition.children().stream().anyMatch(child -> tests(child, call, sql)));
  }
}
