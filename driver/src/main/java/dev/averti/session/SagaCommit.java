package dev.averti.session;

import dev.averti.api.Saga;
import dev.averti.api.SagaException;
import dev.averti.cluster.Ledger;
import dev.averti.cluster.Ledger.Fate;
import dev.averti.commit.SagaText;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.List;

/**
 * Commits shard after shard. Each branch first takes a {@link Ledger} row, and the first one's
 * holds the saga, so that recovery can tell which committed and have a hook compensate.
 */
final class SagaCommit {
  private final Transaction transaction;
  private final Branch first;
  private final List<Branch> parts;

  SagaCommit(Transaction transaction, List<Branch> parts) {
    this.transaction = transaction;
    this.first = parts.get(0);
    this.parts = parts;
  }

  void run(Saga saga, String hook) throws SQLException {
    for (Branch part : parts) {
      try {
        if (part.equals(first)) {
          part.enter(Ledger.SAGA, after(0), hook, SagaText.write(saga));
        } else {
          part.enter(Ledger.PART, List.of(first), null, null);
        }
      } catch (SQLException e) {
        throw part.failedBeforeCommit(e);
      }
    }
    for (int i = 0; i < parts.size(); i++) {
      try {
        parts.get(i).commit();
      } catch (SQLException e) {
        findOutcome(i, e);
      }
    }
  }

  private List<Branch> after(int index) {
    return parts.subList(index + 1, parts.size());
  }

  /** Returns if the part has committed after all. */
  private void findOutcome(int index, SQLException cause) throws SQLException {
    Branch part = parts.get(index);
    SQLException failure = part.failedBeforeCommit(cause);
    boolean rolledBack = false;
    try {
      if (part.forceFate() == Fate.COMMITTED) {
        return;
      }
      // A row is also missing once recovery has ended the saga, which these would rule out.
      rolledBack =
          index == 0
              ? parts.get(1).link.connection().isValid(10)
              : !new Ledger(first.pool()).committed(List.of(transaction.id())).isEmpty();
    } catch (SQLException e) {
      cause.addSuppressed(e);
    }
    if (index == 0 && rolledBack) {
      throw failure;
    } else if (index > 0 && (rolledBack || !after(index).isEmpty())) {
      throw new SagaException(
          "Saga %s committed on %s, but failed on shard %s. Its hook will compensate; shardctl sagas lists it until then."
              .formatted(transaction.id(), Branch.shards(parts.subList(0, index)), part.shard()),
          transaction.id(),
          cause);
    }
    throw Errors.outcomeUnknown(
        "Shard %s did not confirm its commit of saga %s. If only some shards committed, the hook will compensate. Look before running it again."
            .formatted(part.shard(), transaction.id()),
        cause);
  }
}
