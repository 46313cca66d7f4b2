package dev.averti.plan;

import dev.averti.plan.SchemaChange.Rehearsal;
import dev.averti.plan.Template.Hole;
import dev.averti.sql.Keywords;
import dev.averti.sql.Sql;
import dev.averti.sql.TableName;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans DDL on a map of several shards, from the few words that say what it is about. */
final class SchemaPlanner {
  static final Set<String> VERBS =
      Keywords.words("ALTER ANALYZE CHECK CREATE DROP OPTIMIZE RENAME REPAIR TRUNCATE");

  private static final Set<String> OBJECTS =
      Keywords.words(
          "DATABASE EVENT FUNCTION INDEX PROCEDURE SCHEMA TABLE TABLES TRIGGER USER VIEW");

  private final Sql sql;
  private final Schema schema;
  private final Splice splice;

  private SchemaPlanner(Sql sql, Schema schema) throws SQLException {
    this.sql = sql;
    this.schema = schema;
    this.splice = Whole.splice(sql, schema);
  }

  /** The plan, or null for a statement that is to be treated like any other unparsed one. */
  static @Nullable Action plan(Sql sql, Schema schema) throws SQLException {
    return new SchemaPlanner(sql, schema).plan();
  }

  private @Nullable Action plan() throws SQLException {
    int object = 1;
    while (object < sql.size() && !OBJECTS.contains(sql.at(object).word())) {
      object++;
    }
    String verb = sql.at(0).word();
    if (verb.equals("TRUNCATE")) {
      return onTables(sql.at(1).is("TABLE") ? 2 : 1);
    }
    int name = object + (sql.has(object + 1, "IF", "NOT") ? 4 : sql.has(object + 1, "IF") ? 3 : 1);
    return switch (sql.at(object).word()) {
      case "INDEX" -> define(TableName.at(sql, sql.find("ON") + 1));
      case "TABLE", "TABLES" ->
          switch (verb) {
            case "CREATE", "ALTER" -> define(TableName.at(sql, name));
            case "RENAME" -> rename(name);
            default -> sql.has(1, "TEMPORARY") ? null : onTables(name);
          };
      case "DATABASE", "SCHEMA" -> {
        if (!verb.equals("CREATE")
            && (schema.isLogical(sql.at(name).name()) || sql.size() > name + 1)) {
          throw Errors.refused(
              "The database is spread over several shards. Alter or drop it on each of them, with"
                  + " /* shard: on=... */.");
        }
        yield null;
      }
      default -> null;
    };
  }

  private boolean isMapped(TableName table) throws SQLException {
    return schema.mapped(table.database(), table.name()) != null;
  }

  private @Nullable Action define(TableName table) throws SQLException {
    boolean mapped = isMapped(table);
    boolean namesMapped = false;
    for (TableName other : TableName.scan(sql)) {
      namesMapped |= isMapped(other);
    }
    if (sql.find("SELECT") >= 0
        || sql.find("TEMPORARY") >= 0
        || sql.find("EXCHANGE", "PARTITION") >= 0) {
      if (mapped) {
        throw Errors.refused(
            "The map lists "
                + table.name()
                + ", so it cannot be temporary, or be filled as it is defined. Create it, then use"
                + " INSERT ... SELECT.");
      }
      return null;
    }
    for (int i = table.span().to(); i < sql.size(); i++) {
      if (sql.at(i).is("RENAME") && !sql.at(i + 1).word().matches("COLUMN|INDEX|KEY")) {
        int target = sql.at(i + 1).word().matches("TO|AS") ? i + 2 : i + 1;
        refuseRenaming(List.of(table, TableName.at(sql, target)));
      }
    }
    if (!mapped && !namesMapped) {
      return null;
    }
    Hole copy = new Hole();
    Splice rehearsed = new Splice(sql);
    rehearsed.replace(table.span(), writer -> writer.hole(copy));
    return new SchemaChange(
        Whole.of(sql, schema),
        mapped ? splice.write().copy(sql.span()).done() : null,
        new Rehearsal(table.name(), rehearsed.write().copy(sql.span()).done(), copy));
  }

  private @Nullable Action rename(int first) throws SQLException {
    List<TableName> tables = new ArrayList<>();
    for (int i = first; i < sql.size(); i = tables.get(tables.size() - 1).span().to() + 1) {
      tables.add(TableName.at(sql, i));
    }
    refuseRenaming(tables);
    return null;
  }

  private void refuseRenaming(List<TableName> tables) throws SQLException {
    for (TableName table : tables) {
      if (isMapped(table)) {
        throw Errors.refused(
            "The map lists "
                + table.name()
                + " by name, so renaming would change where rows belong. Create the new table and"
                + " copy the rows.");
      }
    }
  }

  /** A statement on a list of tables, of which each shard is told only those that it has. */
  private @Nullable Action onTables(int first) throws SQLException {
    List<TableName> mapped = new ArrayList<>();
    int end = first - 1;
    do {
      TableName table = TableName.at(sql, end + 1);
      if (isMapped(table)) {
        mapped.add(table);
      }
      end = table.span().to();
    } while (sql.at(end).is(","));
    if (mapped.isEmpty()) {
      return null;
    }
    Splice.Writer elsewhere = splice.write().copy(0, first);
    elsewhere.each(mapped, ",", (writer, table) -> writer.copy(table.span())).copy(end, sql.size());
    return new SchemaChange(Whole.of(sql, schema), elsewhere.done(), null);
  }
}
