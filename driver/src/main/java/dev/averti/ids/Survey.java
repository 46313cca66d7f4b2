package dev.averti.ids;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import dev.averti.cluster.Topology;
import dev.averti.map.Shard;
import dev.averti.pool.ShardPool;
import dev.averti.support.Errors;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * What the shards' own AUTO_INCREMENT counters say. Each is above every id that its shard has been
 * given, committed or not, and starts at the table's {@code AUTO_INCREMENT=n}.
 *
 * @param highest the highest id that a shard which answered may have
 * @param missed why a shard did not answer; null if all did
 */
record Survey(BigInteger highest, @Nullable SQLException missed) {
  static Survey of(Topology topology, String table, BigInteger most) throws SQLException {
    BigInteger highest = ZERO;
    SQLException missed = null;
    for (Shard shard : topology.map().shards()) {
      ShardPool pool = topology.pool(shard.index());
      try {
        boolean caches = !pool.server().mariaDb() && pool.server().version() >= 80003;
        BigInteger next = pool.withReserved(c -> counter(c, shard.database(), table, caches));
        // A counter stops at the column's limit, whether or not that id has been used.
        highest = highest.max(next.compareTo(most) >= 0 ? most : next.subtract(ONE));
      } catch (SQLException e) {
        if (!Errors.isConnectionLoss(e)) {
          throw e;
        }
        missed = e;
      }
    }
    return new Survey(highest, missed);
  }

  private static BigInteger counter(
      Connection connection, String database, String table, boolean caches) throws SQLException {
    try (Statement setter = connection.createStatement();
        PreparedStatement query =
            connection.prepareStatement(
                "SELECT auto_increment FROM information_schema.tables"
                    + " WHERE table_schema = ? AND table_name = ?")) {
      query.setString(1, database);
      query.setString(2, table);
      if (caches) {
        // Left so: no work of the driver's wants yesterday's figures.
        setter.execute("SET SESSION information_schema_stats_expiry = 0");
      }
      ResultSet row = query.executeQuery();
      BigDecimal next = row.next() ? row.getBigDecimal(1) : null;
      return next == null ? ONE : next.toBigInteger();
    }
  }
}
