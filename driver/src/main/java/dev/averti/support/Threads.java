package dev.averti.support;

import java.util.concurrent.ThreadFactory;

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
}
