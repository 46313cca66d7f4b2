package dev.averti.plan;

import dev.averti.plan.Template.Hole;
import dev.averti.schema.Column;
import dev.averti.schema.ShardKey;
import dev.averti.sql.Query;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A statement that one server finishes, on copies of the rows that it needs from the shards.
 *
 * @param finish the statement, with a hole for each part's copy
 * @param needsHome whether only home has all the tables and routines that it names
 * @param nestsDocuments whether it puts values into JSON, where a document and its text differ
 * @param checked whether a server has accepted the statement as the user wrote it
 */
public record Gather(
    List<Part> parts,
    Template finish,
    boolean needsHome,
    boolean returnsRows,
    boolean nestsDocuments,
    AtomicBoolean checked) {

  /** The shard that finishes it: one that it reads anyway, so that no other need be up. */
  public int finisher(Route.Reach reach, int home) {
    BitSet read = new BitSet();
    parts.stream().filter(part -> !part.stays()).forEach(part -> read.or(part.targets().in(reach)));
    return needsHome || read.isEmpty() || read.get(home) ? home : read.nextSetBit(0);
  }

  /**
   * One table's rows, or one block's partial aggregates.
   *
   * @param table the table's name; empty for aggregates
   * @param copy takes the copy's name and alias; a part that {@code stays} may leave it unfilled
   * @param stays whether the finishing server has these rows already
   * @param shape a query with no rows, whose columns have the copy's names and types
   * @param fetch the query for the shards, up to its LIMIT
   * @param limit the LIMIT that the statement puts on this part, if any
   * @param star the query that shows what a star over the table stands for, if there is one
   */
  public record Part(
      String table,
      String alias,
      Hole copy,
      boolean stays,
      Targets targets,
      Selectivity selectivity,
      List<Shipped> columns,
      Template shape,
      Template fetch,
      Query.@Nullable Tail limit,
      List<Feed> feeds,
      @Nullable Template star) {
    public boolean isAggregates() {
      return table.isEmpty();
    }

    /** Whether it needs a copy, given whether the finishing server may read its own rows. */
    public boolean isCopied(boolean inPlace) {
      return !inPlace || !stays;
    }
  }

  /** How much a part's own conditions are likely to leave out, most first. */
  public enum Selectivity {
    EQUALITY,
    OTHER,
    NONE
  }

  /**
   * A column of a part.
   *
   * @param column null for a computed one
   * @param joined whether the finishing server will look rows up by it, and can trust an index
   * @param doubts how the copy of a computed one may differ from it
   * @param origin set for a column that aggregates carry along
   */
  public record Shipped(
      String name,
      @Nullable Column column,
      boolean joined,
      Set<Doubt> doubts,
      @Nullable Origin origin) {
    Shipped(String name, @Nullable Column column, boolean joined) {
      this(name, column, joined, Set.of(), null);
    }
  }

  /** What depends on a computed value's type, which only a server can tell. */
  public enum Doubt {
    /** It may be compared or combined with text, and a stored text's collation does not yield. */
    COLLATION,
    /** It comes of a product, which may have more decimals than are shown. */
    DIGITS,
    /** It may be a BIGINT of few digits, which MySQL would copy as an INT. */
    WIDTH
  }

  /** What a result's metadata calls a column. */
  public record Origin(String alias, String table, String name) {}

  /**
   * Narrows a part to the rows that match a part fetched before it.
   *
   * @param source that part's place in {@link Gather#parts}
   * @param column the place of the matched column in that part
   * @param condition takes {@code AND target IN (...)}
   * @param key set if the target is the shard key, so that each shard needs only its own values
   */
  public record Feed(
      int source, int column, String target, Hole condition, @Nullable ShardKey key) {}
}
