package dev.averti.exec;

import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Template.Text;
import dev.averti.session.Harvest;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.Work;
import dev.averti.support.Errors;
import dev.averti.support.Workers.Outcome;
import java.math.BigDecimal;
import java.sql.BatchUpdateException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sends all shards their parts of a batch at once, and puts the answers in the caller's order. */
final class BatchSender {
  /** A statement that goes whole to one shard. */
  record Entry(
      int index,
      Execution execution,
      int shard,
      Text text,
      @Nullable Inserts inserts,
      Source ids) {}

  private final Batch batch;
  private final Executor executor;
  private final Session session;
  private final long[] counts;

  BatchSender(Batch batch) {
    this.batch = batch;
    this.executor = batch.executor;
    this.session = executor.session;
    this.counts = batch.counts;
  }

  /** Returns the error of a statement that failed. */
  @Nullable SQLException send(List<Entry> entries) throws SQLException {
    Execution first = entries.get(0).execution;
    Map<Integer, List<Entry>> groups = new HashMap<>();
    BitSet shards = new BitSet();
    for (Entry entry : entries) {
      groups.computeIfAbsent(entry.shard, shard -> new ArrayList<>()).add(entry);
      shards.set(entry.shard);
    }
    boolean asks = entries.stream().anyMatch(entry -> entry.ids != Source.UNCHANGED);
    List<Link> links = first.shards.links(shards, session::link);
    try {
      int[] done = {entries.size()};
      List<Outcome<Link>> outcomes =
          first.shards.attempt(
              links,
              session.isInTransaction()
                  ? first.shards.locking(links, first.state())
                  : first.state(),
              true,
              link -> {
                if (asks) {
                  link.insertId(executor.diagnostics.insertId);
                  link.noteInsertId(null);
                }
                send(link, Objects.requireNonNull(groups.get(link.shard().index())), done);
                return link;
              });
      note(entries, links);
      try {
        Shards.values(lastFailureFirst(entries, shards, outcomes));
        if (asks) {
          Link home =
              links.stream()
                  .filter(
                      link ->
                          entries.stream()
                              .anyMatch(
                                  e ->
                                      e.shard == link.shard().index() && e.ids != Source.UNCHANGED))
                  .findFirst()
                  .orElseThrow();
          Harvest.run(session, home, List.of(), List.of(Harvest.INSERT_ID), executor.diagnostics);
        }
        return null;
      } catch (SQLException e) {
        return batch.failure(e, links.size() == 1 ? done[0] : counts.length);
      }
    } finally {
      links.forEach(session::release);
    }
  }

  /** Connector/J reports the error of the last statement that failed. */
  private List<Outcome<Link>> lastFailureFirst(
      List<Entry> entries, BitSet shards, List<Outcome<Link>> outcomes) {
    List<Outcome<Link>> ordered = new ArrayList<>(outcomes);
    entries.stream()
        .filter(entry -> counts[entry.index] == Statement.EXECUTE_FAILED)
        .reduce((earlier, later) -> later)
        .ifPresent(last -> Collections.swap(ordered, 0, shards.get(0, last.shard).cardinality()));
    return ordered;
  }

  private void note(List<Entry> entries, List<Link> links) throws SQLException {
    for (Entry entry : entries) {
      long count = counts[entry.index];
      if (count > 0 || count == Statement.SUCCESS_NO_INFO) {
        session
            .written()
            .note(
                entry.shard,
                entry.inserts == null ? Work::withChange : entry.inserts.work(entry.inserts.rows));
        SagaLog.record(entry.execution, entry.shard, entry.text);
      }
      executor.diagnostics.rowCount = count;
      if (entry.inserts != null && count != Statement.EXECUTE_FAILED) {
        for (int i = entry.inserts.rows.size() - 1; i >= 0; i--) {
          Inserts.Placed row = entry.inserts.rows.get(i);
          BigDecimal id = row.id();
          if (id != null) {
            if (batch.options.returnsKeys) {
              batch.keys.get(entry.index).add(0, id.toPlainString());
            }
            executor.diagnostics.insertId =
                row.generated() && entry.inserts.insert.insertsEveryRow()
                    ? id.longValue()
                    : executor.diagnostics.insertId;
          }
        }
      }
    }
    executor.diagnostics.conditions = List.of();
    // A rewritten batch that fails may have run in part, and not say so.
    boolean unsure =
        links.size() == 1
            && Arrays.stream(counts).anyMatch(count -> count == Statement.EXECUTE_FAILED)
            && executor.isOn("rewriteBatchedStatements", false);
    if (unsure) {
      session.written().noteChange(links.get(0));
    }
  }

  /** Sends a shard's statements, those with the same SQL as one batch. */
  private void send(Link link, List<Entry> entries, int[] done) throws SQLException {
    SQLException failure = null;
    for (int from = 0, to; from < entries.size(); from = to) {
      Entry first = entries.get(from);
      boolean prepared = first.execution.parameters != null;
      to = from + 1;
      while (to < entries.size() && joins(entries.get(to - 1), entries.get(to))) {
        to++;
      }
      List<Entry> run = entries.subList(from, to);
      try {
        execute(link, run, prepared);
      } catch (BatchUpdateException e) {
        long[] some = e.getLargeUpdateCounts();
        record(run, some);
        // After a deadlock the transaction is gone, and the rest would run outside it.
        if (some.length < run.size() || !batch.continues || Errors.isRolledBack(e)) {
          done[0] = first.index + some.length;
          throw e;
        }
        failure = e;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }

  /** Keys that the server reports come as one list, so their statements must be neighbours. */
  private boolean joins(Entry last, Entry next) {
    if (last.execution.parameters != null) {
      return next.text.sql().equals(last.text.sql());
    }
    return !batch.options.returnsKeys
        || (last.inserts == null
            ? next.inserts == null && next.index == last.index + 1
            : next.inserts != null);
  }

  private void execute(Link link, List<Entry> run, boolean prepared) throws SQLException {
    boolean serversKeys = batch.options.returnsKeys && run.get(0).inserts == null;
    int keysFlag = serversKeys ? Statement.RETURN_GENERATED_KEYS : Statement.NO_GENERATED_KEYS;
    try (Statement statement =
        prepared
            ? link.connection().prepareStatement(sql(run.get(0), true), keysFlag)
            : link.connection().createStatement()) {
      statement.setEscapeProcessing(batch.options.escapes);
      for (Entry entry : run) {
        if (prepared) {
          Objects.requireNonNull(entry.execution.parameters)
              .bind((PreparedStatement) statement, entry.text.parameters());
          ((PreparedStatement) statement).addBatch();
        } else {
          statement.addBatch(sql(entry, false));
        }
      }
      record(run, statement.executeLargeBatch());
      ResultSet generated = serversKeys ? statement.getGeneratedKeys() : null;
      while (generated != null && generated.next()) {
        batch.keys.get(run.get(0).index).add(generated.getString(1));
      }
    }
  }

  private static String sql(Entry entry, boolean prepared) throws SQLException {
    return entry.text.shielded(entry.execution.sql().dialect(), prepared).sql();
  }

  private void record(List<Entry> run, long[] some) {
    for (int i = 0; i < Math.min(some.length, run.size()); i++) {
      counts[run.get(i).index] = some[i];
    }
  }
}
