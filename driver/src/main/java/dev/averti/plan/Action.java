package dev.averti.plan;

import dev.averti.map.Shard;
import dev.averti.plan.Template.Hole;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What to do to run a statement. Actions are immutable, and shared by statements of one shape. */
public sealed interface Action
    permits Action.Direct,
        Action.Evaluate,
        Action.Explain,
        Action.Script,
        Action.Unreadable,
        Change,
        Control,
        Insert,
        Read,
        SchemaChange {

  default SourceLocks sourceLocks() {
    return SourceLocks.NEVER;
  }

  /**
   * Send the statement to one shard, whatever its values.
   *
   * @param shard null if any will do
   */
  record Direct(@Nullable Shard shard, Whole text, Access access, InsertIds ids) implements Action {
    public boolean usesTables() {
      return shard != null;
    }
  }

  /** What a statement does on its shard. */
  enum Access {
    READ,
    /** It locks rows, or may change some without counting them. */
    LOCK,
    /** It changes only a temporary table, or locks only a reference table: no rows of the shard. */
    UNCOUNTED,
    /** It changes the rows that it counts. */
    WRITE,
    /** It commits the transaction, as DDL does. */
    COMMIT
  }

  /**
   * Run a query, write its result into the statement as literals, and run that.
   *
   * @param holes one for each column of the query's one row; or, with {@code rows}, one for all its
   *     rows as a VALUES list
   * @param types those of the columns that the query's are stored in
   */
  record Evaluate(
      Template query,
      Template statement,
      List<Hole> holes,
      boolean rows,
      List<String> types,
      SourceLocks sourceLocks)
      implements Action {}

  /** Describe the plan of the statement that starts at a token. */
  record Explain(int start) implements Action {}

  /** Run several statements in turn. */
  record Script() implements Action {}

  /** Refuse a statement that could not be parsed, in the server's words if it rejects it too. */
  record Unreadable(String reason) implements Action {}
}
