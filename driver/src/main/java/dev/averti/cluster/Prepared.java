package dev.averti.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.averti.map.Shard;
import dev.averti.pool.Faults;
import dev.averti.pool.Marks;
import dev.averti.pool.ShardPool;
import dev.averti.support.Errors;
import dev.averti.support.Queries;
import dev.averti.support.ServerErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** One shard's prepared branches, seen from connections other than those that made them. */
public final class Prepared {
  private static final int XAER_NOTA = 1397;
  private static final int XAER_RMERR = 1401;
  private static final int XA_RBROLLBACK = 1402;
  private static final int ATTEMPTS = 30;
  private static final long PAUSE_NANOS = MILLISECONDS.toNanos(100);

  private final ShardPool pool;
  private final String map;
  private final Shard shard;

  public Prepared(Topology topology, Shard shard) {
    this(topology.mapId(), topology.pool(shard.index()));
  }

  public Prepared(String mapId, ShardPool pool) {
    this.pool = pool;
    this.map = Xid.digest(mapId);
    this.shard = pool.shard();
  }

  /** The server also lists those of other shards, maps and programs, which are left out. */
  public List<Xid> list() throws SQLException {
    String own = Xid.digest(shard.name());
    try {
      return pool
          .briefly(
              connection ->
                  Queries.all(
                      connection,
                      "XA RECOVER",
                      row ->
                          Optional.ofNullable(
                              Xid.parse(row.getLong(1), new String(row.getBytes(4), ISO_8859_1)))))
          .stream()
          .flatMap(Optional::stream)
          .filter(xid -> xid.map().equals(map) && xid.shard().equals(own))
          .toList();
    } catch (SQLException e) {
      if (e.getErrorCode() != XAER_RMERR && e.getErrorCode() != ServerErrors.NEEDS_PRIVILEGE) {
        throw e;
      }
      throw Errors.misconfigured(
          Faults.name(shard)
              + " does not let this user list prepared transactions, so an atomic commit could not"
              + " be finished after a crash. GRANT XA_RECOVER_ADMIN ON *.* to the user.",
          e);
    }
  }

  /**
   * Commits a branch or rolls it back, and returns once it is no longer prepared.
   *
   * @param insists whether to kill a connection that still holds it, rather than fail
   * @return false if it had ended already
   */
  public boolean end(Xid xid, boolean commits, boolean insists) throws SQLException {
    boolean killed = false;
    for (int attempt = 0; attempt < (insists ? ATTEMPTS : 1); attempt++) {
      boolean held = isHeld(xid);
      // MariaDB offers a branch to others a moment before InnoDB does. A commit in between reports
      // success and leaves the rows uncommitted, so the closing connection is given time to finish.
      LockSupport.parkNanos(PAUSE_NANOS);
      if (!held && tryToEnd(xid, commits)) {
        return true;
      } else if (!list().contains(xid)) {
        return false;
      } else if (held && insists && !killed && isHeld(xid)) {
        pool.kill(xid.connection());
        killed = true;
      }
    }
    throw Errors.unreachable(
        Faults.name(shard) + " has a prepared branch that another connection still holds.", null);
  }

  /**
   * Whether the connection that made it is still there, on a server that keeps the two together.
   */
  private boolean isHeld(Xid xid) throws SQLException {
    String sql =
        ("SELECT /*!80029 NOT @@xa_detach_on_prepare AND */ (IS_USED_LOCK('%s%s') IS NOT NULL"
                + " OR %2$s IN (SELECT id FROM information_schema.processlist))")
            .formatted(Marks.ofShard(shard), xid.connection());
    if (!pool.briefly(c -> Queries.all(c, sql, row -> row.getBoolean(1))).get(0)) {
      return false;
    }
    // A server that has restarted since gives the same ids to other connections.
    long uptime = pool.briefly(Prepared::uptimeSeconds);
    return xid.ageMillis() < (uptime + 1) * 1000;
  }

  static long uptimeSeconds(Connection connection) throws SQLException {
    return Queries.all(connection, "SHOW GLOBAL STATUS LIKE 'Uptime'", row -> row.getLong(2))
        .get(0);
  }

  private boolean tryToEnd(Xid xid, boolean commits) throws SQLException {
    return pool.briefly(
        connection -> {
          try (Statement statement = connection.createStatement()) {
            statement.execute((commits ? "XA COMMIT " : "XA ROLLBACK ") + xid);
            return true;
          } catch (SQLException e) {
            // The second is how MariaDB ends a branch that locked rows and changed none.
            if (e.getErrorCode() == XAER_NOTA || e.getErrorCode() == XA_RBROLLBACK) {
              return e.getErrorCode() == XA_RBROLLBACK;
            }
            throw e;
          }
        });
  }
}
