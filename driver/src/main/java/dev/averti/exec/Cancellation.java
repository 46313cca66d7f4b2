package dev.averti.exec;

import com.mysql.cj.jdbc.exceptions.MySQLStatementCancelledException;
import com.mysql.cj.jdbc.exceptions.MySQLTimeoutException;
import dev.averti.session.Link;
import dev.averti.support.Workers;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops one execution, on every shard where it is running, when asked or when its time is up. */
public final class Cancellation {
  private static final long MOST_PAUSE_MILLIS = 50;

  private static final Logger LOG = LoggerFactory.getLogger(Cancellation.class);

  /** A kill that arrives before its statement is lost, so it is sent until the statement ends. */
  private static final long REPEAT_MILLIS = 200;

  /** Held while a kill is on its way, so that the connection cannot pass to another borrower. */
  private final ReentrantLock lock = new ReentrantLock();

  private final List<Link> running = new ArrayList<>(2);
  private volatile boolean cancelled;
  private volatile boolean timedOut;

  /** Any thread may call this. */
  public void cancel() {
    cancelled = true;
    lock.lock();
    try {
      for (Link link : running) {
        try {
          link.killQuery();
        } catch (SQLException e) {
          LOG.debug("Could not stop a statement on shard {}", link.shard().name(), e);
        }
      }
      if (!running.isEmpty()) {
        Future<?> unused = Workers.later(REPEAT_MILLIS, TimeUnit.MILLISECONDS, this::cancel);
      }
    } finally {
      lock.unlock();
    }
  }

  /** Starts the clock, which the caller must stop; null if there is no time-out. */
  @Nullable Future<?> startClock(int seconds) {
    if (seconds == 0) {
      return null;
    }
    return Workers.later(
        seconds,
        TimeUnit.SECONDS,
        () -> {
          timedOut = true;
          cancel();
        });
  }

  boolean isCancelled() {
    return cancelled;
  }

  boolean hasTimedOut() {
    return timedOut;
  }

  void check() throws SQLException {
    if (cancelled) {
      throw timedOut ? new MySQLTimeoutException() : new MySQLStatementCancelledException();
    }
  }

  void enter(Link link) throws SQLException {
    lock.lock();
    try {
      check();
      running.add(link);
    } finally {
      lock.unlock();
    }
  }

  void leave(Link link) {
    lock.lock();
    try {
      running.remove(link);
    } finally {
      lock.unlock();
    }
  }

  /**
   * Pauses before another try of a statement that has given way, so that rivals fall out of step.
   */
  void backOff(int tries) throws SQLException {
    check();
    long most = TimeUnit.MILLISECONDS.toNanos(Math.min(tries, MOST_PAUSE_MILLIS));
    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(most));
  }
}
