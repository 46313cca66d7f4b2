package dev.averti.plan;

import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.sql.Hints;
import dev.averti.sql.Sql;
import dev.averti.support.Errors;
import java.sql.SQLException;

/** What a table must be like for a write to it to be right on several shards. */
final class WriteRules {
  private WriteRules() {}

  /** Refuses a write that would lose a constraint, or that a view or trigger takes elsewhere. */
  static void check(Relation.Table target, Hints hints, Schema schema) throws SQLException {
    Definition table = target.definition;
    if (table == null) {
      return;
    }
    if (schema.isLogical(target.node.database()) && table.view() == null) {
      schema.checkConstraints(table);
    }
    Footprint footprint = new Footprint(schema).addTriggers(table, target.node.database());
    if (table.view() != null) {
      footprint.addTable(target.node.database(), table.name(), true);
      footprint.writes = true;
    }
    String obstacle = footprint.obstacle();
    if (obstacle != null && (hints.key() == null || target.key == null)) {
      throw Errors.refused(
          (table.view() == null ? "A trigger on " : "The view ")
              + table.name()
              + " reaches "
              + obstacle
              + ", so a write to it may concern other shards. Write the tables themselves.");
    }
    if (target.key != null
        && table.triggers().stream().anyMatch(body -> sets(body, target, schema))) {
      throw Errors.refused(
          "A trigger on "
              + table.name()
              + " sets its shard key "
              + target.key().column().name()
              + ", so a row's shard cannot be known. Set the key in the statement.");
    }
  }

  private static boolean sets(String trigger, Relation.Table target, Schema schema) {
    Sql body = Footprint.stored(trigger, schema.dialect());
    for (int i = 0; i < body.size(); i++) {
      if ((body.at(i - 1).is("SET") || body.at(i - 1).is(","))
          && body.has(i, "NEW", ".")
          && body.at(i + 2).name().equalsIgnoreCase(target.key().column().name())
          && (body.at(i + 3).is("=") || body.at(i + 3).is(":="))) {
        return true;
      }
    }
    return false;
  }

  /** Whether the table's triggers do the same on every copy. */
  static boolean isRepeatable(Definition table, Schema schema) throws SQLException {
    return !new Footprint(schema).addTriggers(table, null).isVolatile;
  }

  /** The shards agree on the time, so only other computed defaults may differ between copies. */
  static boolean hasVaryingDefault(Column column) {
    return column.computedDefault() && !column.type().matches("date|datetime|time|timestamp");
  }
}
