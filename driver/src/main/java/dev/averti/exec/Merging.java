package dev.averti.exec;

import static java.util.Objects.requireNonNull;

import com.mysql.cj.result.Field;
import dev.averti.exec.Scatter.Reading;
import dev.averti.plan.Merge;
import dev.averti.plan.Read;
import dev.averti.plan.Route;
import dev.averti.plan.Shares;
import dev.averti.plan.Template;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Groups;
import dev.averti.rows.Host;
import dev.averti.rows.OrderedMerge;
import dev.averti.rows.RowOrder;
import dev.averti.rows.Rows;
import dev.averti.rows.TopRows;
import dev.averti.rows.Windows;
import dev.averti.session.Diagnostics;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Merge}. */
final class Merging {
  /** Beyond this many rows a shard, those that the result will not keep are not held either. */
  private static final long MOST_HELD = 10_000;

  /** A shard's first rows cost so little that guessing which are needed is not worth a miss. */
  private static final long FEWEST_GUESSED = 500;

  private final Execution execution;
  private final Session session;
  private final Read read;
  private final Merge merge;
  private final Route.Reach reach;
  private final long offset;
  private final long limit;

  /** Null if each shard sends all of its rows that could be needed. */
  private @Nullable Windows windows;

  /** The shards on which a locking read runs only to keep new rows out. */
  private final BitSet vacant = new BitSet();

  Merging(Execution execution, Read read, Merge merge, Route.Reach reach) throws SQLException {
    this.execution = execution;
    this.session = execution.session;
    this.read = read;
    this.merge = merge;
    this.reach = reach;
    this.offset = execution.count(merge.offset(), 0);
    this.limit =
        Reads.mostRows(
            execution, execution.count(merge.limit(), Long.MAX_VALUE), merge.limit() != null);
    // A miss runs the query again, which is too late for a stream and too much for locks.
    if (!merge.order().isEmpty()
        && merge.groups() == null
        && needed() >= FEWEST_GUESSED
        && (offset > 0 || limit < Long.MAX_VALUE)
        && !(read.locks() || execution.forWrite || execution.request.options().streams())) {
      BitSet shards = merge.targets().in(reach);
      Shares shares = requireNonNull(merge.shares().get());
      windows =
          new Windows(
              shares.atLeast(offset, shards), shares.atMost(needed(), shards), offset, needed());
    }
  }

  /** How many rows are needed to find the last that is wanted. */
  private long needed() {
    return offset + Math.min(limit, Long.MAX_VALUE - offset);
  }

  private long shardLimit() {
    return merge.finalOrder().isEmpty() ? needed() : Long.MAX_VALUE;
  }

  Text text(int shard) throws SQLException {
    String clause = shardLimit() == Long.MAX_VALUE ? "" : " LIMIT " + shardLimit();
    clause = windows == null ? clause : windows.clause(shard);
    return merge
        .sql()
        .render(execution, execution.shard(shard), Map.of(merge.shardLimit(), clause));
  }

  Results run() throws SQLException {
    BitSet shards = shards();
    Diagnostics before = execution.diagnostics().copy();
    Results results;
    try {
      results = read(shards);
    } catch (Windows.Missed e) {
      execution.diagnostics().set(before);
      windows = Windows.whole(shards.length(), offset, needed());
      results = read(shards);
    }
    if (windows != null) {
      merge.shares().set(requireNonNull(merge.shares().get()).after(windows.passed(), shards));
    }
    return results;
  }

  private Results read(BitSet shards) throws SQLException {
    boolean streams = execution.request.options().streams();
    // All that a plain read fetches ends up in its result, so holding it costs nothing more.
    boolean keepsAll = merge.groups() == null && offset == 0 && limit == Long.MAX_VALUE;
    long most = windows == null ? shardLimit() : windows.widest();
    boolean few = most <= MOST_HELD || (merge.groups() != null && merge.groups().isEmpty());
    Scatter scatter =
        open(
            shards,
            streams && !read.locks()
                ? Reading.BY_CALLER
                : keepsAll || few ? Reading.WHOLE : Reading.STREAMED);
    try {
      Field[] all = scatter.fields();
      Rows rows = rows(scatter, all);
      if (read.locks() && session.isInTransaction()) {
        List<byte[][]> locked = rows.toList();
        countAsWrites(scatter, locked);
        rows = Rows.of(locked);
      } else if (keepsAll && !streams && session.isInTransaction()) {
        List<byte[][]> found = rows.toList();
        found.stream().limit(1).forEach(row -> session.written().noteFound(Scatter.origin(row)));
        rows = Rows.of(found);
      }
      Field[] fields = Host.first(all.length - merge.helpers(), all);
      return Reads.deliver(
          execution,
          scatter,
          fields,
          rows,
          Sending.names(execution, scatter.links().get(0).shard()),
          scatter::close);
    } catch (SQLException | RuntimeException | Error e) {
      scatter.close();
      throw e;
    }
  }

  /** Locks the rows, and says how many of them each shard has. */
  long[] lockAndCount() throws SQLException {
    long[] counts = new long[execution.topology.map().shards().size()];
    try (Scatter scatter =
        open(shards(), shardLimit() <= MOST_HELD ? Reading.WHOLE : Reading.STREAMED)) {
      Rows rows = rows(scatter, scatter.fields());
      for (byte[][] row = rows.next(); row != null; row = rows.next()) {
        counts[Scatter.origin(row)]++;
      }
    }
    return counts;
  }

  /** After a locking read, whether a row that it should have returned may be on another shard. */
  boolean hasMissedRows() throws SQLException {
    return read.locks()
        && session.isInTransaction()
        && execution.diagnostics().foundRows < limit
        && execution.pursuit.findsMore();
  }

  /** A locking read goes only where it finds rows, unless it needs the gap locks of the others. */
  private BitSet shards() throws SQLException {
    BitSet shards = merge.targets().in(reach);
    int first = shards.nextSetBit(0);
    execution.stopClockIfRead(first);
    Template probe = read.locks() && session.isInTransaction() ? read.probe() : null;
    // A shard's partial group does not show whether it has rows.
    if (probe == null || (execution.locksEveryShard() && merge.groups() == null)) {
      return shards;
    }
    BitSet found =
        execution.shards.probe(shards, shard -> probe.render(execution, execution.shard(shard)));
    if (!execution.locksEveryShard()) {
      return execution.pursuit.narrow(shards, found, probe);
    }
    vacant.or(shards);
    vacant.andNot(found);
    return shards;
  }

  private Scatter open(BitSet shards, Reading reading) throws SQLException {
    List<Link> links =
        execution.shards.links(shards, read.locks() ? session::link : execution.shards::reader);
    State state = execution.shards.unlimited();
    return new Scatter(
        execution,
        links,
        Reads.latest(
            execution, links, read.locks() ? execution.shards.locking(links, state) : state),
        reading,
        Reads.needsBinary(execution, read),
        link -> Reads.latest(execution, link, text(link.shard().index())));
  }

  private Rows rows(Scatter scatter, Field[] fields) throws SQLException {
    int visible = fields.length - merge.helpers();
    IntUnaryOperator position = at -> at < 0 ? visible + ~at : at;
    for (Merge.Fold fold : merge.folds()) {
      if (fold instanceof Merge.Sum sum && sum.ofProducts()) {
        Reads.requireAllDigits(fields[position.applyAsInt(sum.column())]);
      }
    }
    Rows rows =
        merge.order().isEmpty()
            ? Rows.concatenate(scatter.sources())
            : new OrderedMerge(scatter.sources(), RowOrder.of(merge.order(), fields, position));
    if (merge.groups() != null) {
      rows =
          new Groups(
              rows, RowOrder.of(merge.groups(), fields, position), merge.folds(), fields, position);
    }
    if (!merge.finalOrder().isEmpty()) {
      rows = TopRows.of(rows, RowOrder.of(merge.finalOrder(), fields, position), needed());
    }
    return windows == null ? rows.slice(offset, limit) : windows.page(rows, Scatter::origin);
  }

  /** The shards whose rows a locking read returns are the ones that it counts as writing. */
  private void countAsWrites(Scatter scatter, List<byte[][]> rows) throws SQLException {
    BitSet origins = new BitSet();
    rows.forEach(row -> origins.set(Scatter.origin(row)));
    List<Link> locked =
        scatter.links().stream()
            .filter(link -> !vacant.get(link.shard().index()))
            .filter(link -> merge.groups() != null || origins.get(link.shard().index()))
            .toList();
    for (Link link : locked) {
      Writes.checkOneShard(execution, "", link.shard().index());
    }
    if (locked.size() > 1 && !execution.maySpanShards()) {
      throw Writes.crossShard("", locked.get(0).shard(), locked.get(1).shard());
    }
    locked.forEach(session.written()::noteChange);
  }
}
