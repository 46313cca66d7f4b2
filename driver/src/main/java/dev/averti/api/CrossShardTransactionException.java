package dev.averti.api;

import java.sql.SQLNonTransientException;

/**
 * A transaction, or one autocommit statement, would write on more than one shard. The statement has
 * changed nothing, and an open transaction stays open.
 */
public final class CrossShardTransactionException extends SQLNonTransientException {
  private static final long serialVersionUID = 1;

  public CrossShardTransactionException(String message) {
    super(message, "25000");
  }
}
