package dev.averti.cluster;

import dev.averti.cluster.Ledger.Fate;
import dev.averti.map.Shard;
import dev.averti.support.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The prepared branches that have outlived their server's crash. An application may have been told
 * that one committed, so reads must not come before it, as they would if it were left to recovery.
 */
final class Survivors {
  private static final Logger LOG = LoggerFactory.getLogger(Survivors.class);

  private Survivors() {}

  /** Commits those that are decided. It usually costs one query on a new connection. */
  static void commit(Topology topology, Shard shard, Connection connection) {
    try {
      if (Queries.all(connection, "XA RECOVER", row -> true).isEmpty()) {
        return;
      }
      Prepared prepared = new Prepared(topology, shard);
      long leastUptime = 1000 * (Prepared.uptimeSeconds(connection) - 1);
      for (Xid xid : prepared.list()) {
        Shard decider = xid.deciderIn(topology.map());
        if (decider != null
            && xid.ageMillis() > leastUptime
            && new Ledger(topology.pool(decider.index())).fate(xid.transaction())
                == Fate.COMMITTED) {
          prepared.end(xid, true, true);
        }
      }
    } catch (SQLException e) {
      LOG.debug("The prepared branches of shard {} are left to recovery", shard.name(), e);
    }
  }
}
