package dev.averti.session;

import dev.averti.cluster.Cluster;
import dev.averti.cluster.Flight;
import dev.averti.cluster.Topology;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlSupplier;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One logical connection: its state, its transaction, and the physical connections that it holds
 * for now. It knows nothing of SQL text. One thread at a time uses it.
 */
public final class Session {

  private final Cluster cluster;
  private final Flight flight;
  private final Holdings holdings = new Holdings();
  private final Transactions transactions;
  private final Passage passage;
  private final ReplicaReads replicas;
  private final Trust trust;
  private final Written written;
  private State state = State.NEW;
  private int statementDepth;
  private volatile boolean closed;

  /** One that compensates a saga commits atomically, whatever the URL says. */
  public Session(Cluster cluster, boolean compensates, Runnable giveWay) {
    this.cluster = cluster;
    this.flight = cluster.newFlight(giveWay);
    this.transactions = new Transactions(flight, holdings, new Commit(cluster, compensates));
    this.trust = new Trust(transactions);
    this.written = new Written(this, transactions);
    this.passage = new Passage(this, flight, holdings, transactions);
    this.replicas = new ReplicaReads(this, passage, holdings, transactions);
  }

  public ShardUrl url() {
    return cluster.url();
  }

  /** Whether other drivers may be using the map. */
  public boolean hasPeers() {
    return cluster.hasPeers();
  }

  /** The map that the next statement uses. */
  public Topology topology() {
    return flight.topology();
  }

  public Passage passage() {
    return passage;
  }

  public ReplicaReads replicas() {
    return replicas;
  }

  public Trust trust() {
    return trust;
  }

  public Written written() {
    return written;
  }

  public State state() {
    return state;
  }

  /** Takes effect on each connection before its next statement; at once on one that is pinned. */
  public void state(State changed) throws SQLException {
    if (changed.autoCommit() && !state.autoCommit()) {
      commit();
    }
    boolean crossesTransactions = changed.autoCommit() != state.autoCommit() && !hasBegun();
    state = changed;
    if (crossesTransactions) {
      dropNote();
    }
    for (Link link : holdings.pinned()) {
      if (link.branch == null) {
        link.prepare(state);
      }
    }
  }

  /** Takes over a state that a statement has already put its own connection in. */
  void adopt(State changed) {
    state = changed;
  }

  /** Whether a statement now belongs to a transaction that outlasts it. */
  public boolean isInTransaction() {
    return hasBegun() || !state.autoCommit();
  }

  /** Whether it is in a transaction in which each query, in this state, has its own snapshot. */
  public boolean readsCommitted(State reading) throws SQLException {
    return isInTransaction() && isolation(reading) == Connection.TRANSACTION_READ_COMMITTED;
  }

  /** The level at which a statement would run now, in this state. */
  public int isolation(State running) throws SQLException {
    return Isolation.of(transactions.characteristicsInForce(), running, topology().server());
  }

  /** Whether SET TRANSACTION waits for the next statement to be a transaction. */
  public boolean awaitsTransaction() {
    return !transactions.characteristics.isEmpty();
  }

  /** The session's connection to a shard, in its transaction if it has one. {@link #release} it. */
  public Link link(int shard) throws SQLException {
    Transaction current = isInTransaction() ? transactions.usable() : null;
    if (current != null) {
      replicas.checkStillReadOnly(current);
    }
    Link link = own(shard);
    if (current != null && link.branch == null) {
      current.join(link, state.readOnly() || current.readOnly);
    }
    return link;
  }

  /** The session's connection to a shard, without starting a transaction. {@link #release} it. */
  public Link own(int shard) throws SQLException {
    Topology topology = topology();
    Link link = holdings.find(topology.map().shards().get(shard).name());
    if (link != null && link.lease.pool() != topology.pool(shard)) {
      throw failure(
          link, new SQLRecoverableException("The map gives the shard a new URL.", "08S01"), false);
    }
    link = link == null ? passage.borrow(topology.pool(shard), shard, false) : link;
    link.users++;
    return link;
  }

  /** Another connection to a shard, outside the transaction. {@link #release} it. */
  public Link aside(int shard) throws SQLException {
    Link link = passage.borrow(topology().pool(shard), shard, true);
    link.users++;
    return link;
  }

  /** A connection that sees a shard's latest rows: the session's own only if it has written. */
  public Link current(int shard) throws SQLException {
    Link held = held(shard);
    boolean own = !isInTransaction() || (held != null && (held.pinned || written.has(shard)));
    return own ? link(shard) : aside(shard);
  }

  /** A connection to a shard for a question that is no part of the transaction. */
  public Link lend(int shard) throws SQLException {
    Link held = held(shard);
    if (held == null) {
      return aside(shard);
    }
    retain(held);
    return held;
  }

  /** Whether a statement on this shard would use a connection that the session has already. */
  public boolean holds(int shard) {
    return held(shard) != null;
  }

  /** Keeps a link until one more {@link #release}. */
  public void retain(Link link) {
    link.users++;
  }

  @Nullable Link held(int shard) {
    return holdings.find(topology().map().shards().get(shard).name());
  }

  public void release(Link link) {
    link.users--;
    holdings.settle(link);
  }

  /** Keeps a connection until the session closes, for state on it that cannot be replayed. */
  public void pin(Link link) {
    link.pinned = true;
    link.lease.pin();
    link.wire.loseTrack();
  }

  public boolean hasPinned() {
    return !holdings.pinned().isEmpty();
  }

  /** The shard for a statement that any can run: one that is held, or home if it is up. */
  public int anyShard(boolean needsTables) {
    return holdings.anyShard(topology(), needsTables);
  }

  /** Commits any transaction, and starts one whose shards each get this BEGIN. */
  public void begin(String sql, boolean readOnly) throws SQLException {
    List<String> characteristics = transactions.characteristics;
    commit();
    transactions.characteristics = characteristics;
    transactions.begin(sql, readOnly);
  }

  /** Ends the transaction, and starts another like it. */
  public void chain(boolean commits) throws SQLException {
    Transaction ended = transactions.open();
    if (commits) {
      commit();
    } else {
      rollback();
    }
    transactions.characteristics = ended.characteristics;
    transactions.begin(ended.begin == null ? "BEGIN" : ended.begin, ended.readOnly);
  }

  public void setNextTransaction(String sql) throws SQLException {
    List<String> characteristics = transactions.characteristicsWith(sql);
    transactions.end(state);
    transactions.characteristics = characteristics;
  }

  public void commit() throws SQLException {
    try {
      transactions.commit(state);
    } finally {
      rollback();
    }
  }

  public void rollback() {
    transactions.end(state);
    dropNote();
  }

  /** A note belongs to the transaction in which it was set, and must reach no other's hook. */
  private void dropNote() {
    state = state.with(Commit.NOTE, null);
  }

  /**
   * Follows the server after a statement that may have begun or ended a transaction by itself.
   *
   * @param idle whether a connection that is in no transaction has nothing of one left on it
   */
  public void follow(Link link, boolean idle) throws SQLException {
    if (transactions.follow(link, idle, state)) {
      rollback();
    }
  }

  /** Whether the transaction, if any, is a plain one on this shard alone. */
  public boolean isConfinedTo(int shard) {
    return transactions.current == null || transactions.current.isConfinedTo(shard);
  }

  /** As on a server, a savepoint outside a transaction is gone at once. */
  public void setSavepoint(String name) throws SQLException {
    if (isInTransaction()) {
      transactions.usable().setSavepoint(name);
    }
  }

  public void rollbackTo(String name) throws SQLException {
    transactions.having(name).rollbackTo(name, (link, e) -> failure(link, e, false));
  }

  public void releaseSavepoint(String name) throws SQLException {
    transactions.having(name).releaseSavepoint(name);
  }

  /**
   * Runs the steps of one statement so that, if one fails, none has any effect.
   *
   * @param nonAtomic whether its shards may each commit on their own, if it is a transaction by
   *     itself. Within a longer one it is no reason to weaken that.
   */
  public <T> T atomically(boolean nonAtomic, SqlSupplier<T> steps) throws SQLException {
    return isInTransaction() ? withSavepoint(steps) : asTransaction(nonAtomic, steps);
  }

  private <T> T asTransaction(boolean nonAtomic, SqlSupplier<T> steps) throws SQLException {
    Transaction own = transactions.open();
    own.nonAtomic = own.hinted = nonAtomic;
    dropNote();
    state = state.withAutoCommit(false);
    try {
      T result = steps.get();
      transactions.commit(state);
      return result;
    } finally {
      rollback();
      state = state.withAutoCommit(true);
    }
  }

  private <T> T withSavepoint(SqlSupplier<T> steps) throws SQLException {
    Transaction current = transactions.usable();
    Mark mark = current.setSavepoint("_averti_statement_" + statementDepth++);
    try {
      return steps.get();
    } catch (SQLException | RuntimeException e) {
      if (current.equals(transactions.current)
          && current.lost == null
          && current.marks.contains(mark)) {
        rollbackTo(mark.name());
        current.checkUndone(e);
      }
      throw e;
    } finally {
      statementDepth--;
      current.marks.remove(mark);
    }
  }

  /** Whether a transaction has been started by BEGIN, or has run a statement. */
  public boolean hasBegun() {
    return transactions.current != null;
  }

  /** Whether the transaction has more than one branch. */
  public boolean isSpread() {
    return transactions.current != null && transactions.current.branches.size() > 1;
  }

  /**
   * Draws the consequences of a connection's error, and returns the error to throw.
   *
   * @param writes whether the statement may have changed rows
   */
  public SQLException failure(Link link, SQLException e, boolean writes) {
    Branch branch = link.branch;
    if (!link.isLost(e)) {
      if (branch != null && e.getErrorCode() == ServerErrors.DEADLOCK) {
        rollback();
      } else if (branch != null
          && branch.waitsBriefly
          && e.getErrorCode() == ServerErrors.LOCK_WAIT_TIMEOUT) {
        rollback();
        return Errors.rolledBack(
            "The SERIALIZABLE transaction waited too long for a lock on shard "
                + branch.shard()
                + ", which may be a deadlock across shards. It was rolled back; run it again.",
            e);
      }
      return e;
    }
    link.spoil();
    trust.lost(link);
    SQLException failure = Losses.explain(link, e, writes);
    if (link.isReplica()) {
      replicas.lost(link);
    }
    if (link.pinned) {
      close();
    } else if (link.branch != null && transactions.current != null) {
      transactions.current.lost = failure;
    }
    return failure;
  }

  /**
   * The same for an error that is not thrown. If it ends the transaction, the next step says so.
   */
  public void unseenFailure(Link link, SQLException e) {
    boolean begun = hasBegun();
    SQLException failure = failure(link, e, false);
    if (begun && !hasBegun() && !closed) {
      transactions.abandon(failure);
    }
  }

  /** Whether the connections that it cannot do without still answer. It asks no other shard. */
  public boolean isValid(int seconds) throws SQLException {
    for (Link link : holdings.all()) {
      if ((link.pinned || link.branch != null)
          && link.users == 0
          && !link.connection().isValid(seconds)) {
        return false;
      }
    }
    return !closed;
  }

  public boolean isClosed() {
    return closed;
  }

  /**
   * Cuts its connections, so that the thread that is using it lets go. Any thread may call this.
   */
  public void abort() throws SQLException {
    holdings.abort();
  }

  public void close() {
    if (!closed) {
      closed = true;
      rollback();
      holdings.all().forEach(holdings::drop);
      flight.close();
      cluster.release();
    }
  }
}
