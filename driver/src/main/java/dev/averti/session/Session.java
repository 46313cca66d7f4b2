package dev.averti.session;

import dev.averti.api.CrossShardTransactionException;
import dev.averti.cluster.Cluster;
import dev.averti.cluster.Topology;
import dev.averti.map.Shard;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import dev.averti.support.SqlSupplier;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One logical connection: its state, its transaction, and the physical connections that it holds
 * for now. It knows nothing of SQL text. One thread at a time uses it.
 */
public final class Session {
  private static final int DEADLOCK = 1213;

  private final Cluster cluster;
  private final Commit commit;
  private final Holdings holdings = new Holdings();
  private State state = State.NEW;
  private @Nullable Transaction transaction;
  private List<String> nextCharacteristics = List.of();
  private boolean readOnlyTransaction;
  private int statementDepth;
  private volatile boolean closed;

  public Session(Cluster cluster) {
    this.cluster = cluster;
    this.commit = new Commit(cluster.url());
  }

  public ShardUrl url() {
    return cluster.url();
  }

  /** The map that the next statement uses. */
  public Topology topology() {
    return transaction == null ? cluster.topology() : transaction.topology;
  }

  public State state() {
    return state;
  }

  /** Takes effect on each connection before its next statement; at once on one that is pinned. */
  public void state(State changed) throws SQLException {
    if (changed.autoCommit() && !state.autoCommit()) {
      commit();
    }
    state = changed;
    for (Link link : holdings.isEmpty() ? List.<Link>of() : holdings.all()) {
      if (link.pinned && link.branch == null) {
        link.prepare(changed);
      }
    }
  }

  /** Takes over a state that a statement has already put its own connection in. */
  void adopt(State changed) {
    state = changed;
  }

  /** Whether a statement now belongs to a transaction that outlasts it. */
  public boolean isInTransaction() {
    return transaction != null || !state.autoCommit();
  }

  /** Whether SET TRANSACTION waits for the next statement to be a transaction. */
  public boolean awaitsTransaction() {
    return !nextCharacteristics.isEmpty();
  }

  /** The session's connection to a shard, in its transaction if it has one. {@link #release} it. */
  public Link link(int shard) throws SQLException {
    Transaction current = isInTransaction() ? usableTransaction() : null;
    Link link = own(shard);
    if (current != null && link.branch == null) {
      current.join(link, state.readOnly() || readOnlyTransaction);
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
    link = link == null ? holdings.borrow(topology, shard, false) : link;
    link.users++;
    return link;
  }

  /** Another connection to a shard, outside the transaction. {@link #release} it. */
  public Link aside(int shard) throws SQLException {
    Link link = holdings.borrow(topology(), shard, true);
    link.users++;
    return link;
  }

  /** A connection that sees a shard's latest rows: the session's own only if it has written. */
  public Link current(int shard) throws SQLException {
    Link held = held(shard);
    boolean own = !isInTransaction() || (held != null && (held.pinned || hasWork(held)));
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

  private @Nullable Link held(int shard) {
    return holdings.find(topology().map().shards().get(shard).name());
  }

  private static boolean hasWork(Link link) {
    return link.branch != null && link.branch.work.any();
  }

  public void release(Link link) {
    link.users--;
    holdings.settle(link);
  }

  /** Keeps a connection until the session closes, for state on it that cannot be replayed. */
  public void pin(Link link) {
    link.pinned = true;
    link.lease.pin();
  }

  public boolean hasPinned() {
    return holdings.all().stream().anyMatch(link -> link.pinned);
  }

  /** The shard for a statement that any can run: one that is held, or home if it is up. */
  public int anyShard(boolean needsTables) {
    Topology topology = topology();
    int home = topology.map().home().index();
    List<Shard> choice = new ArrayList<>();
    if (!holdings.isEmpty() && held(home) == null) {
      holdings.all().stream().filter(link -> !link.aside).forEach(link -> choice.add(link.shard()));
    }
    if (choice.isEmpty() && topology.pool(home).isDown()) {
      topology.map().shards().stream()
          .filter(s -> !topology.pool(s.index()).isDown())
          .forEach(choice::add);
    }
    for (Shard shard : choice) {
      // A shard that owns nothing may not have been given the tables yet.
      if (!needsTables
          || topology.map().schemes().values().stream()
              .anyMatch(s -> s.shards().get(shard.index()))) {
        return shard.index();
      }
    }
    return home;
  }

  private Transaction transaction() {
    if (transaction == null) {
      transaction = newTransaction(null);
    }
    return transaction;
  }

  private Transaction newTransaction(@Nullable String begin) {
    Transaction begun = new Transaction(cluster.topology(), begin, nextCharacteristics, commit);
    nextCharacteristics = List.of();
    // What is pinned may be a temporary table, which an XA branch cannot use.
    for (Link link : holdings.isEmpty() ? List.<Link>of() : holdings.all()) {
      if (link.pinned && begun.branches.isEmpty()) {
        begun.join(link, false);
      }
    }
    return begun;
  }

  private Transaction usableTransaction() throws SQLException {
    Transaction current = transaction();
    if (current.lost != null) {
      throw Errors.rolledBack(
          "The transaction has lost a shard's connection, and can only roll back.", current.lost);
    }
    return current;
  }

  /** Commits any transaction, and starts one whose shards each get this BEGIN. */
  public void begin(String sql, boolean readOnly) throws SQLException {
    List<String> characteristics = nextCharacteristics;
    commit();
    nextCharacteristics = characteristics;
    transaction = newTransaction(sql);
    readOnlyTransaction = readOnly;
  }

  /** Ends the transaction, and starts another like it. */
  public void chain(boolean commits) throws SQLException {
    Transaction ended = transaction();
    boolean readOnly = readOnlyTransaction;
    if (commits) {
      commit();
    } else {
      rollback();
    }
    nextCharacteristics = ended.characteristics;
    begin(ended.begin == null ? "BEGIN" : ended.begin, readOnly);
  }

  public void setNextTransaction(String sql) throws SQLException {
    if (transaction != null
        && (transaction.begin != null || transaction.branches.stream().anyMatch(b -> b.begun))) {
      throw new SQLException(
          "Transaction characteristics can't be changed while a transaction is in progress",
          "25001",
          1568);
    }
    List<String> characteristics = new ArrayList<>(nextCharacteristics);
    characteristics.add(sql);
    rollback();
    nextCharacteristics = characteristics;
  }

  public void commit() throws SQLException {
    adoptStrays();
    try {
      if (transaction != null) {
        commit.run(usableTransaction(), state);
      }
    } finally {
      rollback();
    }
  }

  public void rollback() {
    adoptStrays();
    Transaction ended = transaction;
    transaction = null;
    nextCharacteristics = List.of();
    readOnlyTransaction = false;
    for (Branch branch : ended == null ? List.<Branch>of() : ended.branches) {
      branch.rollback();
      branch.link.branch = null;
      holdings.settle(branch.link);
    }
  }

  /** An updatable result set, or code that unwrapped the connection, writes without our knowing. */
  private void adoptStrays() {
    for (Link link : holdings.isEmpty() ? List.<Link>of() : holdings.all()) {
      if (link.pinned && !link.spoilt && link.isInTransactionOnServer()) {
        adopt(link);
      }
    }
  }

  private void adopt(Link link) {
    if (transaction == null) {
      transaction = newTransaction(state.autoCommit() ? "BEGIN" : null);
    }
    if (link.branch == null) {
      transaction.join(link, true);
    }
    Branch branch = link.branch;
    if (branch != null && !branch.begun) {
      branch.begun = true;
      branch.work = new Branch.Work(true, false);
    }
  }

  /**
   * Follows the server after a statement that may have begun or ended a transaction by itself.
   *
   * @param idle whether a connection that is in no transaction has nothing of one left on it
   */
  public void follow(Link link, boolean idle) throws SQLException {
    Transaction current = transaction;
    Branch branch = link.branch;
    if (link.isInTransactionOnServer()) {
      if (!link.aside) {
        adopt(link);
      }
    } else if (current != null
        && branch != null
        && current.branches.size() == 1
        && (idle || current.begin != null)) {
      branch.begun = false;
      rollback();
    }
  }

  /** Whether the transaction, if any, is a plain one on this shard alone. */
  public boolean isConfinedTo(int shard) {
    return transaction == null
        || transaction.branches.stream()
            .allMatch(b -> b.link.shard().index() == shard && b.xid == null);
  }

  /** As on a server, a savepoint outside a transaction is gone at once. */
  public void setSavepoint(String name) throws SQLException {
    if (isInTransaction()) {
      usableTransaction().setSavepoint(name);
    }
  }

  public void rollbackTo(String name) throws SQLException {
    if (transaction == null) {
      throw Transaction.noSavepoint(name);
    }
    Mark mark = usableTransaction().unwindTo(name);
    for (Branch branch : List.copyOf(transaction.branches)) {
      try {
        branch.rollbackTo(mark);
      } catch (SQLException e) {
        SQLException failure = failure(branch.link, e, false);
        // Some shards have gone back and this one has not.
        if (transaction != null && transaction.branches.size() > 1) {
          transaction.lost = failure;
        }
        throw failure;
      }
    }
  }

  public void releaseSavepoint(String name) throws SQLException {
    if (transaction == null) {
      throw Transaction.noSavepoint(name);
    }
    transaction.marks.remove(transaction.unwindTo(name));
  }

  /** Runs the steps of one statement so that, if one fails, none has any effect. */
  public <T> T atomically(boolean nonAtomic, SqlSupplier<T> steps) throws SQLException {
    boolean own = !isInTransaction();
    String name = "_averti_statement_" + statementDepth++;
    Transaction current = own ? transaction() : usableTransaction();
    Mark mark = own ? null : current.setSavepoint(name);
    current.nonAtomic |= nonAtomic;
    state = own ? state.withAutoCommit(false) : state;
    try {
      T result = steps.get();
      if (own) {
        commit();
      }
      return result;
    } catch (SQLException | RuntimeException e) {
      if (own) {
        rollback();
      } else if (current.equals(transaction)
          && current.lost == null
          && current.marks.contains(mark)) {
        rollbackTo(name);
      }
      throw e;
    } finally {
      statementDepth--;
      current.marks.remove(mark);
      state = own ? state.withAutoCommit(true) : state;
    }
  }

  /** Whether a transaction may write on several shards. */
  public boolean spansShards() {
    return commit.spansShards();
  }

  /** A shard other than this one that the transaction has written, or null. */
  public @Nullable Shard writerBesides(int shard) {
    return transaction == null ? null : transaction.writerBesides(shard);
  }

  /** Whether the transaction has changed or locked rows on a shard. */
  public boolean hasWritten(int shard) {
    Link link = held(shard);
    return link != null && hasWork(link);
  }

  public static SQLException crossShard(String table, Shard first, Shard second) {
    return new CrossShardTransactionException(
        "A write"
            + (table.isEmpty() ? "" : " to " + table)
            + " on shard "
            + second.name()
            + " cannot share a transaction or statement with one on shard "
            + first.name()
            + ". It has changed nothing. Commit each shard's writes separately, or set"
            + " sagaHook=atomic.");
  }

  /** Notes that a statement changed or locked rows: the shard's own, or a reference table's. */
  public void wrote(Link link, boolean copy) {
    Branch branch = link.branch;
    if (branch != null) {
      branch.work = new Branch.Work(branch.work.wrote() || !copy, branch.work.copied() || copy);
    }
  }

  /**
   * Notes that a statement may take locks, and says whether its waits must be cut short. No server
   * sees a lock cycle that passes through other shards. Each such cycle has a wait on one shard by
   * a transaction that holds locks on a later one, so only those waits need a short time-out.
   */
  public boolean locksOutOfOrder(Link link) {
    if (transaction == null || link.branch == null) {
      return false;
    }
    link.branch.locks = true;
    for (Branch branch : transaction.branches) {
      if (branch.locks && branch.link.shard().index() > link.shard().index()) {
        return true;
      }
    }
    return false;
  }

  /** Whether a transaction has been started by BEGIN, or has run a statement. */
  public boolean hasBegun() {
    return transaction != null;
  }

  /** Whether the transaction has more than one branch. */
  public boolean isSpread() {
    return transaction != null && transaction.branches.size() > 1;
  }

  /**
   * Draws the consequences of a connection's error, and returns the error to throw.
   *
   * @param writes whether the statement may have changed rows
   */
  public SQLException failure(Link link, SQLException e, boolean writes) {
    if (!link.isLost(e)) {
      if (e.getErrorCode() == DEADLOCK && link.branch != null) {
        rollback();
      }
      return e;
    }
    link.spoil();
    String lost = "The connection to shard " + link.shard().name() + " was lost";
    if (link.pinned) {
      close();
      return new SQLNonTransientConnectionException(
          lost
              + ", and with it the session's locks, temporary tables and any transaction. Open a new connection.",
          writes && link.branch == null ? "08007" : "08S01",
          e);
    }
    if (link.branch != null && transaction != null) {
      transaction.lost =
          new SQLRecoverableException(
              lost + ". Roll the transaction back, and run it again.", "08S01", e);
      return transaction.lost;
    }
    return writes
        ? Errors.outcomeUnknown(
            lost
                + " before it replied, so the statement may or may not have run. Look before running it again.",
            e)
        : new SQLRecoverableException(lost + ". Run the statement again.", "08S01", e);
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
      cluster.release();
    }
  }
}
