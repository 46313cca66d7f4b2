package dev.averti.api;

import java.sql.SQLNonTransientException;

/** A transaction committed on some of its shards only, and its {@link SagaHook} will compensate. */
public final class SagaException extends SQLNonTransientException {
  private static final long serialVersionUID = 1;

  private final String sagaId;

  public SagaException(String message, String sagaId, Throwable cause) {
    super(message, "25S01", cause);
    this.sagaId = sagaId;
  }

  /** The {@link Saga#id} that the hook will be given. */
  public String sagaId() {
    return sagaId;
  }
}
