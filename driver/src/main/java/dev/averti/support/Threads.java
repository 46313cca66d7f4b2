package dev.averti.support;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Averti's threads are daemons, so that none stops the JVM from exiting. */
public final class Threads {
  private Threads() {}

  public static ThreadFactory named(String name) {
    return task -> {
      Thread thread = new Thread(task, "averti-" + name);
      thread.setDaemon(true);
      return thread;
    };
  }

  /** One thread that exists only while it has work. After a shutdown it drops what it is given. */
  public static ScheduledThreadPoolExecutor scheduler(String name) {
    var executor =
        new ScheduledThreadPoolExecutor(1, named(name), new ThreadPoolExecutor.DiscardPolicy());
    executor.setRemoveOnCancelPolicy(true);
    executor.setKeepAliveTime(10, TimeUnit.SECONDS);
    executor.allowCoreThreadTimeOut(true);
    return executor;
  }
}
