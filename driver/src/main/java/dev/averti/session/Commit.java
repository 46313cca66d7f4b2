package dev.averti.session;

import dev.averti.cluster.Topology;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Chooses how a transaction commits. The branches that it leaves open, its caller rolls back. */
final class Commit {
  private final ShardUrl url;

  Commit(ShardUrl url) {
    this.url = url;
  }

  /** Whether a transaction may write on several shards. */
  boolean spansShards() {
    return url.nonAtomic() || url.sagaHook() != null;
  }

  /** Whether a transaction under this map may come to need two phases. */
  boolean mayPrepare(Topology topology) {
    return url.sagaHook() != null || topology.hasCopies();
  }

  void run(Transaction transaction, State state) throws SQLException {
    List<Branch> working = new ArrayList<>(transaction.branches);
    working.removeIf(branch -> !branch.work.any());
    if (working.size() > 1
        && (url.sagaHook() != null || working.stream().anyMatch(b -> b.work.copied()))) {
      new AtomicCommit(transaction, working).run(state);
    } else {
      separately(working);
    }
    // A branch that seemed only to read may have changed a temporary table, or called a routine.
    for (Branch branch : transaction.branches) {
      try {
        branch.commit();
      } catch (SQLException e) {
        if (working.isEmpty() && !branch.link.isLost(e)) {
          throw e;
        }
        branch.abandon();
      }
    }
  }

  private static void separately(List<Branch> working) throws SQLException {
    for (Branch branch : working) {
      try {
        branch.commit();
      } catch (SQLException e) {
        if (!branch.link.isLost(e)) {
          throw e;
        }
        branch.abandon();
        throw Errors.outcomeUnknown(
            "The connection to shard "
                + branch.shard()
                + " was lost during the commit, so the transaction may or may not have committed"
                + " there. Look before running it again.",
            e);
      }
    }
  }
}
