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
 * An INSERT or REPLACE of listed rows, each of which goes to its key's shard.
 *
 * @param key null for a reference table, whose rows go to every shard
 * @param whole the statement, for when one shard takes every row and no id is generated
 * @param listsColumns if not, it is never sent whole, since a server might not have the columns in
 *     the order that it is routed by
 * @param head up to the first row; it names the AUTO_INCREMENT column even if the user did not
 * @param tail from after the last row
 * @param assigned the columns that ON DUPLICATE KEY UPDATE sets, in lower case
 * @param reassignedKeys what ON DUPLICATE KEY UPDATE sets the key to, other than its own value
 * @param orphaning how replacing or updating a duplicate may take the parents of rows that stay
 * @param repeatable whether every copy of a reference table is sure to do the same with it
 * @param hintedShard the shard that a hint says every row belongs on, or {@link ShardKey#UNKNOWN}
 */
public record Insert(
    Definition table,
    @Nullable ShardKey key,
    Whole whole,
    boolean listsColumns,
    Template head,
    List<Row> rows,
    Template tail,
    OnDuplicate onDuplicate,
    boolean ignoresErrors,
    Set<String> assigned,
    List<Expr.Value> reassignedKeys,
    List<Orphaning> orphaning,
    Indexing indexing,
    boolean repeatable,
    int hintedShard)
    implements Action {

  /** Whether each row is either inserted or an error, so that its id is sure to be its key. */
  public boolean insertsEveryRow() {
    return onDuplicate == OnDuplicate.FAIL || onDuplicate == OnDuplicate.REPLACE;
  }

  /** Whether all that it does is to add its rows, so that taking them away again undoes it. */
  public boolean addsRowsOnly() {
    return onDuplicate == OnDuplicate.FAIL && table.triggers().isEmpty();
  }

  /** Whether it is a REPLACE that can only put rows back with the values that children point to. */
  public boolean keepsParents() {
    return onDuplicate == OnDuplicate.REPLACE
        && table.uniqueKeys().size() == 1
        && orphaning.stream().noneMatch(Orphaning::byCascade);
  }

  /**
   * One row, in its parentheses.
   *
   * @param key what it gives each column of the shard key; null where it leaves it to the default
   * @param id what the row gives the AUTO_INCREMENT column; null if nothing, or DEFAULT
   * @param generatedId takes the id, if one is generated
   */
  public record Row(
      Template text, List<Expr.@Nullable Value> key, Expr.@Nullable Value id, Hole generatedId) {
    /** What it assigns to the key, short of a generated id. */
    public @Nullable Object keyValue(ShardKey shardKey, Bindings values) throws SQLException {
      return keyValue(shardKey, values, null);
    }

    /** The same, with the id that is generated for it, if one is. */
    public @Nullable Object keyValue(ShardKey shardKey, Bindings values, @Nullable Object newId)
        throws SQLException {
      return shardKey.valueIn(
          part -> {
            Column column = shardKey.columns().get(part);
            Expr.Value given = key.get(part);
            if (newId != null && column.autoIncrement()) {
              return newId;
            }
            return given == null ? column.constantDefault() : values.valueOf(given);
          });
    }
  }

  /** What becomes of a row that is already there. */
  public enum OnDuplicate {
    FAIL,
    IGNORE,
    REPLACE,
    UPDATE
  }
}
