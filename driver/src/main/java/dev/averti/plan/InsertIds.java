package dev.averti.plan;

import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.sql.Expr;
import dev.averti.sql.Statement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to learn what a statement did to LAST_INSERT_ID(). The id in the server's reply will not
 * always do: it also reports an id that the statement gave, which leaves the function unchanged.
 */
public final class InsertIds {
  /** Where the session's next LAST_INSERT_ID() comes from. */
  public enum Source {
    UNCHANGED,
    REPLY,
    /** Only the server knows, and must be asked if the reply has an id. */
    SERVER
  }

  static final InsertIds NONE = new InsertIds(Source.UNCHANGED, List.of());
  static final InsertIds UNKNOWN = new InsertIds(Source.SERVER, List.of());

  private final Source source;
  private final List<Expr.Value> given;

  private InsertIds(Source source, List<Expr.Value> given) {
    this.source = source;
    this.given = given;
  }

  static InsertIds of(Statement.Insert insert, @Nullable Definition table) {
    if (table == null || table.view() != null || !table.triggers().isEmpty()) {
      return UNKNOWN;
    }
    Column id = table.autoIncrement();
    if (id == null) {
      return NONE;
    }
    int position = InsertPlanner.position(InsertPlanner.columns(insert, table), id);
    if (position < 0) {
      return insert.onDuplicate().isEmpty() ? new InsertIds(Source.REPLY, List.of()) : UNKNOWN;
    }
    List<Expr.Value> given = new ArrayList<>();
    for (Statement.Row row : insert.rows()) {
      if (position >= row.values().size()
          || !(row.values().get(position) instanceof Expr.Value value)) {
        return UNKNOWN;
      }
      given.add(value);
    }
    boolean plain = insert.onDuplicate().isEmpty() && !insert.ignore();
    return given.isEmpty() ? UNKNOWN : new InsertIds(plain ? Source.REPLY : Source.SERVER, given);
  }

  public Source source(Bindings values) throws SQLException {
    for (Expr.Value value : given) {
      Object id = values.valueOf(value);
      if (!(id instanceof Long whole && whole != 0)) {
        return id == null ? source : Source.SERVER;
      }
    }
    return given.isEmpty() ? source : Source.UNCHANGED;
  }
}
