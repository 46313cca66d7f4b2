package dev.averti.plan;

import dev.averti.plan.Template.Hole;
import dev.averti.sql.Expr;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A query that each shard runs on its own rows, and how the driver makes one result of theirs.
 *
 * <p>Helper columns follow the user's. A position counts from the first column; a negative one,
 * {@code ~n}, is the n-th helper, since a star's width is known only from the result.
 *
 * @param shardLimit takes the shards' LIMIT clause
 * @param order the order in which each shard returns its rows
 * @param groups null unless rows that are equal in these keys must be folded into one
 * @param finalOrder empty unless the folded rows must be sorted again
 * @param shares what earlier executions have learnt of where its pages lie
 */
public record Merge(
    Targets targets,
    Template sql,
    Hole shardLimit,
    int helpers,
    List<SortKey> order,
    @Nullable List<SortKey> groups,
    List<Fold> folds,
    List<SortKey> finalOrder,
    Expr.@Nullable Value offset,
    Expr.@Nullable Value limit,
    AtomicReference<Shares> shares) {

  /** The position of a column that is not there. */
  public static final int NONE = Integer.MIN_VALUE;

  /**
   * The columns by which to compare one expression. The shards supply the weights of text, so that
   * the driver never guesses a collation.
   *
   * @param value NONE if the expression is known to be text
   * @param weight NONE if it is known not to be
   * @param pad the weight of a space if trailing spaces are ignored, and otherwise empty
   */
  public record SortKey(int value, int weight, int pad, boolean descending) {
    SortKey descending(boolean descending) {
      return new SortKey(value, weight, pad, descending);
    }
  }

  /** How one aggregate's values on several shards become one. */
  public sealed interface Fold {}

  /**
   * A SUM or COUNT.
   *
   * @param ofProducts whether it may have more decimals than are shown
   */
  public record Sum(int column, boolean ofProducts) implements Fold {}

  /** An AVG, from two columns that are summed. */
  public record Average(int column, int sum, int count) implements Fold {}

  /** A MIN, or a MAX if the key is descending: the column and its key come from the first row. */
  public record Extreme(int column, SortKey key) implements Fold {}
}
