package dev.averti.session;

import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.jdbc.JdbcConnection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a physical connection's statements open between uses, if they have default settings. Even
 * from Connector/J's own cache, opening and closing one costs a tenth of what running it does.
 */
public final class Shelf {
  private static final int MOST_PREPARED = 64;

  private final JdbcConnection connection;
  private final int room;
  private final int longestSql;
  private final Map<String, PreparedStatement> prepared = new LinkedHashMap<>(16, 0.75f, true);
  private @Nullable Statement plain;

  Shelf(JdbcConnection connection) {
    PropertySet settings = connection.getPropertySet();
    this.connection = connection;
    room =
        settings.getBooleanProperty(PropertyKey.cachePrepStmts).getValue()
            ? Math.min(
                MOST_PREPARED,
                settings.getIntegerProperty(PropertyKey.prepStmtCacheSize).getValue())
            : 0;
    longestSql = settings.getIntegerProperty(PropertyKey.prepStmtCacheSqlLimit).getValue();
  }

  /** Whether the URL lets this statement stay prepared. */
  public boolean takes(String sql) {
    return room > 0 && sql.length() < longestSql;
  }

  public Statement plain(boolean escapes) throws SQLException {
    if (plain == null) {
      plain = withoutLimits(connection.createStatement());
    }
    plain.setEscapeProcessing(escapes);
    return plain;
  }

  public PreparedStatement prepared(String sql) throws SQLException {
    PreparedStatement statement = prepared.get(sql);
    if (statement == null) {
      if (prepared.size() == room) {
        var eldest = prepared.values().iterator();
        PreparedStatement closed = eldest.next();
        eldest.remove();
        closed.close();
      }
      statement = withoutLimits(connection.prepareStatement(sql));
      prepared.put(sql, statement);
    }
    return statement;
  }

  /** It may have the URL's, or from Connector/J's cache those of an earlier caller. */
  private static <T extends Statement> T withoutLimits(T statement) throws SQLException {
    statement.setFetchSize(0);
    statement.setMaxRows(0);
    statement.setMaxFieldSize(0);
    return statement;
  }

  /** Lets go of a statement's rows and values, once it has run. */
  public static void tidy(Statement statement) throws SQLException {
    if (statement.isClosed()) {
      return; // Its connection is lost.
    }
    ResultSet rows = statement.getResultSet();
    if (rows != null) {
      rows.close();
    }
    if (statement instanceof PreparedStatement bound) {
      bound.clearParameters();
    }
  }

  /** A statement keeps the database and the modes that it was opened under. */
  void clear() throws SQLException {
    List<Statement> all = new ArrayList<>(prepared.values());
    if (plain != null) {
      all.add(plain);
    }
    prepared.clear();
    plain = null;
    for (Statement statement : all) {
      statement.setPoolable(false);
      statement.close();
    }
  }
}
