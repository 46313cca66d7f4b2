package dev.averti.exec;

import dev.averti.ids.Claim;
import dev.averti.ids.TableIds;
import dev.averti.map.MappedTable;
import dev.averti.plan.Template.Text;
import dev.averti.schema.Column;
import dev.averti.schema.Constraints;
import dev.averti.schema.Definition;
import dev.averti.schema.ShardKey;
import dev.averti.session.Link;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import dev.averti.support.SqlFunction;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The ids that a statement or batch gives one table's rows. Generated ids must come after them, and
 * no row on another shard may have one. Close it once the rows have been sent.
 */
final class GivenIds implements AutoCloseable {
  /** As many digits as the longest DECIMAL has. */
  private static final int MOST_DIGITS = 65;

  /** To slip past so many looks in a row, a row would have to change shards during each. */
  private static final int MOST_LOOKS = 3;

  private static final int MOST_LOCKED_UNSEEN = 16;
  private static final int LOCKS_PER_QUERY = 200;

  final Claim claim;
  private final TableIds sequence;
  private final Execution execution;
  private final Definition table;
  private final Column column;
  private final @Nullable ShardKey key;

  /**
   * The key that makes ids unique; null if there is none, or a global index or each shard enforces
   * it.
   */
  private final @Nullable String uniqueKey;

  private final TreeSet<BigDecimal> unannounced = new TreeSet<>();
  private final Set<BigDecimal> mayBeInUse = new TreeSet<>();
  private final Map<BigDecimal, Integer> destinations = new HashMap<>();
  private final Map<BigDecimal, Integer> elsewhere = new HashMap<>();

  /** The table has an AUTO_INCREMENT column. The key is null for a reference table. */
  GivenIds(Execution execution, Definition table, @Nullable ShardKey key) throws SQLException {
    this.sequence = TableIds.of(execution.topology, table.name());
    this.claim = new Claim(sequence);
    this.execution = execution;
    this.table = table;
    this.column = Objects.requireNonNull(table.autoIncrement());
    this.key = key;
    this.uniqueKey = key == null || key.isId() ? null : findUniqueKey();
  }

  private @Nullable String findUniqueKey() throws SQLException {
    MappedTable listed = execution.topology.catalog().mapped(table.name());
    for (Definition.UniqueKey unique : table.uniqueKeys()) {
      if (unique.isOn(column)
          && !(listed instanceof MappedTable.Sharded sharded
              && Constraints.isIndexed(unique, sharded)
              && !execution.executor.rehearses())) {
        return unique.name();
      }
    }
    return null;
  }

  /** A value as an AUTO_INCREMENT column stores it. */
  static BigDecimal number(Definition table, Object value) throws SQLException {
    if (value instanceof Long whole) {
      return BigDecimal.valueOf(whole);
    }
    try {
      BigDecimal number = new BigDecimal(value.toString().strip());
      if (Math.abs(number.scale()) <= MOST_DIGITS) {
        return number.setScale(
            0, value instanceof Double ? RoundingMode.HALF_EVEN : RoundingMode.HALF_UP);
      }
    } catch (NumberFormatException e) {
      // Refused below, without the exception, whose message may show the value.
    }
    throw Errors.refused(
        "The id given for a row of "
            + table.name()
            + " is not a number. Give a whole number, or NULL to have one generated.");
  }

  /** Notes an id that a statement gives. */
  void give(Execution statement, BigDecimal id) throws SQLException {
    BigInteger whole = id.toBigInteger();
    if (whole.compareTo(TableIds.least(column)) >= 0
        && whole.compareTo(TableIds.most(column)) <= 0) {
      unannounced.add(id);
    } else if (!Evaluation.isStrict(statement)) {
      throw Errors.refused(
          "An id given for a row of "
              + table.name()
              + " does not fit its column, and the server would store another. Give one that fits.");
    }
  }

  /** Moves the sequence past the given ids, and so learns which of them no row can have yet. */
  void announce() throws SQLException {
    if (!unannounced.isEmpty()) {
      Map<BigInteger, Integer> ids = new HashMap<>();
      unannounced.forEach(
          id -> ids.put(id.toBigInteger(), destinations.getOrDefault(id, Claim.ANY_SHARD)));
      BigInteger inUse = sequence.pass(execution.topology, claim, table, ids, uniqueKey != null);
      mayBeInUse.addAll(
          inUse == null ? unannounced : unannounced.headSet(new BigDecimal(inUse), true));
      unannounced.clear();
    }
  }

  /** Notes the shard that a row is bound for, whether its id was given or generated. */
  void place(BigDecimal id, int shard) {
    Integer first = destinations.putIfAbsent(id, shard);
    if (uniqueKey != null && first != null && first != shard) {
      elsewhere.put(id, first);
    }
  }

  /** The ids that a row on, or bound for, another shard has too, with that shard. */
  Map<BigDecimal, Integer> findDuplicates() throws SQLException {
    announce();
    if (uniqueKey != null && !mayBeInUse.isEmpty()) {
      IdWaits.forRivals(execution, claim);
      elsewhere.putAll(findElsewhere(mayBeInUse));
    }
    return elsewhere;
  }

  private Map<BigDecimal, Integer> findElsewhere(Collection<BigDecimal> ids) throws SQLException {
    for (int looks = 1; ; looks++) {
      long arrivals = sequence.arrivals();
      Map<BigDecimal, Integer> found = awaitElsewhere(ids);
      if (found.size() == ids.size() || sequence.arrivals() == arrivals || looks == MOST_LOOKS) {
        return found;
      }
    }
  }

  /** Refuses the ids, but for these, if the shard that one is bound for has a move's copy of it. */
  void refuseCopies(Set<BigDecimal> except) throws SQLException {
    if (key == null || key.isId() || !MoveCopies.mayExist(execution, table)) {
      return;
    }
    List<BigDecimal> ids = mayBeInUse.stream().filter(id -> !except.contains(id)).toList();
    if (!findAtDestination(ids, shard -> "NOT " + isOwn(shard)).isEmpty()) {
      throw MoveCopies.inTheWay(table);
    }
  }

  @Override
  public void close() {
    claim.close();
  }

  /** Those of the ids that the shards which they were bound for have now. */
  Set<BigDecimal> stored(Collection<BigDecimal> ids) throws SQLException {
    return findAtDestination(ids, shard -> "TRUE").keySet();
  }

  private Map<BigDecimal, Integer> findAtDestination(
      Collection<BigDecimal> ids, SqlFunction<Integer, String> condition) throws SQLException {
    Map<Integer, List<BigDecimal>> lists = byShard(ids, true);
    return found(Lookup.ask(execution, shards(lists), link -> listing(lists, link, condition)));
  }

  /** Looks for each id on all the shards but its own, and waits for whoever is writing it there. */
  private Map<BigDecimal, Integer> awaitElsewhere(Collection<BigDecimal> ids) throws SQLException {
    Map<Integer, List<BigDecimal>> lists = byShard(ids, false);
    if (ids.size() > MOST_LOCKED_UNSEEN) {
      // Only a row that is there before or after the open transactions is worth a lock.
      Set<BigDecimal> seen = new HashSet<>();
      for (int level :
          List.of(Connection.TRANSACTION_READ_UNCOMMITTED, Connection.TRANSACTION_READ_COMMITTED)) {
        seen.addAll(
            found(
                    Lookup.aside(
                        execution,
                        shards(lists),
                        level,
                        link -> listing(lists, link, shard -> "TRUE")))
                .keySet());
      }
      lists.values().forEach(list -> list.retainAll(seen));
    }
    Map<BigDecimal, Integer> found = new HashMap<>();
    while (!shards(lists).isEmpty()) {
      Map<Integer, ResultSet> answers =
          IdWaits.forRows(
              execution,
              shards(lists),
              link -> {
                int shard = link.shard().index();
                List<BigDecimal> all = Objects.requireNonNull(lists.get(shard));
                List<BigDecimal> some = all.subList(0, Math.min(all.size(), LOCKS_PER_QUERY));
                List<String> queries = new ArrayList<>();
                for (BigDecimal id : some) {
                  queries.add(select(shard) + finding(id) + " AND " + isOwn(shard));
                }
                some.clear();
                return queries;
              });
      found.putAll(found(answers));
    }
    return found;
  }

  /** For each shard, the ids that are bound for it, or those that are not. */
  private Map<Integer, List<BigDecimal>> byShard(Collection<BigDecimal> ids, boolean bound) {
    Map<Integer, List<BigDecimal>> lists = new HashMap<>();
    for (int shard : Objects.requireNonNull(key).shards().stream().toArray()) {
      List<BigDecimal> list = new ArrayList<>(ids);
      list.removeIf(id -> (destinations.getOrDefault(id, shard) == shard) != bound);
      lists.put(shard, list);
    }
    return lists;
  }

  private static BitSet shards(Map<Integer, List<BigDecimal>> lists) {
    BitSet shards = new BitSet();
    lists.forEach((shard, list) -> shards.set(shard, !list.isEmpty()));
    return shards;
  }

  private Text listing(
      Map<Integer, List<BigDecimal>> lists, Link link, SqlFunction<Integer, String> condition)
      throws SQLException {
    int shard = link.shard().index();
    String list =
        Objects.requireNonNull(lists.get(shard)).stream()
            .map(BigDecimal::toPlainString)
            .collect(Collectors.joining(","));
    return Text.of(
        select(shard)
            + Names.quote(column.name())
            + " IN ("
            + list
            + ") AND "
            + condition.apply(shard));
  }

  private String select(int shard) {
    return "SELECT "
        + Names.quote(column.name())
        + " FROM "
        + StoredRows.name(execution, table, shard)
        + " WHERE ";
  }

  private String isOwn(int shard) throws SQLException {
    return MoveCopies.isOwn(execution, table, Objects.requireNonNull(key), shard);
  }

  private Map<BigDecimal, Integer> found(Map<Integer, ResultSet> answers) throws SQLException {
    Map<BigDecimal, Integer> found = new HashMap<>();
    for (var answer : answers.entrySet()) {
      while (answer.getValue().next()) {
        found.put(number(table, answer.getValue().getBigDecimal(1)), answer.getKey());
      }
    }
    return found;
  }

  /** The shard that has an id now, if that is not the one that its row is bound for. */
  @Nullable Integer holder(BigDecimal id, int shard) throws SQLException {
    Integer first = destinations.put(id, shard);
    try {
      return findElsewhere(List.of(id)).get(id);
    } finally {
      destinations.put(id, Objects.requireNonNull(first));
    }
  }

  List<String> columns() {
    return List.of(column.name());
  }

  /** The condition that finds the row with an id. */
  String finding(BigDecimal id) {
    return Names.quote(column.name()) + " = " + id.toPlainString();
  }

  /** Whether a row on another shard can hold an id against a row that gives it. */
  boolean spanShards() {
    return uniqueKey != null;
  }

  /** Whether a server would meet a duplicate id before a duplicate in any other key. */
  boolean isCheckedFirst() {
    return "PRIMARY".equals(uniqueKey) || table.uniqueKeys().size() == 1;
  }

  /** The error that one server would give. */
  SQLException duplicate(BigDecimal id) {
    return Duplicate.error(execution, table, id.toPlainString(), Objects.requireNonNull(uniqueKey));
  }
}
