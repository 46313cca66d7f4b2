package dev.averti.session;

import dev.averti.cluster.Topology;
import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/** Commits a transaction's branches. Those that it leaves begun are rolled back by its caller. */
final class Commit {
  private final ShardUrl url;

  Commit(ShardUrl url) {
    this.url = url;
  }

  /** Whether a transaction may write on several shards. */
  boolean spansShards() {
    return url.nonAtomic();
  }

  /** Whether a transaction under this map may come to need two phases. */
  boolean mayPrepare(Topology topology) {
    return topology.map().tables().stream().anyMatch(MappedTable.Reference.class::isInstance);
  }

  String xid(Transaction transaction, Shard shard) {
    return "'" + UUID.randomUUID() + "'";
  }

  void run(Transaction transaction) throws SQLException {
    List<Branch> working =
        transaction.branches.stream().filter(branch -> branch.work.any()).toList();
    if (working.size() > 1 && !transaction.nonAtomic && !url.nonAtomic()) {
      throw Errors.refused(
          "This version cannot yet commit on several shards at once, so the transaction was rolled"
              + " back. Write reference tables on each shard, with /* shard: on=... */.");
    }
    // A branch that only read may still have changed a temporary table, or called a routine.
    for (Branch branch : working.isEmpty() ? transaction.branches : working) {
      commit(branch);
    }
    for (Branch branch : transaction.branches) {
      if (branch.link.pinned) {
        commit(branch);
      }
    }
  }

  private static void commit(Branch branch) throws SQLException {
    try {
      branch.commit();
    } catch (SQLException e) {
      if (!branch.link.isLost(e)) {
        throw e;
      }
      branch.link.spoil();
      if (branch.work.any()) {
        throw Errors.outcomeUnknown(
            "The connection to shard "
                + branch.link.shard().name()
                + " was lost during the commit, so the transaction may or may not have committed"
                + " there. Look before running it again.",
            e);
      }
    }
  }
}
