package dev.averti.plan;

import dev.averti.plan.Template.Hole;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.ShardKey;
import dev.averti.sql.Expr;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or DELETE that involves mapped tables, or an INSERT ... SELECT within each shard.
 *
 * @param table the table that it changes, or the first of them
 * @param key null if that is a home or reference table
 * @param whole the statement, for when its values put every table on one shard; null if the spread
 *     serves then too
 * @param spread how to run it on several shards; null if they lack a table that it reads
 * @param imports how to write those tables' rows into it; null if there are none
 * @param enumTexts what it compares imported ENUM and SET columns with; see {@link ImportedEnums}
 * @param newKey what it sets the shard key to; null if it leaves it alone
 * @param newId what it sets the AUTO_INCREMENT column to; a value, if other shards may have it too
 * @param assigned the columns that it sets, in lower case
 * @param orphaning how it may take the parents of rows that stay
 * @param repeatable whether every copy of a reference table is sure to do the same with it
 */
public record Change(
    Definition table,
    @Nullable ShardKey key,
    Route route,
    @Nullable Whole whole,
    @Nullable Spread spread,
    @Nullable Gather imports,
    SourceLocks sourceLocks,
    List<Expr.Value> enumTexts,
    @Nullable NewKey newKey,
    @Nullable Expr newId,
    Set<String> assigned,
    List<Orphaning> orphaning,
    Indexing indexing,
    boolean repeatable,
    boolean reference)
    implements Action {

  /**
   * The statement as each shard runs it on its own rows.
   *
   * @param probe has a row on the shards where it may change any; null if that cannot be foreseen
   * @param exact whether it is sure to change a row wherever the probe finds one
   * @param finder as the probe, but by one unique column that no run of the statement changes
   * @param matching FROM and WHERE for its rows, if it reads nothing else and changes nothing by
   *     triggers
   * @param unique a condition that its rows must meet
   */
  public record Spread(
      Targets targets,
      Template sql,
      @Nullable Template probe,
      boolean exact,
      @Nullable Template finder,
      @Nullable Template matching,
      @Nullable Unique unique,
      @Nullable Limit limit) {}

  /** A column that has a unique key equals a value. */
  public record Unique(Column column, Expr.Value value) {
    /** A value of another type may equal several of the column's. */
    public boolean namesOneRow(Bindings values) throws SQLException {
      Object given = value.form() == Expr.Value.Form.PLAIN ? values.valueOf(value) : null;
      return column.isInteger()
          ? given instanceof Long
          : column.type().matches("(var)?char")
              ? given instanceof String
              : column.type().matches("(var)?binary") && given instanceof byte[];
    }
  }

  /**
   * For a statement with a LIMIT.
   *
   * @param choice locks the rows to change, and so tells how many of them each shard has
   * @param count takes a shard's share, in {@link Spread#sql}
   */
  public record Limit(Template choice, Hole count) {}
}
