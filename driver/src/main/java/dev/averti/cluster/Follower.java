package dev.averti.cluster;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.averti.cluster.Znodes.Registration;
import dev.averti.cluster.Znodes.Wanted;
import dev.averti.support.Threads;
import java.sql.SQLException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one driver in step with ZooKeeper. It follows the active map on one thread and judges edits
 * on another, so that a slow shard never delays a failover that another driver has adopted.
 */
final class Follower implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Follower.class);
  private static final long FIRST_RETRY_MILLIS = 500;
  private static final long LAST_RETRY_MILLIS = 30_000;
  private static final long LOCK_WAIT_MILLIS = 60_000;
  private static final long CUT_OFF_POLL_MILLIS = 1_000;

  private final Znodes znodes;
  private final Member member;
  private final Job follow = new Job("follow", this::follow);
  private final Job judge = new Job("judge", this::judge);
  private final Job askShards = new Job("catch-up", this::askShards);
  private final Watcher watcher = this::changed;

  Follower(Znodes znodes, Member member) {
    this.znodes = znodes;
    this.member = member;
  }

  void start() {
    znodes.onConnectionChange(
        () -> {
          // With jitter, since every driver sees ZooKeeper come back at once.
          follow.runWithin(jittered(FIRST_RETRY_MILLIS));
          askShards.runWithin(jittered(CUT_OFF_POLL_MILLIS));
        });
    follow.runWithin(0);
  }

  private void changed(WatchedEvent event) {
    if (event.getType() != Watcher.Event.EventType.None) {
      follow.runWithin(0);
    }
  }

  private void follow() throws SQLException {
    if (!znodes.isConnected()) {
      return; // Connecting again runs this again.
    }
    znodes.watch(watcher);
    Active active = znodes.active();
    if (active != null) {
      member.use(active.mapId(), active.map());
      long epoch = member.epoch();
      String description =
          "user %s, process %s".formatted(znodes.url().user(), ProcessHandle.current().pid());
      znodes.register(new Registration(member.driverId(), epoch, description));
    }
    if (awaitsVerdict()) {
      judge.runWithin(0);
    }
  }

  private void judge() throws SQLException {
    if (znodes.isConnected() && awaitsVerdict()) {
      new Adoption(znodes).settle(LOCK_WAIT_MILLIS);
    }
  }

  private boolean awaitsVerdict() throws SQLException {
    Wanted wanted = znodes.wanted();
    return wanted != null && !wanted.isSettled();
  }

  /** Others may still reach ZooKeeper and change the map, which they then tell the shards. */
  private void askShards() throws SQLException {
    if (!znodes.isConnected()) {
      askShards.runWithin(CUT_OFF_POLL_MILLIS + jittered(CUT_OFF_POLL_MILLIS));
      member.askShards();
    }
  }

  boolean hasPeers() {
    try {
      return !znodes.isConnected()
          || znodes.drivers().stream().anyMatch(driver -> !driver.id().equals(member.driverId()));
    } catch (SQLException e) {
      return true;
    }
  }

  private static long jittered(long millis) {
    return ThreadLocalRandom.current().nextLong(millis);
  }

  @Override
  public void close() {
    follow.thread.shutdownNow();
    judge.thread.shutdownNow();
    askShards.thread.shutdownNow();
    znodes.close();
  }

  private interface Work {
    void run() throws SQLException;
  }

  /** Work on a thread of its own, which is tried again, ever more rarely, until it succeeds. */
  private final class Job {
    private final Work work;
    private final ScheduledThreadPoolExecutor thread;
    private @Nullable Future<?> next;
    private long dueNanos;
    private String lastFault = "";
    private long retryMillis = FIRST_RETRY_MILLIS;

    Job(String name, Work work) {
      this.work = work;
      thread = Threads.scheduler(name);
    }

    /** Many requests before the work begins make one run. */
    synchronized void runWithin(long millis) {
      long due = System.nanoTime() + MILLISECONDS.toNanos(millis);
      if (next != null) {
        if (dueNanos - due <= 0) {
          return;
        }
        next.cancel(false);
      }
      dueNanos = due;
      next = thread.schedule(this::run, millis, MILLISECONDS);
    }

    private void run() {
      synchronized (this) {
        next = null;
      }
      try {
        work.run();
        retryMillis = FIRST_RETRY_MILLIS;
        lastFault = "";
      } catch (SQLException | RuntimeException e) {
        String fault = e instanceof SQLException ? String.valueOf(e.getMessage()) : e.toString();
        if (!fault.equals(lastFault) && !thread.isShutdown()) {
          LOG.warn("Keeping epoch {} of {}: {}", member.epoch(), znodes.url().path(), fault);
        }
        lastFault = fault;
        runWithin(retryMillis + jittered(retryMillis));
        retryMillis = Math.min(2 * retryMillis, LAST_RETRY_MILLIS);
      }
    }
  }
}
