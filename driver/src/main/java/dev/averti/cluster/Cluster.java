package dev.averti.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.averti.api.SagaHook;
import dev.averti.metrics.Heat;
import dev.averti.metrics.Monitor;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import dev.averti.support.Threads;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What all the logical connections with one URL, user and password share: a ZooKeeper session, the
 * current map and the pools. It stays open for a while after its last user has gone.
 */
public final class Cluster {
  /** Background work that lasts as long as its cluster. */
  public interface Companion {
    void start();

    void close();
  }

  private static final long LINGER_NANOS = SECONDS.toNanos(30);

  /** Its lock guards every cluster's count, and is never held over I/O. */
  private static final Map<ShardUrl, Cluster> OPEN = new HashMap<>();

  private static final ScheduledThreadPoolExecutor CLOSER = Threads.scheduler("closer");

  private final ShardUrl url;
  private final CompletableFuture<Follower> started = new CompletableFuture<>();
  private final Janitor janitor = new Janitor();
  private @Nullable Member member;
  private @Nullable Future<?> closing;
  private @Nullable SagaHook hook;
  private volatile @Nullable Companion companion;
  private Monitor monitor = Monitor.NONE;
  private boolean lingers = true;
  private int users;
  private long unusedSince;

  private Cluster(ShardUrl url) {
    this.url = url;
  }

  /** Each call that returns must be matched by one {@link #release()}. */
  public static Cluster acquire(ShardUrl url) throws SQLException {
    Cluster cluster;
    boolean first;
    synchronized (OPEN) {
      Cluster known = OPEN.get(url);
      first = known == null;
      cluster = known != null ? known : OPEN.computeIfAbsent(url, Cluster::new);
      cluster.users++;
    }
    if (first) {
      // ZooKeeper's client waits in monitors, which would pin a virtual thread's carrier.
      Threads.named("start").newThread(cluster::start).start();
    }
    cluster.awaitStart();
    return cluster;
  }

  /** A failure reaches all who wait for this start; the next to come tries afresh. */
  private void start() {
    Follower follower = null;
    try {
      Preload.start();
      hook = url.loadHook();
      follower = Follower.start(url);
      member = follower.member();
      monitor = Monitor.open(url.path(), new Vitals(this));
      started.complete(follower);
    } catch (SQLException | RuntimeException | Error e) {
      synchronized (OPEN) {
        OPEN.remove(url, this);
      }
      janitor.close();
      started.completeExceptionally(e);
      if (follower != null) {
        follower.close();
      }
    }
  }

  private void awaitStart() throws SQLException {
    try {
      started.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof SQLException failure
          ? failure
          : Errors.misconfigured("Averti could not start: " + e.getCause(), e.getCause());
    } catch (InterruptedException e) {
      SQLException interrupted = Errors.interrupted("connecting to " + url, e);
      release();
      throw interrupted;
    }
  }

  public ShardUrl url() {
    return url;
  }

  public Topology topology() {
    return requireNonNull(member).topology();
  }

  /** The function is called, from another thread, to end idle work that holds up a fence. */
  public Flight newFlight(Runnable giveWay) {
    return requireNonNull(member).newFlight(giveWay);
  }

  /** Runs the action if the owner becomes garbage before the returned function is called. */
  public Runnable ifAbandoned(Object owner, Runnable close) {
    return janitor.watch(owner, close);
  }

  /** The application's own hook; null for none, and for the atomic one. */
  public @Nullable SagaHook hook() {
    return hook;
  }

  /** Whether another driver is registered in ZooKeeper, or that cannot be told. */
  public boolean hasPeers() {
    return Threads.apart("zookeeper", started.join()::hasPeers);
  }

  /** How long to leave between two routine questions to a shard, given how many drivers ask. */
  public long pollMillis() {
    return started.join().pollMillis();
  }

  public Heat heat() {
    return started.join().heat();
  }

  public Monitor monitor() {
    return monitor;
  }

  /** Starts a companion, unless it has one. The caller must have acquired it. */
  public void accompany(Supplier<Companion> factory) {
    if (companion == null) {
      synchronized (this) {
        if (companion == null) {
          Companion made = factory.get();
          made.start();
          companion = made;
        }
      }
    }
  }

  public void release() {
    synchronized (OPEN) {
      if (--users > 0 || !equals(OPEN.get(url))) {
        return;
      }
      if (lingers) {
        unusedSince = System.nanoTime();
        // One alarm serves many releases, since setting it wakes a thread.
        if (closing == null) {
          closing = CLOSER.schedule(this::closeIfLongUnused, LINGER_NANOS, NANOSECONDS);
        }
        return;
      }
    }
    closeIfUnused();
  }

  private void closeIfLongUnused() {
    synchronized (OPEN) {
      long left = unusedSince + LINGER_NANOS - System.nanoTime();
      boolean waits = users == 0 && left > 0 && equals(OPEN.get(url));
      closing = waits ? CLOSER.schedule(this::closeIfLongUnused, left, NANOSECONDS) : null;
      if (waits) {
        return;
      }
    }
    closeIfUnused();
  }

  /**
   * For an application that is ending: closes the clusters of these URLs as soon as nobody uses
   * them, which may be now.
   */
  public static void stopLingering(Predicate<ShardUrl> urls) {
    for (Cluster cluster : open()) {
      if (urls.test(cluster.url)) {
        synchronized (OPEN) {
          cluster.lingers = false;
        }
        cluster.closeIfUnused();
      }
    }
  }

  /** Closes every cluster, with the connections that still use it. */
  public static void closeAll() {
    open().forEach(cluster -> cluster.close(true));
  }

  private static List<Cluster> open() {
    synchronized (OPEN) {
      return List.copyOf(OPEN.values());
    }
  }

  /** Closes this at once if nobody uses it, as a program that is about to end may want. */
  public void closeIfUnused() {
    close(false);
  }

  private void close(boolean evenIfUsed) {
    synchronized (OPEN) {
      if ((users > 0 && !evenIfUsed) || !OPEN.remove(url, this)) {
        return;
      }
      cancelClosing();
    }
    Follower follower = started.exceptionally(failure -> null).join();
    if (follower == null) {
      return;
    }
    if (companion != null) {
      companion.close();
    }
    janitor.close();
    follower.close();
    monitor.close();
    if (open().isEmpty()) {
      Threads.awaitEnd(() -> open().isEmpty());
    }
  }

  private void cancelClosing() {
    if (closing != null) {
      closing.cancel(false);
      closing = null;
    }
  }
}
