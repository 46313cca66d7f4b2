package dev.averti.shardctl;

import dev.averti.cluster.Cluster;
import dev.averti.pool.ShardUrl;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A command that goes through the driver, as an application would, and prints rows. */
abstract class SqlCommand extends UrlCommand {
  abstract void run(Statement statement, Cluster cluster) throws SQLException, IOException;

  @Override
  final void run(ShardUrl url) throws SQLException, IOException {
    // Held here to be closed at once: otherwise status would list this driver after it has gone.
    Cluster cluster = Cluster.acquire(url);
    try (Connection connection = DriverManager.getDriver(urlText).connect(urlText, properties());
        Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.setFetchSize(Integer.MIN_VALUE);
      run(statement, cluster);
    } finally {
      cluster.release();
      cluster.closeIfUnused();
    }
  }

  /** Prints and closes the rows, and returns how many there were. */
  final long print(ResultSet rows) throws SQLException {
    try (rows) {
      ResultSetMetaData columns = rows.getMetaData();
      String[] labels = new String[columns.getColumnCount()];
      for (int i = 0; i < labels.length; i++) {
        labels[i] = columns.getColumnLabel(i + 1);
      }
      Table table = new Table(out(), labels);
      long count = 0;
      for (; rows.next(); count++) {
        @Nullable Object[] values = new Object[labels.length];
        for (int i = 0; i < values.length; i++) {
          values[i] = value(rows, i + 1, columns);
        }
        if (json) {
          out().print((count == 0 ? "[" : ",") + Json.write(object(labels, values)));
        } else {
          table.add(values);
        }
      }
      if (json) {
        out().println(count == 0 ? "[]" : "]");
      } else {
        table.flush();
      }
      return count;
    }
  }

  private static @Nullable Object value(ResultSet rows, int column, ResultSetMetaData columns)
      throws SQLException {
    return switch (columns.getColumnType(column)) {
      case Types.TINYINT,
          Types.SMALLINT,
          Types.INTEGER,
          Types.BIGINT,
          Types.DECIMAL,
          Types.BIT,
          Types.BOOLEAN ->
          rows.getBigDecimal(column);
      case Types.DATE ->
          columns.getColumnTypeName(column).equals("YEAR")
              ? rows.getBigDecimal(column)
              : rows.getString(column);
      case Types.REAL, Types.FLOAT, Types.DOUBLE -> rows.getObject(column);
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY -> hex(rows.getBytes(column));
      default -> rows.getString(column);
    };
  }

  private static @Nullable String hex(byte @Nullable [] bytes) {
    return bytes == null ? null : "0x" + HexFormat.of().formatHex(bytes);
  }

  /** A label that comes again, as {@code id} does in a join, is numbered: {@code id_2}. */
  private static Object object(String[] labels, @Nullable Object[] values) {
    Map<String, @Nullable Object> object = new LinkedHashMap<>();
    for (int i = 0; i < labels.length; i++) {
      String name = labels[i];
      for (int n = 2; object.containsKey(name); n++) {
        name = labels[i] + "_" + n;
      }
      object.put(name, values[i]);
    }
    return object;
  }
}
