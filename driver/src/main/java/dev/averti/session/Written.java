package dev.averti.session;

import dev.averti.api.Saga;
import dev.averti.map.Shard;
import dev.averti.support.SqlSupplier;
import java.sql.SQLException;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a session's transaction has written or locked on each shard. Outside a transaction it has
 * written nothing, and what it is told is forgotten.
 */
public final class Written {
  /** What is done afterwards only tidies up, so a huge transaction may do without. */
  private static final int MOST_AFTERWARDS = 100_000;

  private final Session session;
  private final Transactions transactions;
  private boolean countsLocks = true;

  Written(Session session, Transactions transactions) {
    this.session = session;
    this.transactions = transactions;
  }

  private @Nullable Branch branch(int shard) {
    Link link = session.held(shard);
    return link == null ? null : link.branch;
  }

  /** Whether it has changed or locked any rows. */
  public boolean any() {
    return transactions.current != null
        && transactions.current.branches.stream().anyMatch(branch -> branch.work.any());
  }

  /** Whether it has changed or locked rows on a shard. */
  public boolean has(int shard) {
    return work(shard).any();
  }

  public Work work(int shard) {
    Branch branch = branch(shard);
    return branch == null ? Work.NONE : branch.work;
  }

  /** Notes what a statement that has just run there has done. */
  public void note(int shard, UnaryOperator<Work> done) {
    Branch branch = branch(shard);
    if (branch != null) {
      branch.work = done.apply(branch.work);
    }
  }

  /** Notes that a statement changed or locked a shard's own rows. */
  public void noteChange(Link link) {
    Branch branch = link.branch;
    if (branch != null && countsLocks) {
      branch.work = branch.work.withChange();
    }
  }

  /** Runs a query that changes nothing, and whose locks are to count as no write. */
  public <T> T uncounted(SqlSupplier<T> query) throws SQLException {
    countsLocks = false;
    try {
      return query.get();
    } finally {
      countsLocks = true;
    }
  }

  public boolean countsLocks() {
    return countsLocks;
  }

  /** The first shard whose own rows it has changed or locked, or null. */
  public @Nullable Shard firstShard() {
    return shardBesides(-1);
  }

  /** The same, leaving one shard out. */
  public @Nullable Shard shardBesides(int shard) {
    return transactions.current == null ? null : transactions.current.writerBesides(shard);
  }

  /** Whether the URL lets it write on several shards, or what it does now is no write. */
  public boolean maySpanShards() {
    return !countsLocks || transactions.commit.spansShards();
  }

  /** Notes that a statement has the hint that lets it write on further shards. */
  public void noteNonAtomicHint() {
    if (session.isInTransaction()) {
      transactions.open().hinted = true;
    }
  }

  /** Whether a locking read on a shard is sure to keep out the rows that would match it later. */
  public boolean locksGaps(int shard) {
    Branch branch = branch(shard);
    return branch != null && branch.locksGaps();
  }

  /** Notes where a query has found rows, which may be changed next. */
  public void noteFound(int shard) {
    if (transactions.current != null) {
      transactions.current.lastFound = shard;
    }
  }

  /** The shard that was last noted, or a negative number. */
  public int lastFound() {
    return transactions.current == null ? -1 : transactions.current.lastFound;
  }

  /** Whether it may become a saga, whose hook is told of the writes that are logged. */
  public boolean isLogged() {
    return transactions.current != null && transactions.commit.makesSagas();
  }

  public void log(int shard, Saga.Write write) {
    Branch branch = branch(shard);
    if (branch != null) {
      branch.writes.add(write);
    }
  }

  /** Tells, once it has ended on a shard that it has written, whether it committed. */
  public void afterEnd(int shard, Consumer<Boolean> action) {
    Branch branch = branch(shard);
    if (branch != null && branch.afterwards.size() < MOST_AFTERWARDS) {
      branch.afterwards.add(action);
    }
  }

  /** In a rehearsal, a copy of what it has written. */
  public KeysWritten keys() {
    Transaction current = transactions.current;
    return current == null || current.keys == null ? new KeysWritten() : current.keys.copy();
  }

  public void keys(KeysWritten keys) {
    if (transactions.current != null) {
      transactions.current.keys = keys;
    }
  }
}
