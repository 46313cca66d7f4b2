package dev.averti.session;

import com.mysql.cj.NativeSession;
import com.mysql.cj.protocol.a.NativeProtocol;
import dev.averti.support.ConnectorJ;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a statement leaves for the next to ask about, which may run on another connection. */
public final class Diagnostics {
  /** A row of SHOW WARNINGS. */
  public record Condition(String level, int code, String message) {}

  /** An {@link #offset} that cannot be told. */
  public static final long UNKNOWN = -1;

  public long rowCount;
  public long foundRows;

  /** The rows that a query was to skip before its {@link #foundRows}. */
  public long offset;

  public long insertId;
  public List<Condition> conditions = List.of();

  public Diagnostics copy() {
    Diagnostics copy = new Diagnostics();
    copy.set(this);
    return copy;
  }

  public void set(Diagnostics other) {
    rowCount = other.rowCount;
    foundRows = other.foundRows;
    offset = other.offset;
    insertId = other.insertId;
    conditions = other.conditions;
  }

  /** The warnings of the statement that has just ended. Asking costs a round trip only if any. */
  public static List<Condition> read(Link link) throws SQLException {
    NativeProtocol protocol = ((NativeSession) link.connection().getSession()).getProtocol();
    if (protocol.getWarningCount() == 0) {
      return List.of();
    }
    List<Condition> conditions = new ArrayList<>();
    try (Statement statement = link.connection().createStatement();
        ResultSet rows = statement.executeQuery("SHOW WARNINGS")) {
      while (rows.next()) {
        conditions.add(new Condition(rows.getString(1), rows.getInt(2), rows.getString(3)));
      }
    }
    return conditions;
  }

  public static @Nullable SQLWarning chain(List<Condition> conditions) {
    SQLWarning first = null;
    for (int i = conditions.size() - 1; i >= 0; i--) {
      Condition condition = conditions.get(i);
      SQLWarning warning =
          new SQLWarning(condition.message, ConnectorJ.sqlState(condition.code), condition.code);
      warning.setNextWarning(first);
      first = warning;
    }
    return first;
  }
}
