package dev.averti.exec;

import dev.averti.catalog.IndexEntries;
import dev.averti.map.Shard;
import dev.averti.plan.Read;
import dev.averti.plan.Template.Text;
import dev.averti.schema.GlobalIndex;
import dev.averti.support.ServerErrors;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Asks global indexes, outside the transaction, which shards may have rows with some values. */
final class IndexLookup {

  /** What a statement has asked. */
  record Question(GlobalIndex index, Set<String> digests) {}

  private final Execution execution;

  /** A statement is routed several times, and must get one answer. */
  final Map<Question, BitSet> answers = new LinkedHashMap<>();

  IndexLookup(Execution execution) {
    this.execution = execution;
  }

  static long generation(Execution execution) {
    return execution.topology.map().fences().switched();
  }

  static IndexEntries entries(Execution execution, int keeper) {
    return new IndexEntries(execution.shard(keeper), generation(execution));
  }

  /** The shards on which the statement can meet rows with any of the values. */
  BitSet route(GlobalIndex index, Set<String> digests) throws SQLException {
    Question question = new Question(index, digests);
    if (execution.locksEveryShard()) {
      answers.put(question, (BitSet) index.key().shards().clone());
    }
    BitSet shards = answers.get(question);
    if (shards == null) {
      shards = new BitSet();
      find(execution, index, digests).values().forEach(shards::or);
      boolean snapshot =
          execution.plan.action() instanceof Read read
              && !read.locks()
              && !execution.forWrite
              && execution.session.isInTransaction();
      // A snapshot keeps rows that have since lost their entries.
      for (int shard : snapshot ? index.key().shards().stream().toArray() : new int[0]) {
        shards.set(shard, shards.get(shard) || execution.session.holds(shard));
      }
      answers.put(question, shards);
    }
    return (BitSet) shards.clone();
  }

  /** Asks every question again, and says whether any answer has gained a shard. */
  boolean findsMore() throws SQLException {
    boolean more = false;
    for (var answer : answers.entrySet()) {
      Question question = answer.getKey();
      BitSet shards = answer.getValue();
      int before = shards.cardinality();
      find(execution, question.index, question.digests).values().forEach(shards::or);
      more |= shards.cardinality() > before;
    }
    return more;
  }

  /** For each digest, the shards that may have it: all of them, while the index is not built. */
  static Map<String, BitSet> find(
      Execution execution, GlobalIndex index, Collection<String> digests) throws SQLException {
    Map<String, BitSet> found = new HashMap<>();
    if (!ask(execution, index, digests, found)
        && !execution.isDryRun()
        && execution.topology.catalog().indexes().buildSoon(index, generation(execution))) {
      ask(execution, index, digests, found);
    }
    return found;
  }

  static Map<Integer, List<String>> byKeeper(GlobalIndex index, Collection<String> digests) {
    Map<Integer, List<String>> lists = new TreeMap<>();
    digests.forEach(
        digest ->
            lists.computeIfAbsent(index.keeper(digest), keeper -> new ArrayList<>()).add(digest));
    return lists;
  }

  /** Says whether every keeper has it built. */
  private static boolean ask(
      Execution execution, GlobalIndex index, Collection<String> digests, Map<String, BitSet> found)
      throws SQLException {
    Map<Integer, List<String>> lists = byKeeper(index, digests);
    BitSet unbuilt = new BitSet();
    lists.keySet().forEach(unbuilt::set);
    digests.forEach(digest -> found.put(digest, new BitSet()));
    try {
      Map<Integer, ResultSet> answers =
          Lookup.plainly(
              execution,
              (BitSet) unbuilt.clone(),
              execution.session::aside,
              link -> {
                int keeper = link.shard().index();
                return Text.of(
                    entries(execution, keeper)
                        .find(index, Objects.requireNonNull(lists.get(keeper))));
              });
      for (var answer : answers.entrySet()) {
        for (ResultSet row = answer.getValue(); row.next(); ) {
          String digest = row.getString(1);
          Shard shard = digest == null ? null : execution.topology.map().shard(row.getString(2));
          if (digest == null) {
            unbuilt.clear(answer.getKey());
          } else if (shard != null && index.key().shards().get(shard.index())) {
            Objects.requireNonNull(found.get(digest)).set(shard.index());
          }
        }
      }
    } catch (SQLException e) {
      if (e.getErrorCode() != ServerErrors.NO_SUCH_TABLE) {
        throw e;
      }
    }
    unbuilt.stream()
        .forEach(
            keeper ->
                Objects.requireNonNull(lists.get(keeper))
                    .forEach(digest -> found.put(digest, index.key().shards())));
    return unbuilt.isEmpty();
  }
}
