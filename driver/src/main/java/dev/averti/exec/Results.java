package dev.averti.exec;

import dev.averti.session.Diagnostics.Condition;
import dev.averti.support.SqlSupplier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an execution gave: one result after another, generated keys and warnings. */
public class Results implements AutoCloseable {
  /**
   * Rows, or a count.
   *
   * @param names what to call the shard's database, and the copies of tables, in its metadata
   */
  public record Result(@Nullable ResultSet rows, long count, Map<String, String> names) {
    public static final Result END = of(-1);

    static Result of(long count) {
      return new Result(null, count, Map.of());
    }

    static Result of(ResultSet rows, Map<String, String> names) {
      return new Result(rows, -1, names);
    }
  }

  private final Deque<Result> pending = new ArrayDeque<>(2);

  /** Makes a result set of the generated keys, each time with a position of its own. */
  @Nullable SqlSupplier<ResultSet> keys;

  List<Condition> conditions = List.of();

  Results() {}

  Results(Result only) {
    pending.add(only);
  }

  final void add(Result result) {
    pending.add(result);
  }

  /** The next result, or {@link Result#END}. */
  public Result next() throws SQLException {
    return pending.isEmpty() ? Result.END : pending.remove();
  }

  /** The first result, without moving on. */
  final Result peek() {
    return pending.isEmpty() ? Result.END : pending.element();
  }

  /** Null unless keys were asked for. */
  public final @Nullable ResultSet keys() throws SQLException {
    return keys == null ? null : keys.get();
  }

  public final List<Condition> conditions() {
    return conditions;
  }

  /** Told when the caller closes a result set, so that what only it needed can be given back. */
  public void rowsClosed() throws SQLException {}

  /** Gives back any connections; results that were read whole hold none. */
  @Override
  public void close() throws SQLException {}
}
