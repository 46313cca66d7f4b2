package dev.averti.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.averti.api.SagaHook;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import dev.averti.support.Threads;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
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

  private static final long LINGER_SECONDS = 30;

  /** Its lock guards every cluster's count, and is never held over I/O. */
  private static final Map<ShardUrl, Cluster> OPEN = new HashMap<>();

  private static final ScheduledThreadPoolExecutor CLOSER = Threads.scheduler("closer");

  private final ShardUrl url;
  private final CompletableFuture<Follower> started = new CompletableFuture<>();
  private @Nullable Member member;
  private @Nullable Future<?> closing;
  private @Nullable SagaHook hook;
  private volatile @Nullable Companion companion;
  private int users;

  private Cluster(ShardUrl url) {
    this.url = url;
  }

  /** Each call that returns must be matched by one {@link #release()}. */
  public static Cluster acquire(ShardUrl url) throws SQLException {
    Cluster cluster;
    boolean first;
    synchronized (OPEN) {
      first = !OPEN.containsKey(url);
      cluster = OPEN.computeIfAbsent(url, Cluster::new);
      cluster.users++;
      cluster.cancelClosing();
    }
    if (first) {
      cluster.start();
    }
    cluster.awaitStart();
    return cluster;
  }

  /** A failure reaches all who wait for this start; the next to come tries afresh. */
  private void start() {
    Znodes znodes = null;
    try {
      hook = url.loadHook();
      znodes = Znodes.connect(url);
      member = new Member(url, new Adoption(znodes).current());
      Follower follower = new Follower(znodes, member);
      follower.start();
      started.complete(follower);
    } catch (SQLException | RuntimeException | Error e) {
      synchronized (OPEN) {
        OPEN.remove(url, this);
      }
      started.completeExceptionally(e);
      if (znodes != null) {
        znodes.close();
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
      Thread.currentThread().interrupt();
      release();
      throw Errors.unreachable("Interrupted while connecting to " + url, e);
    }
  }

  public ShardUrl url() {
    return url;
  }

  public Topology topology() {
    return requireNonNull(member).topology();
  }

  /** The application's own hook; null for none, and for the atomic one. */
  public @Nullable SagaHook hook() {
    return hook;
  }

  /** Whether another driver is registered in ZooKeeper, or that cannot be told. */
  public boolean hasPeers() {
    return started.join().hasPeers();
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
      if (--users == 0) {
        closing = CLOSER.schedule(this::closeIfUnused, LINGER_SECONDS, SECONDS);
      }
    }
  }

  /** Closes this at once if nobody uses it, as a program that is about to end may want. */
  public void closeIfUnused() {
    synchronized (OPEN) {
      if (users > 0 || !OPEN.remove(url, this)) {
        return;
      }
      cancelClosing();
    }
    if (companion != null) {
      companion.close();
    }
    started.join().close();
    requireNonNull(member).close();
  }

  private void cancelClosing() {
    if (closing != null) {
      closing.cancel(false);
      closing = null;
    }
  }
}
