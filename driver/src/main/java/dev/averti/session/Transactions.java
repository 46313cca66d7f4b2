package dev.averti.session;

import dev.averti.cluster.Flight;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Begins and ends a session's transactions, one after another. */
final class Transactions {
  final Commit commit;
  @Nullable Transaction current;

  /** The SET TRANSACTION statements that wait for the next one. */
  List<String> characteristics = List.of();

  private final Flight flight;
  private final Holdings holdings;

  Transactions(Flight flight, Holdings holdings, Commit commit) {
    this.flight = flight;
    this.holdings = holdings;
    this.commit = commit;
  }

  /** The current one, which is begun if there is none. */
  Transaction open() {
    return current != null ? current : begin(null, false);
  }

  /** As {@link #open}, for anything but a rollback. */
  Transaction usable() throws SQLException {
    Transaction transaction = open();
    if (transaction.lost instanceof Flight.Moved) {
      throw new Flight.Moved();
    } else if (transaction.lost != null) {
      throw Errors.rolledBack(
          transaction.branches.isEmpty()
              ? "The transaction met a deadlock, and was rolled back. Roll back, and run it again."
              : "The transaction has lost a shard's connection, and can only roll back.",
          transaction.lost);
    }
    return transaction;
  }

  /** As {@link #usable}, to look for a savepoint in. */
  Transaction having(String savepoint) throws SQLException {
    if (current == null) {
      throw Transaction.noSavepoint(savepoint);
    }
    return usable();
  }

  Transaction begin(@Nullable String sql, boolean readOnly) {
    Transaction begun = new Transaction(flight.begin(), sql, readOnly, characteristics, commit);
    characteristics = List.of();
    // What is pinned may be a temporary table, which an XA branch cannot use.
    for (Link link : holdings.pinned()) {
      if (begun.branches.isEmpty()) {
        begun.join(link, false);
      }
    }
    current = begun;
    return begun;
  }

  /** Those of the current one, or else of the next. */
  List<String> characteristicsInForce() {
    return current == null ? characteristics : current.characteristics;
  }

  /** The characteristics with one more, which only a transaction that has not started may get. */
  List<String> characteristicsWith(String sql) throws SQLException {
    if (current != null
        && (current.begin != null || current.branches.stream().anyMatch(b -> b.begun))) {
      throw new SQLException(
          "Transaction characteristics can't be changed while a transaction is in progress",
          "25001",
          1568);
    }
    List<String> all = new ArrayList<>(characteristics);
    all.add(sql);
    return all;
  }

  /** Commits what it can. The caller then calls {@link #end}, whatever happens. */
  void commit(State state) throws SQLException {
    adoptStrays(state);
    if (current != null) {
      if (current.keys != null && !commit.spansShards() && !current.hinted) {
        current.keys.checkCommit();
      }
      commit.run(usable(), state);
    }
  }

  /** Rolls back what is not committed, and lets the connections go. */
  void end(State state) {
    adoptStrays(state);
    Transaction ended = current;
    current = null;
    characteristics = List.of();
    if (ended != null) {
      release(ended.branches);
    }
  }

  /** Rolls the transaction back on its shards. It stays, so that its next statement fails. */
  void abandon(SQLException reason) {
    Transaction abandoned = open();
    abandoned.lost = reason;
    release(abandoned.branches);
    abandoned.branches.clear();
  }

  /** Takes back the branches after so many, which have only read, one of them in vain. */
  void releaseAfter(int kept) {
    if (current != null) {
      List<Branch> later = current.branches.subList(kept, current.branches.size());
      release(later);
      later.clear();
      current.lost = null;
    }
  }

  private void release(List<Branch> ended) {
    if (ended.size() > 1) {
      Endings.rollBack(ended);
    }
    for (Branch branch : ended) {
      branch.rollback();
      if (branch.work.any()) {
        branch.link.noteWrite();
      }
      branch.link.branch = null;
      holdings.settle(branch.link);
    }
  }

  /** An updatable result set, or code that unwrapped the connection, writes without our knowing. */
  private void adoptStrays(State state) {
    for (Link link : holdings.pinned()) {
      if (!link.spoilt && link.isInTransactionOnServer()) {
        adopt(link, state);
      }
    }
  }

  /** Keeps up with a link's server, and says whether that has ended the transaction. */
  boolean follow(Link link, boolean idle, State state) {
    Branch branch = link.branch;
    if (link.isInTransactionOnServer()) {
      if (!link.aside) {
        adopt(link, state);
      }
    } else if (current != null
        && branch != null
        && current.branches.size() == 1
        && (idle || current.begin != null)) {
      branch.begun = false;
      return true;
    }
    return false;
  }

  /** Takes in a transaction that a server has begun by itself. */
  private void adopt(Link link, State state) {
    Transaction transaction =
        current != null ? current : begin(state.autoCommit() ? "BEGIN" : null, false);
    if (link.branch == null) {
      transaction.join(link, true);
    }
    Branch branch = link.branch;
    if (branch != null && !branch.begun) {
      branch.begun = true;
      branch.work = branch.work.withChange();
    }
  }
}
