package dev.averti.exec;

import com.mysql.cj.MysqlType;
import com.mysql.cj.result.Field;
import dev.averti.exec.Results.Result;
import dev.averti.metrics.Trace;
import dev.averti.plan.Action.Access;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Merge;
import dev.averti.plan.Read;
import dev.averti.plan.Route;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Host;
import dev.averti.rows.Rows;
import dev.averti.rows.Unmergeable;
import dev.averti.session.Diagnostics;
import dev.averti.session.Link;
import dev.averti.session.State;
import dev.averti.sql.Expr;
import dev.averti.sql.Token;
import dev.averti.support.Errors;
import dev.averti.support.ServerErrors;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Runs a query by the cheapest tier that is right: pushed down whole, merged, or gathered. */
final class Reads {
  /** ONLY_FULL_GROUP_BY can reject a helper column where it accepts the user's statement. */
  private static final Set<Integer> HELPER_REJECTED = Set.of(1055, 1463, 3065);

  /** An unknown column or a wrong number of them: a table may have been altered. */
  private static final Set<Integer> STALE_DEFINITION = Set.of(1054, ServerErrors.WRONG_VALUE_COUNT);

  /** MySQL shows no more decimals than these, though it works with more. MariaDB shows 38. */
  private static final int MOST_DECIMALS = 30;

  private Reads() {}

  static Results run(Execution execution, Read read) throws SQLException {
    if (execution.request.options().concurrency == ResultSet.CONCUR_UPDATABLE) {
      throw Errors.refused(
          "An updatable result set would write past the shard map. Read it as CONCUR_READ_ONLY, and change rows with UPDATE.");
    }
    int keyed = read.route().shardOfKey(execution);
    if (keyed >= 0) {
      return pushDown(execution, read, keyed);
    }
    Route.Reach reach = read.route().reach(execution);
    int single = reach.single();
    if (read.locksOnlyCopies()) {
      // Every writer of a reference table locks home's copy first.
      single = execution.home().index();
    } else if (read.locks() && reach.isIndexed() && read.merge() != null) {
      // A merge counts as a write only where it finds rows.
      single = Route.SEVERAL;
    }
    if (single != Route.SEVERAL) {
      return pushDown(
          execution, read, single == Route.ANYWHERE ? execution.session.anyShard(true) : single);
    }
    execution.checkScatter(reach);
    try {
      return acrossShards(execution, read, reach);
    } catch (SQLException e) {
      if (!STALE_DEFINITION.contains(e.getErrorCode())) {
        throw e;
      }
      execution.topology.catalog().forget();
      Execution again = execution.replanned();
      return again.plan.action() instanceof Read fresh
          ? acrossShards(again, fresh, fresh.route().reach(again))
          : again.run();
    }
  }

  private static Results pushDown(Execution execution, Read read, int shard) throws SQLException {
    Text text = read.whole().render(execution, execution.shard(shard));
    execution.written().noteFound(shard);
    if (read.locks()) {
      Access access = read.locksOnlyCopies() ? Access.UNCOUNTED : Access.LOCK;
      if (access == Access.LOCK) {
        Writes.checkOneShard(execution, "", shard);
      }
      CopyLocking.take(execution, read.copyLocks(), Shards.only(shard));
      return new Sending(execution, execution.session.link(shard), access, Source.UNCHANGED)
          .send(text);
    }
    Link link = execution.shards.reader(shard);
    return new Sending(execution, link, Access.READ, Source.UNCHANGED)
        .send(latest(execution, link, text));
  }

  /** In its transaction, only a locking read sees past the snapshot, as a write's own reads do. */
  static Text latest(Execution execution, Link link, Text query) {
    return execution.forWrite ? execution.shards.latest(link, query) : query;
  }

  /** The state for such queries on these connections. */
  static State latest(Execution execution, List<Link> links, State state) {
    return execution.forWrite ? execution.shards.latest(links, state) : state;
  }

  private static Results acrossShards(Execution execution, Read read, Route.Reach reach)
      throws SQLException {
    Merge merge = read.merge();
    if (merge != null) {
      execution.expect(true);
      if (!read.copyLocks().isEmpty()) {
        CopyLocking.take(execution, read.copyLocks(), merge.targets().in(reach));
      }
      try {
        Merging merging = new Merging(execution, read, merge, reach);
        Results results = merging.run();
        boolean complete = false;
        try {
          complete = !merging.hasMissedRows();
        } finally {
          if (!complete) {
            results.close();
          }
        }
        return complete ? results : acrossShards(execution, read, read.route().reach(execution));
      } catch (SQLException e) {
        if (read.locks()
            || !(e instanceof Unmergeable || HELPER_REJECTED.contains(e.getErrorCode()))) {
          throw e;
        }
      }
    }

    execution.executor.trace.routed(Trace.Kind.GATHER);
    try {
      return new Gathering(execution, read, read.gather(), reach).run();
    } catch (Unmergeable e) {
      return new Gathering(execution, read, read.gatherRows(), reach).run();
    }
  }

  /** Has the rows gathered, rather than their sums, if those may have been rounded. */
  static void requireAllDigits(Field product) throws Unmergeable {
    if (product.getMysqlTypeId() == MysqlType.FIELD_TYPE_NEWDECIMAL
        && product.getDecimals() >= MOST_DECIMALS) {
      throw new Unmergeable("a product may have more decimals than its text shows");
    }
  }

  /**
   * Whether its rows must come from server-side prepared statements, as the caller's would. As text
   * they would have only six digits of a FLOAT.
   */
  static boolean needsBinary(Execution execution, Read read) {
    return !execution.forWrite && read.mayGiveFloats() && execution.isPreparedOnServer();
  }

  /** The most rows that the caller and the session allow a query, which has this LIMIT or none. */
  static long mostRows(Execution execution, long limit, boolean hasLimit) {
    String ofSession = execution.session.state().variables().get("@@sql_select_limit");
    long most =
        hasLimit || ofSession == null || execution.forWrite || ofSession.length() > 18
            ? limit
            : Long.parseLong(ofSession);
    long maxRows = execution.request.options().maxRows;
    return maxRows == 0 ? most : Math.min(most, maxRows);
  }

  /** Hands rows to the caller: read whole, or streamed if it asked for that. */
  static Results deliver(
      Execution execution,
      Scatter scatter,
      Field[] fields,
      Rows rows,
      Map<String, String> names,
      Finish finish)
      throws SQLException {
    Host host = scatter.links().get(0).host();
    Diagnostics diagnostics = execution.diagnostics();
    if (!execution.request.options().streams()) {
      Results results = whole(execution, host, fields, rows.toList(), names);
      finish.run();
      results.conditions = diagnostics.conditions = List.copyOf(scatter.conditions());
      return results;
    }
    noteRows(execution, 0);
    diagnostics.conditions = List.of();
    Streamed streamed = new Streamed(execution, finish);
    Rows counted =
        () -> {
          try {
            byte[][] row = rows.next();
            diagnostics.foundRows += row == null ? 0 : 1;
            if (row == null) {
              streamed.close();
              streamed.conditions = diagnostics.conditions = List.copyOf(scatter.conditions());
            }
            return row;
          } catch (SQLException e) {
            streamed.close();
            throw e;
          }
        };
    streamed.add(Result.of(host.streaming(fields, counted), names));
    return streamed;
  }

  /** The result of a query whose rows have all been read. */
  static Results whole(
      Execution execution,
      Host host,
      Field[] fields,
      List<byte[][]> rows,
      Map<String, String> names)
      throws SQLException {
    noteRows(execution, rows.size());
    return new Results(
        Result.of(host.buffered(fields, rows, execution.request.options().type), names));
  }

  /** Leaves what ROW_COUNT() and FOUND_ROWS() need after a query that returned so many rows. */
  static void noteRows(Execution execution, long rows) {
    Diagnostics diagnostics = execution.diagnostics();
    diagnostics.rowCount = -1;
    diagnostics.foundRows = rows;
    diagnostics.offset = offset(execution);
  }

  private static long offset(Execution execution) {
    Expr.Value offset = execution.effects().offset();
    if (offset == null) {
      return 0;
    }
    // To ask Connector/J what it makes of a parameter could take another connection.
    Object value =
        offset.token().kind() == Token.Kind.PARAMETER && execution.parameters != null
            ? execution.parameters.value(offset.token().slot())
            : execution.token(offset.token()).value();
    return value instanceof Number number ? number.longValue() : Diagnostics.UNKNOWN;
  }

  /** Gives back what a query across shards holds. */
  interface Finish {
    void run() throws SQLException;
  }

  private static final class Streamed extends Results {
    private final Execution execution;
    private final Finish finish;
    private boolean closed;

    Streamed(Execution execution, Finish finish) {
      this.execution = execution;
      this.finish = finish;
    }

    @Override
    public void rowsClosed() throws SQLException {
      close();
    }

    @Override
    public void close() throws SQLException {
      execution.executor.locked(
          () -> {
            if (!closed) {
              closed = true;
              finish.run();
            }
            return this;
          });
    }
  }
}
