package dev.averti.pool;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.mysql.cj.jdbc.MysqlDataSource;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.pool.HikariPool;
import dev.averti.metrics.Monitor.PoolUse;
import dev.averti.support.Errors;
import dev.averti.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * Lends the connections of one HikariCP pool.
 *
 * <p>HikariCP connects on a thread of its own, and tells a borrower nothing until its time-out. So
 * a borrower waits in short slices, and between them looks for a failure to connect and for a
 * deadlock.
 */
final class Lender {
  private static final long SLICE_MILLIS = 10;
  private static final long LONGEST_SLICE_MILLIS = 250;
  private static final ScheduledThreadPoolExecutor HOUSEKEEPER =
      Threads.scheduler("pool-housekeeper");

  private final ShardPool pool;
  private final int limit;
  private final long timeoutMillis;
  private final HikariConfig config = new HikariConfig();
  private final Set<Physical> open = ConcurrentHashMap.newKeySet();
  private volatile @Nullable HikariPool hikari;
  private volatile boolean closing;
  private volatile boolean closed;

  Lender(ShardPool pool, int limit, long timeoutMillis) {
    this.pool = pool;
    this.limit = limit;
    this.timeoutMillis = timeoutMillis;
  }

  ShardPool pool() {
    return pool;
  }

  /** A connection that has answered lately, or has just answered a ping. */
  Lease borrow(Collection<Lease> held) throws SQLException {
    while (true) {
      Lease lease = borrowUnchecked(held);
      if (lease.isAlive()) {
        return lease;
      }
      lease.discard();
      // The others have most likely gone too, and each could take as long to find out.
      retireAll();
    }
  }

  Lease borrowUnchecked(Collection<Lease> held) throws SQLException {
    pool.checkUp();
    // Only a borrower that holds others can be part of a deadlock, and must look for that at once.
    long start = System.nanoTime();
    Lease lease = poll(held.isEmpty() ? slice() : 0);
    return lease != null ? lease : await(List.copyOf(held), start);
  }

  private Lease await(List<Lease> held, long start) throws SQLException {
    try {
      while (true) {
        if (!held.isEmpty() && isFull() && Stalls.waitOrBreak(held, this, limit)) {
          return new Lease(this, connect(), null);
        }
        Lease lease = poll(held.isEmpty() ? slice() : SLICE_MILLIS);
        if (lease != null) {
          return lease;
        }
        SQLException failure = pool.failureSince(start);
        // A crowded server is no reason to fail while one of our own connections may come free.
        if (failure != null && !(Faults.isCrowded(failure) && hikari().getTotalConnections() > 0)) {
          throw Faults.again(failure);
        }
        long waited = NANOSECONDS.toMillis(System.nanoTime() - start);
        // A connection that is being made has connectTimeout to keep to.
        if (waited >= timeoutMillis && (failure != null || isFull())) {
          throw failure != null ? Faults.again(failure) : timedOut(waited);
        }
      }
    } finally {
      Stalls.end(held);
    }
  }

  /**
   * Each slice that runs out costs an exception and a place in the queue, so a crowd's are long.
   */
  private long slice() throws SQLException {
    long waiting = hikari().getThreadsAwaitingConnection();
    return SLICE_MILLIS + Math.min(waiting, Math.min(LONGEST_SLICE_MILLIS, timeoutMillis / 4));
  }

  private @Nullable Lease poll(long millis) throws SQLException {
    HikariPool started = hikari();
    Connection handle;
    try {
      handle = started.getConnection(millis);
    } catch (SQLTransientConnectionException timeout) {
      return null;
    } catch (SQLException e) {
      throw e.getCause() instanceof InterruptedException cause
          ? Faults.interrupted(pool.shard(), cause)
          : e;
    }
    Physical physical = handle.unwrap(Physical.class);
    if (physical.isClosed()) {
      started.evictConnection(handle);
      return null;
    }
    return new Lease(this, physical, handle);
  }

  void takeBack(Physical physical, @Nullable Connection handle) {
    if (physical.isClosed()) {
      open.remove(physical);
    }
    if (handle == null || closed) {
      return;
    }
    try {
      if (physical.isClosed()) {
        requireNonNull(hikari).evictConnection(handle);
      } else {
        handle.close();
      }
    } catch (SQLException e) {
      physical.close();
    }
    if (closing) {
      closeWhenIdle();
    }
  }

  /** Makes room for pinned connections, which HikariCP goes on counting. */
  synchronized void resize(int change) {
    config.setMaximumPoolSize(config.getMaximumPoolSize() + change);
  }

  /** Lends none of the present connections again. */
  void retireAll() {
    HikariPool started = hikari;
    if (started != null) {
      started.softEvictConnections();
    }
  }

  /** HikariCP does not say which connections it has closed. */
  void forgetClosed() {
    open.removeIf(Physical::isClosed);
  }

  PoolUse use() {
    HikariPool started = hikari;
    return started == null
        ? new PoolUse(0, 0, 0, limit)
        : new PoolUse(
            started.getActiveConnections(),
            started.getIdleConnections(),
            started.getThreadsAwaitingConnection(),
            limit);
  }

  private int inUse() throws SQLException {
    return hikari().getActiveConnections();
  }

  private boolean isFull() throws SQLException {
    return inUse() >= config.getMaximumPoolSize();
  }

  private SQLException timedOut(long waited) throws SQLException {
    return Errors.unreachable(
        ("%s had no free connection for %d ms: %d in use, at most %d, and %d more borrowers"
                + " waiting. End transactions and close result sets sooner, or raise maxPoolSize"
                + " or poolTimeout.")
            .formatted(
                Faults.name(pool.shard()),
                waited,
                inUse(),
                limit,
                hikari().getThreadsAwaitingConnection()),
        null);
  }

  private Physical connect() throws SQLException {
    Physical physical = pool.connectFor(this);
    open.add(physical);
    return physical;
  }

  private HikariPool hikari() throws SQLException {
    HikariPool started = hikari;
    return started == null || closed ? start() : started;
  }

  private synchronized HikariPool start() throws SQLException {
    if (closed) {
      throw Errors.unreachable(
          Faults.name(pool.shard()) + " has just left the map or changed its url. Try again.",
          null);
    }
    HikariPool started = hikari;
    if (started == null) {
      config.setPoolName("averti-" + pool.shard().name());
      config.setDataSource(new MysqlSource());
      config.setMaximumPoolSize(limit);
      config.setMinimumIdle(0);
      config.setIdleTimeout(MINUTES.toMillis(1));
      config.setKeepaliveTime(0);
      config.setInitializationFailTimeout(-1);
      config.setThreadFactory(Threads.named("pool-" + pool.shard().name()));
      config.setScheduledExecutor(HOUSEKEEPER);
      // HikariCP has read these from any hikaricp.configurationFile, which is the application's.
      config.setUsername(null);
      config.setConnectionInitSql(null);
      config.setConnectionTestQuery(null);
      config.setLeakDetectionThreshold(0);
      config.setRegisterMbeans(false);
      config.validate();
      hikari = started = collectable(config);
    }
    return started;
  }

  /**
   * Every thread that has borrowed would keep a closed pool for as long as it lives, and its driver
   * too. HikariCP avoids that by itself only in containers, and has no other switch.
   */
  private static synchronized HikariPool collectable(HikariConfig config) {
    String name = "com.zaxxer.hikari.useWeakReferences";
    boolean ours = System.getProperties().putIfAbsent(name, "true") == null;
    try {
      return new HikariPool(config);
    } finally {
      if (ours) {
        System.clearProperty(name);
      }
    }
  }

  void closeWhenIdle() {
    closing = true;
    HikariPool started = hikari;
    if (started == null || started.getActiveConnections() == 0) {
      close();
    }
  }

  /** Aborts the connections in use too, on another thread: a dead server makes that slow. */
  synchronized void close() {
    HikariPool started = hikari;
    if (!closed && started != null) {
      Threads.named("pool-closer").newThread(() -> shutDown(started)).start();
    }
    closed = true;
  }

  private void shutDown(HikariPool started) {
    try {
      started.shutdown();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    open.forEach(Physical::close);
    open.clear();
  }

  /** HikariCP sets network time-outs synchronously only for a class with Mysql in its name. */
  @SuppressWarnings("serial")
  private final class MysqlSource extends MysqlDataSource {
    @Override
    public Connection getConnection() throws SQLException {
      return connect().standIn();
    }

    /** How long HikariCP's shutdown waits for a connection that is being made. */
    @Override
    public int getLoginTimeout() {
      return 30;
    }
  }
}
