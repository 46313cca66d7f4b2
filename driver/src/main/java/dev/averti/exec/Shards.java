package dev.averti.exec;

import dev.averti.plan.Template.Text;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.sql.SharedLocks;
import dev.averti.sql.Sql;
import dev.averti.sql.Token;
import dev.averti.support.Errors;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlFunction;
import dev.averti.support.Workers;
import dev.averti.support.Workers.Outcome;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * An execution's way to the shards. All that it sends passes through here, so that each connection
 * is in the right state, a cancel reaches it, and its errors have their consequences.
 */
final class Shards {
  /** How long a statement waits for a lock where it might be part of a cycle across shards. */
  static final int CYCLE_SECONDS = 3;

  private final Execution execution;
  private final Session session;
  private boolean waitsBriefly;

  Shards(Execution execution) {
    this.execution = execution;
    this.session = execution.session;
  }

  /** The connection on which the execution reads a shard. */
  Link reader(int shard) throws SQLException {
    if (execution.forWrite) {
      return execution.locksSources() ? session.link(shard) : session.current(shard);
    }
    return execution.suitsReplica(shard)
        ? session.replicas().reader(shard, execution.plan.hints().read())
        : session.link(shard);
  }

  static BitSet only(int shard) {
    BitSet one = new BitSet();
    one.set(shard);
    return one;
  }

  /** Borrows in the shards' order; on failure none stays borrowed. */
  List<Link> links(BitSet shards, SqlFunction<Integer, Link> how) throws SQLException {
    List<Link> links = new ArrayList<>();
    try {
      for (int shard = shards.nextSetBit(0); shard >= 0; shard = shards.nextSetBit(shard + 1)) {
        links.add(how.apply(shard));
      }
      return links;
    } catch (SQLException | RuntimeException e) {
      links.forEach(session::release);
      throw e;
    }
  }

  /** The state for a statement that takes locks on these connections, all at once. */
  State locking(List<Link> links, State state) {
    boolean mayCycle = false;
    for (Link link : links) {
      mayCycle |= link.locksOutOfOrder() || links.size() > 1;
    }
    waitsBriefly |= mayCycle;
    return mayCycle
        ? state.with("@@innodb_lock_wait_timeout", Integer.toString(CYCLE_SECONDS + jitter()))
        : state;
  }

  /**
   * Makes it likely that one of a cycle's transactions survives. A thread keeps it for some
   * seconds, since each change costs a round trip.
   */
  private static int jitter() {
    return new SplittableRandom(Thread.currentThread().hashCode() + (System.nanoTime() >> 32))
        .nextInt(2);
  }

  /** Makes a connection ready for the statement. Any thread may call this for a link of its own. */
  void prepare(Link link, State state) throws SQLException {
    link.prepare(state);
    if (execution.effects().readsInsertId()) {
      link.insertId(execution.diagnostics().insertId);
    }
  }

  /** Does work on one connection. */
  <T extends @Nullable Object> T on(
      Link link, State state, boolean writes, SqlFunction<Link, T> work) throws SQLException {
    execution.executor.trace.reached(link.shard().name());
    boolean sent = false;
    try {
      prepare(link, state);
      execution.cancellation.enter(link);
      sent = true;
      return entered(link, writes, work);
    } catch (SQLException e) {
      throw failure(link, e, writes && sent);
    } catch (Error e) {
      // It may be in the middle of a reply.
      link.connection().abort(Runnable::run);
      link.spoil();
      throw e;
    }
  }

  private <T extends @Nullable Object> T entered(
      Link link, boolean writes, SqlFunction<Link, T> work) throws SQLException {
    try {
      return work.apply(link);
    } finally {
      execution.cancellation.leave(link);
      if (writes) {
        link.noteWrite();
      }
    }
  }

  /** As {@link #on}, for any thread. Its error must then be given to {@link #failure}. */
  <T> T within(Link link, State state, boolean writes, SqlFunction<Link, T> work)
      throws SQLException {
    prepare(link, state);
    execution.cancellation.enter(link);
    return entered(link, writes, work);
  }

  /** Does work on several connections at once, and waits for them all. */
  <T> List<Outcome<T>> attempt(
      List<Link> links, State state, boolean writes, SqlFunction<Link, T> work) {
    links.forEach(link -> execution.executor.trace.reached(link.shard().name()));
    List<Outcome<T>> outcomes = Workers.each(links, link -> within(link, state, writes, work));
    return explained(links, outcomes, writes);
  }

  /** Replaces each link's error by its {@link #failure}. */
  <T> List<Outcome<T>> explained(List<Link> links, List<Outcome<T>> outcomes, boolean writes) {
    for (int i = 0; i < links.size(); i++) {
      SQLException error = outcomes.get(i).error();
      if (error != null) {
        session.trust().failed(links.get(i), outcomes.get(i).endedNanos());
        outcomes.set(i, new Outcome<>(null, failure(links.get(i), error, writes)));
      }
    }
    return outcomes;
  }

  /** The outcomes' values; or the first error, unless a later one has ended the transaction. */
  static <T> List<T> values(List<Outcome<T>> outcomes) throws SQLException {
    SQLException first = null;
    for (Outcome<T> outcome : outcomes) {
      SQLException error = outcome.error();
      if (error != null && (first == null || Errors.isRolledBack(error))) {
        first = error;
      }
    }
    if (first != null) {
      throw first;
    }
    return outcomes.stream().map(outcome -> Objects.requireNonNull(outcome.value())).toList();
  }

  /** The error to throw for one that a connection raised. */
  SQLException failure(Link link, SQLException e, boolean writes) {
    // It may have got part of the way, and set what no other borrower must see.
    link.noteInsertId(null);
    if (!execution.effects().variables().isEmpty()) {
      link.spoil();
    }
    SQLException failure = session.failure(link, e, writes);
    if (e.getErrorCode() == ServerErrors.LOCK_WAIT_TIMEOUT
        && !link.isAside()
        && (waitsBriefly || endedBranch(link))) {
      session.rollback();
      return Errors.rolledBack(
          "The transaction waited too long for a lock on shard "
              + link.shard().name()
              + " while it held locks on another, which may be a deadlock. It was rolled back; run it again.",
          e);
    }
    // As with Connector/J, only a time-out replaces the server's error for the kill.
    if (execution.cancellation.hasTimedOut()
        && !Errors.isConnectionLoss(failure)
        && !Errors.isRolledBack(e)) {
      try {
        execution.cancellation.check();
      } catch (SQLException cancelled) {
        return cancelled;
      }
    }
    return failure;
  }

  /**
   * Whether the server has rolled back more than the statement, which the other shards must too.
   */
  private boolean endedBranch(Link link) {
    return session.isSpread() && !"0".equals(link.ask("@@innodb_rollback_on_timeout"));
  }

  /** The shards on which a query that sees the latest rows has any, and those already written. */
  BitSet probe(BitSet shards, SqlFunction<Integer, Text> query) throws SQLException {
    BitSet found = new BitSet();
    BitSet asked = new BitSet();
    shards.stream().forEach(shard -> (session.written().has(shard) ? found : asked).set(shard));
    for (var answer :
        Lookup.ask(execution, asked, link -> latest(link, query.apply(link.shard().index())))
            .entrySet()) {
      found.set(answer.getKey(), answer.getValue().next());
    }
    return found;
  }

  /** Whether a plain read on this connection would see the transaction's snapshot. */
  boolean isInSnapshot(Link link) {
    return !link.isAside() && session.isInTransaction();
  }

  /**
   * The query as it must be sent to see the latest rows: in a snapshot, only a locking one does.
   */
  Text latest(Link link, Text query) {
    return isInSnapshot(link) ? sharingLocks(query) : query;
  }

  Text sharingLocks(Text query) {
    return new Text(
        SharedLocks.onEverySelect(Sql.fixed(query.sql(), execution.sql().dialect())),
        query.parameters());
  }

  /** The state for such queries on these connections. */
  State latest(List<Link> links, State state) {
    return locking(links.stream().filter(this::isInSnapshot).toList(), state);
  }

  /** The state for queries of the driver's making, which the session's row limit must not cut. */
  State unlimited() {
    return execution.state().with("@@sql_select_limit", null);
  }

  /** A shard's time, as the {@code timestamp} variable takes it. */
  String now(int shard) throws SQLException {
    Link link = session.lend(shard);
    try {
      return on(
          link,
          session.state(),
          false,
          ready -> {
            ResultSet row =
                execution
                    .statements()
                    .query(ready, Text.of("SELECT CAST(@@timestamp AS DECIMAL(18, 6)) LIMIT 1"));
            row.next();
            return row.getString(1);
          });
    } finally {
      session.release(link);
    }
  }

  /** Throws the server's own error if it rejects the statement as the caller wrote it. */
  void checkSyntax() throws SQLException {
    Link link = session.lend(execution.home().index());
    try {
      checkSyntax(link, execution.state(), new Text(execution.sql().text(), null));
    } finally {
      session.release(link);
    }
  }

  void checkSyntax(Link link, State state, Text statement) throws SQLException {
    StringBuilder text = new StringBuilder();
    List<Integer> marks = statement.parameters();
    for (Token token : Sql.fixed(statement.sql(), execution.sql().dialect()).tokens()) {
      // ONLY_FULL_GROUP_BY tells whether two expressions are the same by their values too.
      boolean mark = token.kind() == Token.Kind.PARAMETER;
      text.append(token.lead());
      text.append(
          mark
              ? execution.parameterText(marks == null ? token.slot() : marks.get(token.slot()))
              : token.text());
    }
    String sql = link.connection().nativeSQL(text.toString());
    on(
        link,
        state,
        false,
        ready -> {
          ready.connection().serverPrepareStatement(sql).close();
          return sql;
        });
  }
}
