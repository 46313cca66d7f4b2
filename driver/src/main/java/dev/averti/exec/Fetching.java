package dev.averti.exec;

import com.mysql.cj.result.Field;
import dev.averti.exec.Scatter.Reading;
import dev.averti.plan.Change;
import dev.averti.plan.Gather;
import dev.averti.plan.Gather.Feed;
import dev.averti.plan.Gather.Part;
import dev.averti.plan.Gather.Selectivity;
import dev.averti.plan.Route;
import dev.averti.plan.Template.Hole;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Cells;
import dev.averti.rows.Rows;
import dev.averti.schema.ShardKey;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Link;
import dev.averti.session.State;
import dev.averti.sql.Query;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Fetches the parts of a {@link Gather}, the likely smallest first, so that the values in one can
 * narrow the next.
 */
final class Fetching {
  /** Takes a part's rows, and returns the SQL that stands for them in the finishing statement. */
  interface Sink {
    String take(Part part, Field[] fields, Rows rows) throws SQLException;
  }

  /** Beyond this many values, or characters of them, a list costs more than it saves. */
  private static final int MOST_KEYS = 50_000;

  private static final int MOST_KEY_TEXT = 1 << 20;

  /** The values in one column of a part: each as SQL, and as a shard key. */
  private static final class Keys {
    final Map<String, Object> values = new LinkedHashMap<>();
    int length;

    boolean overflows() {
      return values.size() > MOST_KEYS || length > MOST_KEY_TEXT;
    }
  }

  private record Source(int part, int column) {}

  /** A part that another's values could narrow. */
  private record Taker(int part, Feed feed) {}

  final List<Condition> conditions = new ArrayList<>();
  private final Execution execution;
  private final List<Part> parts;
  private final Route.Reach reach;
  private final int anyShard;
  private final Snapshots snapshots;
  private final Map<Source, Keys> keys = new HashMap<>();
  private final List<Integer> pending;
  private final Map<Integer, List<Taker>> takers = new HashMap<>();
  private final BitSet taken = new BitSet();

  /** The lowest goes first. Kept, since a long UNION has hundreds of parts to choose among. */
  private final int[] ranks;

  private long allowance;
  private State state;

  /** Reference tables are read on {@code anyShard}. */
  Fetching(Execution execution, Gather gather, Route.Reach reach, int anyShard, State state) {
    this.anyShard = anyShard;
    this.execution = execution;
    this.parts = gather.parts();
    this.reach = reach;
    this.state = state;
    this.snapshots = new Snapshots(execution);
    this.pending = new ArrayList<>(IntStream.range(0, parts.size()).boxed().toList());
    this.allowance = execution.session.url().gatherLimit();
    this.ranks = parts.stream().mapToInt(part -> ownRank(part, reach)).toArray();
    for (int index : pending) {
      for (Feed feed : parts.get(index).feeds()) {
        takers.computeIfAbsent(feed.source(), s -> new ArrayList<>()).add(new Taker(index, feed));
      }
    }
  }

  /**
   * Returns the fills for the finishing statement.
   *
   * @param inPlace whether that statement may read for itself the parts that stay
   */
  Map<Hole, String> run(boolean inPlace, Sink sink) throws SQLException {
    try (snapshots) {
      if (!execution.forWrite && execution.session.readsCommitted(state)) {
        state = snapshots.open(readTwice(), state);
      }
      Map<Hole, String> copies = fetchAll(inPlace, sink);
      snapshots.requireSteady(state);
      return copies;
    }
  }

  /** The shards that have several of the parts. */
  private BitSet readTwice() {
    BitSet once = new BitSet();
    BitSet twice = new BitSet();
    for (Part part : parts) {
      for (int shard : part.targets().in(reach, anyShard).stream().toArray()) {
        (once.get(shard) ? twice : once).set(shard);
      }
    }
    return twice;
  }

  private Map<Hole, String> fetchAll(boolean inPlace, Sink sink) throws SQLException {
    Map<Hole, String> copies = new HashMap<>();
    while (!pending.isEmpty()) {
      Integer next = next();
      Part part = parts.get(next);
      pending.remove(next);
      taken.set(next);
      List<Integer> wanted = isNarrowed(part) ? columnsWanted(next) : List.of();
      if (part.isCopied(inPlace)) {
        copies.put(part.copy(), fetch(next, wanted, false, sink));
      } else if (!wanted.isEmpty()) {
        fetch(
            next, wanted, true, (scouted, fields, rows) -> Integer.toString(rows.toList().size()));
      }
    }
    return copies;
  }

  /** Of sharded tables that only their own conditions narrow, a shard says which is cheapest. */
  private Integer next() throws SQLException {
    Integer next = pending.stream().min(Comparator.comparingInt(this::rank)).orElseThrow();
    List<Integer> rivals =
        canLead(next) ? pending.stream().filter(this::canLead).toList() : List.of();
    if (rivals.size() < 2 || execution.forWrite) {
      return next;
    }
    double least = Double.MAX_VALUE;
    for (Integer rival : rivals.stream().sorted(Comparator.comparingInt(this::rank)).toList()) {
      Part part = parts.get(rival);
      double rows = Estimates.of(execution, part, part.targets().in(reach).nextSetBit(0), state);
      if (rows < least) {
        least = rows;
        next = rival;
      }
    }
    return next;
  }

  private boolean canLead(int index) {
    Part part = parts.get(index);
    return rank(index) > 1
        && part.selectivity() != Selectivity.NONE
        && !part.stays()
        && !columnsWanted(index).isEmpty();
  }

  private int rank(int index) {
    return ranks[index];
  }

  /** The rank 1 is for a part that another's values narrow. */
  private static int ownRank(Part part, Route.Reach reach) {
    if (part.targets().areKeyed(reach)) {
      return 0;
    }
    return switch (part.selectivity()) {
      case EQUALITY -> part.stays() ? 2 : 3;
      case OTHER -> part.stays() ? 4 : 5;
      case NONE -> 6;
    };
  }

  private boolean isNarrowed(Part part) {
    return part.selectivity() != Selectivity.NONE
        || part.limit() != null
        || part.targets().areKeyed(reach)
        || part.feeds().stream().anyMatch(feed -> keys(feed) != null);
  }

  private @Nullable Keys keys(Feed feed) {
    return keys.get(new Source(feed.source(), feed.column()));
  }

  /** The columns of a part whose values could narrow one that is still to come. */
  private List<Integer> columnsWanted(int source) {
    return takers.getOrDefault(source, List.of()).stream()
        .filter(taker -> !taken.get(taker.part))
        .map(taker -> taker.feed.column())
        .distinct()
        .toList();
  }

  /** A part that is only scouted for its values is given up once it has too many. */
  private String fetch(int index, List<Integer> wanted, boolean scouting, Sink sink)
      throws SQLException {
    Part part = parts.get(index);
    BitSet shards = part.targets().in(reach, anyShard);
    Map<Integer, Map<Hole, String>> conditionsByShard = narrow(part, shards);
    long most = scouting ? MOST_KEYS : allowance;
    // Two writers that had shared these rows' locks would deadlock as they went on to change them.
    boolean willChange =
        scouting
            && execution.plan.action() instanceof Change change
            && change.table().name().equals(part.table())
            && execution.locksSources();
    List<Link> links = execution.shards.links(shards, snapshots::reader);
    try (Scatter scatter =
        new Scatter(
            execution,
            links,
            Reads.latest(execution, links, state),
            Reading.STREAMED,
            link -> {
              int shard = link.shard().index();
              Text text =
                  text(
                      execution,
                      part,
                      shard,
                      conditionsByShard.getOrDefault(shard, Map.of()),
                      most);
              return Reads.latest(execution, link, willChange ? text.plus(" FOR UPDATE") : text);
            })) {
      Field[] fields = scatter.fields();
      Map<Source, Keys> found = new HashMap<>();
      wanted.forEach(column -> found.put(new Source(index, column), new Keys()));
      Rows source = Rows.concatenate(snapshots.watch(scatter));
      long[] read = {0};
      Rows rows =
          () -> {
            byte[][] row = source.next();
            if (row != null && ++read[0] > most) {
              if (!scouting) {
                throw tooMany(part);
              }
              found.clear();
              return null;
            }
            if (row != null) {
              found
                  .entrySet()
                  .removeIf(entry -> !add(entry.getValue(), fields, row, entry.getKey().column()));
            }
            return row;
          };
      String copy = sink.take(part, fields, rows);
      allowance -= scouting ? 0 : read[0];
      keys.putAll(found);
      for (Taker taker : takers.getOrDefault(index, List.of())) {
        if (keys(taker.feed) != null) {
          ranks[taker.part] = Math.min(ranks[taker.part], 1);
        }
      }
      conditions.addAll(scatter.conditions());
      return copy;
    }
  }

  /** A part's query for one shard, which sends one row more than may be taken. */
  static Text text(
      Execution execution, Part part, int shard, Map<Hole, String> conditions, long most)
      throws SQLException {
    long limit = most == Long.MAX_VALUE ? most : most + 1;
    Query.Tail own = part.limit();
    if (own != null) {
      long offset = Math.min(limit, execution.count(own.offset(), 0));
      limit = offset + Math.min(limit - offset, execution.count(own.limit(), 0));
    }
    return part.fetch()
        .render(execution, execution.shard(shard), conditions)
        .plus(" LIMIT " + limit);
  }

  /** Adds a row's value, and says whether the list is still short enough to use. */
  private static boolean add(Keys keys, Field[] fields, byte[][] row, int column) {
    String literal = row[column] == null ? null : Cells.literal(fields[column], row[column]);
    if (literal != null && !keys.values.containsKey(literal)) {
      keys.values.put(literal, Objects.requireNonNull(Cells.value(fields[column], row[column])));
      keys.length += literal.length();
    }
    return !keys.overflows();
  }

  /** Works out each shard's conditions, and takes out the shards that have none of the keys. */
  private Map<Integer, Map<Hole, String>> narrow(Part part, BitSet shards) throws SQLException {
    Map<Integer, Map<Hole, String>> conditionsByShard = new HashMap<>();
    BitSet empty = new BitSet();
    for (Feed feed : part.feeds()) {
      Keys known = keys(feed);
      if (known == null) {
        continue;
      }
      // A converted literal has a collation of its own, which would clash with the column's.
      if (known.values.keySet().stream().anyMatch(literal -> literal.startsWith("CONVERT"))) {
        continue;
      }
      ShardKey key = feed.key();
      Map<Integer, List<String>> byOwner = new HashMap<>();
      for (Map.Entry<String, Object> value : known.values.entrySet()) {
        int owner = key == null ? ShardKey.UNKNOWN : key.shardMatching(value.getValue());
        byOwner.computeIfAbsent(owner, shard -> new ArrayList<>()).add(value.getKey());
      }
      List<String> anywhere = byOwner.getOrDefault(ShardKey.UNKNOWN, List.of());
      String common = condition(feed, anywhere);
      for (int shard : shards.stream().toArray()) {
        List<String> own = byOwner.get(shard);
        if (own != null) {
          own.addAll(anywhere);
        } else if (anywhere.isEmpty()) {
          empty.set(shard);
        }
        conditionsByShard
            .computeIfAbsent(shard, s -> new HashMap<>())
            .put(feed.condition(), own == null ? common : condition(feed, own));
      }
    }
    int first = shards.nextSetBit(0);
    shards.andNot(empty);
    shards.set(first, shards.get(first) || shards.isEmpty());
    return conditionsByShard;
  }

  private static String condition(Feed feed, List<String> values) {
    return values.isEmpty()
        ? " AND FALSE"
        : " AND " + feed.target() + " IN (" + String.join(",", values) + ")";
  }

  private SQLException tooMany(Part part) {
    return Errors.refused(
        "The statement needs more than "
            + execution.session.url().gatherLimit()
            + " rows brought together on one server; the limit was passed in "
            + (part.isAggregates() ? "the shards' partial groups" : "the table " + part.table())
            + ". Filter it more, join on the shard key, or raise the URL parameter gatherLimit."
            + " EXPLAIN SHARDS shows what is fetched.");
  }
}
