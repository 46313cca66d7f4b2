package dev.averti.exec;

import dev.averti.exec.BatchSender.Entry;
import dev.averti.plan.Action;
import dev.averti.plan.Change;
import dev.averti.plan.Effects;
import dev.averti.plan.Insert;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Template.Text;
import dev.averti.schema.Definition;
import dev.averti.schema.ParentKey;
import dev.averti.schema.ShardKey;
import dev.averti.session.Session;
import dev.averti.support.Errors;
import java.sql.BatchUpdateException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs a batch. Where each statement goes whole to one shard, the shards get theirs at once, as
 * Connector/J batches. Otherwise the statements run one by one.
 */
final class Batch {
  final Executor executor;
  private final Session session;
  private final List<Request> requests;
  final Options options;
  final long[] counts;
  private final Cancellation cancellation;
  final boolean continues;
  private final Map<String, GivenIds> given = new HashMap<>();

  /** For each shard, the INSERT whose text was last written, which the next is likely to share. */
  private final Map<Integer, Entry> models = new HashMap<>();

  final List<List<String>> keys = new ArrayList<>();

  /** Whether {@link Whereabouts} has chosen the shards. */
  private boolean located;

  Batch(Executor executor, List<Request> requests, long[] counts, Cancellation cancellation) {
    this.executor = executor;
    this.session = executor.session;
    this.requests = requests;
    this.options = requests.get(0).options();
    this.counts = counts;
    this.cancellation = cancellation;
    this.continues = executor.isOn("continueBatchOnError", true);
    Arrays.fill(counts, Statement.EXECUTE_FAILED);
    requests.forEach(request -> keys.add(new ArrayList<>()));
  }

  Results run() throws SQLException {
    try {
      return needsUndo() ? allOrOneByOne() : runEntries();
    } finally {
      releaseIds();
    }
  }

  /**
   * Whether it inserts rows that may have to be taken back: for a global index to check, or, in
   * autocommit, because only a lock can keep their parents in place.
   */
  private boolean needsUndo() {
    if (session.awaitsTransaction() || executor.rehearses()) {
      return false;
    }
    try {
      Execution first = executor.start(requests.get(0), cancellation);
      return first.plan.action() instanceof Insert insert
          && (!insert.indexing().indexes().isEmpty()
              || (!session.isInTransaction() && insert.key() instanceof ParentKey));
    } catch (SQLException e) {
      return false; // The statement fails again in its turn.
    }
  }

  /**
   * Tries it as one step, so that one search serves all its rows; in autocommit, as a transaction
   * on each shard. If that fails before any commit, it is undone, and each statement runs in its
   * turn.
   */
  private Results allOrOneByOne() throws SQLException {
    boolean inTransaction = session.isInTransaction();
    boolean[] committing = {false};
    try {
      return session.atomically(
          true,
          () -> {
            List<Entry> entries = entries(true, !inTransaction);
            SQLException error =
                entries == null
                    ? new SQLException("The statements are not alike.")
                    : new BatchSender(this).send(entries);
            if (error != null) {
              throw error;
            }
            IndexUpkeep upkeep =
                new IndexUpkeep(Objects.requireNonNull(entries).get(0).execution());
            for (Entry entry : entries) {
              if (entry.inserts() != null) {
                entry.inserts().indexed.note(entry.inserts().rows, upkeep);
              }
            }
            if (upkeep.settle() != null) {
              throw new SQLException("A statement has a duplicate.");
            }
            Results results = finish(entries);
            committing[0] = true;
            return results;
          });
    } catch (SQLException e) {
      Arrays.fill(counts, Statement.EXECUTE_FAILED);
      boolean ended =
          inTransaction
              && !(e instanceof UniqueValues.Contended)
              && (Errors.isRolledBack(e) || Errors.isConnectionLoss(e));
      if (committing[0] || ended || cancellation.isCancelled()) {
        throw committing[0] ? e : failure(e, 0);
      }
      keys.forEach(List::clear);
      releaseIds();
      return runEntries();
    }
  }

  private Results finish(@Nullable List<Entry> entries) throws SQLException {
    if (entries != null) {
      Inserts.noteIdUsed(entries.stream().map(Entry::inserts).filter(Objects::nonNull).toList());
    }
    Results results = new Results();
    if (options.returnsKeys) {
      results.keys = executor.keysOf(keys.stream().flatMap(List::stream).toList());
    }
    return results;
  }

  private void releaseIds() {
    given.values().forEach(GivenIds::close);
    given.clear();
  }

  private Results runEntries() throws SQLException {
    List<Entry> entries;
    try {
      entries = executor.rehearses() ? null : entries(false, false);
    } catch (SQLException e) {
      if (e instanceof SQLTransactionRollbackException) {
        throw failure(e, 0);
      }
      // Run in its turn, the statement fails again, and only that one counts as failed.
      entries = null;
    }
    if (entries == null) {
      releaseIds();
    }
    SQLException error;
    if (entries != null) {
      error = new BatchSender(this).send(entries);
      error = error == null ? pursue(entries) : error;
    } else if (session.isInTransaction() && isUndoable()) {
      // One server would have run them all, so a refusal of ours must leave none of them run.
      error = session.atomically(false, () -> Optional.ofNullable(oneByOne(true))).orElse(null);
    } else {
      error = oneByOne(false);
    }
    if (error != null) {
      throw error;
    }
    return finish(entries);
  }

  /** Runs again the statements that changed nothing because their row had just left its shard. */
  private @Nullable SQLException pursue(List<Entry> entries) {
    List<Entry> idle =
        entries.stream()
            .filter(e -> counts[e.index()] == 0 && e.execution().plan.action() instanceof Change)
            .toList();
    try {
      int[] now =
          located && !idle.isEmpty()
              ? Whereabouts.of(idle.stream().map(Entry::execution).toList())
              : null;
      for (int i = 0; i < idle.size(); i++) {
        Entry entry = idle.get(i);
        if (entry.execution().pursuit.findsMore() || (now != null && now[i] != entry.shard())) {
          counts[entry.index()] = Statement.EXECUTE_FAILED;
          try (Results results = executor.start(requests.get(entry.index()), cancellation).run()) {
            counts[entry.index()] = results.next().count();
          }
        }
      }
      return null;
    } catch (SQLException e) {
      return failure(e, counts.length);
    }
  }

  private boolean isUndoable() throws SQLException {
    try {
      return Scripts.planAhead(executor, requests.stream().map(Request::sql).distinct().toList());
    } catch (SQLException e) {
      if (Errors.isRefusal(e)) {
        throw e;
      }
      // The statement fails again in its turn.
      return false;
    }
  }

  /**
   * The statements by shard, or null if they must run one by one.
   *
   * @param undoable whether they can all be taken back
   * @param spansShards whether its transaction is its own, and commits shard by shard
   */
  private @Nullable List<Entry> entries(boolean undoable, boolean spansShards) throws SQLException {
    List<Entry> entries = new ArrayList<>();

    BitSet shards = new BitSet();
    List<Execution> executions = new ArrayList<>();
    for (Request request : requests) {
      executions.add(executor.start(request, cancellation));
    }
    Execution first = executions.get(0);
    // Asking the shards that it has written for rows that wait on home would lock gaps there.
    if (first.plan.action() instanceof Change
        && session.written().work(first.home().index()).isProvisional()) {
      return null;
    }
    Locator shared = sharedLocator(executions);
    int[] found = Whereabouts.of(executions);
    located = Arrays.stream(found).anyMatch(shard -> shard != Whereabouts.UNKNOWN);
    BitSet written = new BitSet();
    for (int i = 0; i < found.length; i++) {
      int near = session.isInTransaction() ? written.nextSetBit(0) : Whereabouts.UNKNOWN;
      Entry entry = entry(i, executions.get(i), shared, near, found[i]);
      if (entry == null || (entry.inserts() != null && !entry.inserts().suitsBatch(undoable))) {
        return null;
      }
      entries.add(entry);
      shards.set(entry.shard());
      written.set(
          entry.shard(),
          written.get(entry.shard()) || entry.inserts() == null || entry.inserts().writes());
    }
    boolean several = shards.cardinality() > 1;
    boolean second =
        session.isInTransaction()
            && !spansShards
            && !first.maySpanShards()
            && !written.isEmpty()
            && (written.cardinality() > 1
                || session.written().shardBesides(written.nextSetBit(0)) != null);
    if (second || (several && !continues) || session.awaitsTransaction()) {
      return null;
    }
    for (GivenIds ids : given.values()) {
      if (!ids.findDuplicates().isEmpty()) {
        return null;
      }
      ids.refuseCopies(Set.of());
    }
    return entries;
  }

  /**
   * What finds the parents of all the statements at once. It is null unless they are alike, since
   * otherwise one may write the parent of another's rows.
   */
  private @Nullable Locator sharedLocator(List<Execution> executions) throws SQLException {
    Execution first = executions.get(0);
    Action action = first.plan.action();
    if (executions.stream().anyMatch(other -> !other.plan.equals(first.plan))) {
      return null;
    }
    Locator locator = null;
    if (action instanceof Insert insert) {
      locator = locator(first, insert.table(), insert.key(), insert.ignoresErrors());
      if (locator != null) {
        for (Execution execution : executions) {
          Inserts.expectParents(execution, insert, locator);
        }
      }
    } else if (action instanceof Change change && change.newKey() != null) {
      locator = locator(first, change.table(), change.key(), false);
      if (locator != null) {
        for (Execution execution : executions) {
          locator.expect(change.newKey().value(execution));
        }
      }
    }
    return locator;
  }

  private @Nullable Locator locator(
      Execution execution, Definition table, @Nullable ShardKey key, boolean ignoresErrors)
      throws SQLException {
    // A batch has no second try, so it locks whenever it can.
    boolean locks = session.isInTransaction();
    return !locks && Locator.mustLock(execution, key, ignoresErrors)
        ? null
        : new Locator(execution, table, key, locks);
  }

  private @Nullable Entry entry(
      int index, Execution execution, @Nullable Locator shared, int near, int found)
      throws SQLException {
    Effects effects = execution.effects();
    Action action = execution.plan.action();
    if (effects.pins()
        || effects.opaque()
        || effects.readsInsertId()
        || !effects.variables().isEmpty()) {
      return null;
    } else if (action instanceof Action.Direct direct
        && direct.shard() != null
        && direct.access() == Action.Access.WRITE) {
      Text text = direct.text().render(execution, direct.shard());
      return new Entry(
          index, execution, direct.shard().index(), text, null, direct.ids().source(execution));
    } else if (action instanceof Change change) {
      if (shared == null && change.newKey() != null && change.key() instanceof ParentKey) {
        return null;
      }
      Changes changes =
          shared == null ? new Changes(execution, change) : new Changes(execution, change, shared);
      int shard = changes.plainShard(found == Whereabouts.UNKNOWN ? changes.single : found);
      return shard < 0
          ? null
          : new Entry(index, execution, shard, changes.whole(shard), null, Source.UNCHANGED);
    } else if (action instanceof Insert insert && insert.key() != null) {
      // Only a statement's own reply tells the id of a row that it may have met.
      if (!insert.insertsEveryRow()
          && insert.table().autoIncrement() != null
          && (options.returnsKeys || execution.parameters == null || effects.setsInsertId())) {
        return null;
      }
      if (shared == null && insert.key() instanceof ParentKey) {
        return null;
      }
      Locator locator =
          shared == null ? new Locator(execution, insert.table(), insert.key(), false) : shared;
      Inserts inserts = new Inserts(execution, insert, locator, given, near);
      int shard = inserts.shard();
      if (shard < 0 || inserts.mayOrphan(false)) {
        return null;
      }
      Entry model = models.get(shard);
      if (model != null && inserts.isWrittenAs(model.inserts())) {
        return new Entry(index, execution, shard, model.text(), inserts, Source.UNCHANGED);
      }
      Text text = inserts.text(inserts.rows, shard);
      model = new Entry(index, execution, shard, text, inserts, Source.UNCHANGED);
      models.put(shard, model);
      return model;
    }
    return null;
  }

  /** Returns the error of a statement that failed, but throws a refusal if asked to. */
  private @Nullable SQLException oneByOne(boolean throwsRefusals) throws SQLException {
    SQLException last = null;
    for (int i = 0; i < requests.size(); i++) {
      boolean inTransaction = session.hasBegun();
      try (Results results = executor.start(requests.get(i), cancellation).run()) {
        counts[i] = results.next().count();
        ResultSet generated = results.keys();
        while (generated != null && generated.next()) {
          keys.get(i).add(generated.getString(1));
        }
      } catch (SQLException e) {
        if (throwsRefusals && Errors.isRefusal(e)) {
          throw e;
        }
        last = e;
        boolean ended =
            (inTransaction && !session.hasBegun())
                || Errors.isConnectionLoss(e)
                || cancellation.isCancelled();
        if (!continues || ended) {
          return failure(e, i);
        }
      }
    }
    return last == null ? null : failure(last, counts.length);
  }

  SQLException failure(SQLException e, int length) {
    Throwable cause = e instanceof BatchUpdateException ? e.getCause() : e;
    return new BatchUpdateException(
        e.getMessage(),
        e.getSQLState(),
        e.getErrorCode(),
        // Connector/J cuts the counts short only for a prepared statement.
        Arrays.copyOf(
            counts,
            requests.get(0).parameters() == null ? counts.length : Math.min(length, counts.length)),
        cause);
  }
}
