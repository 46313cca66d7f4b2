package dev.averti.pool;

import com.mysql.cj.jdbc.JdbcConnection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A connection to a shard, and what lasts as long as it does. */
final class Physical {
  final JdbcConnection connection;
  final Server server;
  @Nullable Object state;

  Physical(JdbcConnection connection, Server server) {
    this.connection = connection;
    this.server = server;
  }

  boolean isClosed() {
    return connection.getSession().isClosed();
  }

  void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      LoggerFactory.getLogger(Physical.class).debug("A connection did not close cleanly", e);
    }
  }
}
