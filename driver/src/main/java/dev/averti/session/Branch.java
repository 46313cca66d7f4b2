package dev.averti.session;

import dev.averti.cluster.Ledger;
import dev.averti.cluster.Ledger.Entry;
import dev.averti.cluster.Ledger.Fate;
import dev.averti.cluster.Xid;
import dev.averti.pool.ShardPool;
import dev.averti.rows.Exchange;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A transaction's part on one shard. The server hears of it with its first statement. */
final class Branch {

  /** What it had done when a savepoint was set. */
  private record Point(Work work, int writes) {}

  /** The server's warning that a rollback left a non-transactional table changed. */
  static final int INCOMPLETE_ROLLBACK = 1196;

  private static final String SERIALIZABLE_WAIT_SECONDS = "4";

  final Link link;
  final WriteLog writes = new WriteLog();

  /** Its name as an XA branch, if it may have to prepare; the first branch never does. */
  final @Nullable Xid xid;

  private final Transaction transaction;

  /** The savepoints that the server has, and what came before each. */
  private final Map<Mark, Point> marks = new HashMap<>();

  private @Nullable Exchange ahead;

  Work work = Work.NONE;

  /** Whether it may hold row locks, which outlast a rollback to a savepoint. */
  boolean locks;

  /** Whether even its plain reads wait only briefly for locks. */
  boolean waitsBriefly;

  /** Whether its last rollback to a savepoint left a non-transactional table changed. */
  boolean keptChanges;

  boolean begun;

  /** What to tell, once it has ended, whether it committed. */
  final List<Consumer<Boolean>> afterwards = new ArrayList<>(0);

  boolean committed;

  /** Whether it was asked to prepare, after which closing its connection no longer ends it. */
  boolean prepared;

  Branch(Transaction transaction, Link link, @Nullable Xid xid) {
    this.transaction = transaction;
    this.link = link;
    this.xid = xid;
  }

  String shard() {
    return link.shard().name();
  }

  static List<String> shards(List<Branch> branches) {
    return branches.stream().map(Branch::shard).toList();
  }

  ShardPool pool() {
    return link.lease.pool();
  }

  /** Begins it, and sets the savepoints that were made since its last statement. */
  void catchUp() throws SQLException {
    // At this level reads take locks too, so any wait may be part of a cycle across shards.
    waitsBriefly = transaction.branches.size() > 1 && isSerializable();
    if (waitsBriefly) {
      link.wire.sync(
          link.wire.state().with("@@innodb_lock_wait_timeout", SERIALIZABLE_WAIT_SECONDS), true);
    }
    if (!begun) {
      for (String characteristics : transaction.characteristics) {
        link.execute(characteristics);
      }
      if (xid != null) {
        link.execute("XA START " + xid);
      } else if (transaction.begin != null) {
        link.execute(transaction.begin);
      }
      begun = true;
    }
    for (Mark mark : transaction.marks) {
      if (!marks.containsKey(mark)) {
        link.execute("SAVEPOINT " + Names.quote(mark.name()));
        marks.put(mark, new Point(work, writes.size()));
      }
    }
    marks.keySet().retainAll(transaction.marks);
  }

  /** Whether {@link #catchUp} has nothing to send. */
  boolean isCaughtUp() {
    return (begun
            || (xid == null && transaction.begin == null && transaction.characteristics.isEmpty()))
        && marks.keySet().containsAll(transaction.marks)
        && !isSerializable();
  }

  private boolean isSerializable() {
    return isolation() == Connection.TRANSACTION_SERIALIZABLE;
  }

  boolean locksGaps() {
    return isolation() >= Connection.TRANSACTION_REPEATABLE_READ;
  }

  private int isolation() {
    return Isolation.of(transaction.characteristics, link.wire.state(), link.server());
  }

  /**
   * Notes that it may take locks, and says whether its waits must be cut short. No server sees a
   * lock cycle that passes through other shards. Each such cycle has a wait on one shard by a
   * transaction that holds locks on a later one, so only those waits need a short time-out.
   */
  boolean locksOutOfOrder() {
    locks = true;
    for (Branch other : transaction.branches) {
      if (other.locks && other.link.shard().index() > link.shard().index()) {
        return true;
      }
    }
    return false;
  }

  /** A savepoint that the server never got is one after which nothing ran here. */
  void rollbackTo(Mark mark) throws SQLException {
    keptChanges = false;
    Point before = marks.get(mark);
    if (before != null) {
      link.execute("ROLLBACK TO SAVEPOINT " + Names.quote(mark.name()));
      work = before.work;
      writes.truncate(before.writes);
      keptChanges =
          Diagnostics.read(link).stream().anyMatch(each -> each.code() == INCOMPLETE_ROLLBACK);
    }
  }

  /** Sends its COMMIT or ROLLBACK now, if it can, so that ending it has only to read the reply. */
  boolean sendAhead(String sql) {
    try {
      if (xid == null && link.suitsExchange()) {
        ahead = new Exchange(link.connection(), null, sql, new byte[0]);
      }
    } catch (SQLException e) {
      // The connection is lost or busy, which ending it in the usual way will find too.
    }
    return ahead != null;
  }

  private void awaitAhead(Exchange sent) throws SQLException {
    ahead = null;
    sent.awaitDone();
  }

  /** Commits it on its own, without preparing. */
  void commit() throws SQLException {
    if (ahead != null) {
      awaitAhead(ahead);
    } else if (xid != null && begun) {
      link.execute("XA END " + xid);
      link.execute("XA COMMIT " + xid + " ONE PHASE");
    } else if (begun && link.wire.state().autoCommit()) {
      link.execute("COMMIT");
    } else if (begun) {
      link.connection().commit();
    }
    begun = false;
    committed = true;
  }

  /** Adds its row to its shard's ledger, to commit or vanish with it. */
  void enter(String kind, List<Branch> peers, @Nullable String hook, @Nullable String saga)
      throws SQLException {
    Entry entry =
        new Entry(transaction.id(), kind, shards(peers), transaction.topology.map().epoch());
    link.execute(Ledger.insert(link.shard(), entry, hook, saga));
  }

  void prepare() throws SQLException {
    link.execute("XA END " + xid);
    prepared = true;
    link.execute("XA PREPARE " + xid);
  }

  void endPrepared(boolean commits) throws SQLException {
    link.execute((commits ? "XA COMMIT " : "XA ROLLBACK ") + xid);
    begun = false;
    committed = commits;
  }

  /** Closes its connection, which rolls it back unless it is prepared. */
  void abandon() {
    begun = false;
    link.spoil();
    link.lease.cut();
  }

  /** The error for a failure after which the whole transaction is rolled back. */
  SQLException failedBeforeCommit(SQLException e) {
    if (!link.isLost(e)) {
      return e;
    }
    abandon();
    return Errors.rolledBack(
        "The connection to shard "
            + shard()
            + " was lost before anything committed. The transaction was rolled back; run it again.",
        e);
  }

  /** Whether a commit that raised an error took effect, by the row that it had in the ledger. */
  Fate forceFate() throws SQLException {
    rollback();
    return new Ledger(pool()).force(transaction.id());
  }

  /** Rolls it back, and tells those who wait for its end. */
  void rollback() {
    undo();
    afterwards.forEach(action -> action.accept(committed));
    afterwards.clear();
  }

  /** If the server cannot be told, closing the connection does it. Any one thread may call this. */
  void undo() {
    try {
      if (ahead != null) {
        awaitAhead(ahead);
      } else if (prepared && begun) {
        // Only the decision may end it, and recovery knows that.
        abandon();
      } else if (xid != null && begun) {
        endQuietly();
        link.execute("XA ROLLBACK " + xid);
      } else if (begun) {
        link.execute("ROLLBACK");
      }
    } catch (SQLException e) {
      abandon();
    }
    begun = false;
  }

  private void endQuietly() {
    try {
      link.execute("XA END " + xid);
    } catch (SQLException e) {
      // It has ended already, or a deadlock has left it fit only for the rollback that follows.
    }
  }
}
