package dev.averti.session;

import dev.averti.cluster.Ledger;
import dev.averti.cluster.Ledger.Fate;
import dev.averti.commit.Xid;
import dev.averti.pool.ShardPool;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A transaction's part on one shard. The server hears of it with its first statement. */
final class Branch {
  /**
   * What a branch has done that makes its commit matter.
   *
   * @param wrote it changed or locked the shard's own rows
   * @param copied it changed the shard's copy of a reference table
   */
  record Work(boolean wrote, boolean copied) {
    static final Work NONE = new Work(false, false);

    boolean any() {
      return wrote || copied;
    }
  }

  final Link link;

  /** Its name as an XA branch, if it may have to prepare; the first branch never does. */
  final @Nullable Xid xid;

  private final Transaction transaction;

  /** The savepoints that the server has, and the work done before each. */
  private final Map<Mark, Work> marks = new HashMap<>();

  Work work = Work.NONE;

  /** Whether it may hold row locks, which outlast a rollback to a savepoint. */
  boolean locks;

  boolean begun;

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
        marks.put(mark, work);
      }
    }
    marks.keySet().retainAll(transaction.marks);
  }

  /** A savepoint that the server never got is one after which nothing ran here. */
  void rollbackTo(Mark mark) throws SQLException {
    Work before = marks.get(mark);
    if (before != null) {
      link.execute("ROLLBACK TO SAVEPOINT " + Names.quote(mark.name()));
      work = before;
    }
  }

  /** Commits it on its own, without preparing. */
  void commit() throws SQLException {
    if (xid != null && begun) {
      link.execute("XA END " + xid);
      link.execute("XA COMMIT " + xid + " ONE PHASE");
    } else if (begun && link.wire.state().autoCommit()) {
      link.execute("COMMIT");
    } else if (begun) {
      link.connection().commit();
    }
    begun = false;
  }

  void prepare() throws SQLException {
    link.execute("XA END " + xid);
    prepared = true;
    link.execute("XA PREPARE " + xid);
  }

  void endPrepared(boolean commits) throws SQLException {
    link.execute((commits ? "XA COMMIT " : "XA ROLLBACK ") + xid);
    begun = false;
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

  /** Rolls it back; if the server cannot be told, closing the connection does it. */
  void rollback() {
    try {
      if (prepared && begun) {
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
