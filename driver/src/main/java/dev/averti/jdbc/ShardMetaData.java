package dev.averti.jdbc;

import com.mysql.cj.jdbc.result.ResultSetInternalMethods;
import java.lang.reflect.Method;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The home shard's metadata, which has every table. A connection is borrowed for each question. */
final class ShardMetaData {
  private final ShardConnection connection;

  private ShardMetaData(ShardConnection connection) {
    this.connection = connection;
  }

  static DatabaseMetaData of(ShardConnection connection) {
    return Proxies.of(DatabaseMetaData.class, new ShardMetaData(connection)::call);
  }

  @SuppressWarnings("NullAway") // It cannot see that lend passes a null answer on.
  private @Nullable Object call(Method method, @Nullable Object @Nullable [] arguments)
      throws SQLException {
    return switch (method.getName()) {
      case "getConnection" -> connection;
      // Frameworks choose their dialect by it.
      case "getURL" ->
          connection.executor.withSession(session -> session.topology().map().home().url());
      default ->
          // What names no table is the same on every shard, and must not fail while home is down.
          connection.executor.lend(
              method.getReturnType() == ResultSet.class,
              link -> {
                Object answer = Proxies.forward(link.connection().getMetaData(), method, arguments);
                if (!(answer instanceof ResultSet rows)) {
                  return answer;
                }
                try (Statement unused = rows.getStatement();
                    rows) {
                  // Connector/J corrects the columns' types after it has read the rows.
                  ResultSetInternalMethods read = (ResultSetInternalMethods) rows;
                  read.getRows().setMetadata(read.getColumnDefinition());
                  return new ShardResultSet(link.host().detach(rows), null, Map.of());
                }
              });
    };
  }
}
