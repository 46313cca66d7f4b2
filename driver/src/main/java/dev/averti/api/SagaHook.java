package dev.averti.api;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * Lets transactions write on several shards, which commit one after another, and puts things right
 * when only some did. Register one with the URL parameter {@code sagaHook}, or with {@code
 * ShardDataSource.setSagaHook}. Several threads may call it at once.
 */
@FunctionalInterface
public interface SagaHook {
  /**
   * Is called by {@code commit()} before any shard commits. An exception vetoes the transaction: it
   * is rolled back, and {@code commit()} throws that exception.
   */
  default void beforeCommit(Saga saga) throws SQLException {}

  /**
   * Undoes the parts that committed, or makes up for those that did not. It runs in the background,
   * in any JVM that has this hook, and is called again if it throws.
   *
   * @param connection reaches all the shards, in a transaction that Averti commits atomically with
   *     the end of the saga. So what is written here takes effect exactly once.
   */
  void compensate(Saga saga, Connection connection) throws SQLException;

  /**
   * A saga is compensated only by a hook with the name of the one that began it. Override this to
   * keep the name when the class is renamed.
   */
  default String name() {
    // What follows in a lambda's name differs from one JVM to the next.
    return getClass().getName().replaceFirst("\\$\\$.*", "");
  }
}
