package dev.averti.exec;

import dev.averti.exec.Statements.Update;
import dev.averti.map.Shard;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Rows;
import dev.averti.schema.Definition;
import dev.averti.session.State;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes every shard's copy of a reference table, within {@link Execution#atomically}. Home's goes
 * first, so that its locks put all writers in one order.
 */
final class ReferenceCopies {
  private final Execution execution;
  private final Definition table;
  private final Writes writes;
  private final int home;
  private final List<Shard> others;

  ReferenceCopies(Execution execution, Definition table, Writes writes) {
    this.execution = execution;
    this.table = table;
    this.writes = writes;
    this.home = execution.home().index();
    this.others =
        execution.topology.map().shards().stream().filter(shard -> shard.index() != home).toList();
  }

  /**
   * Runs a statement, and counts it once.
   *
   * @param repeatable whether each copy can run it; if not, home does and the others get the result
   */
  Update write(boolean repeatable, SqlFunction<Integer, Text> text) throws SQLException {
    check(execution, table, repeatable);
    Map<String, byte[][]> before = repeatable ? Map.of() : byPrimaryKey(read());
    Update first = writes.count(writes.copy(home, text.apply(home), execution.state()));
    if (!repeatable) {
      repeatDifferences(before);
      return first;
    }
    for (Shard shard : others) {
      if (writes.copy(shard.index(), text.apply(shard.index()), execution.state()).count()
          != first.count()) {
        throw Errors.refused(
            "The write would change other rows of the reference table "
                + table.name()
                + " on shard "
                + shard.name()
                + " than on home, so it was undone. Run shardctl verify to see if the copies differ.");
      }
    }
    return first;
  }

  /** Refuses a write that only home can run, if the others could not be given its result. */
  static void check(Execution execution, Definition table, boolean repeatable) throws SQLException {
    if (repeatable) {
      return;
    } else if (execution.sql().has(0, "REPLACE")
        && !ForeignKeys.pointingAt(execution.topology.catalog(), table).isEmpty()) {
      throw Errors.refused(
          "A REPLACE into the reference table "
              + table.name()
              + " has values that only one server can compute, and deletes rows that foreign keys"
              + " point at. Give every column a value, or use ON DUPLICATE KEY UPDATE.");
    } else if (!table.triggers().isEmpty() || table.primaryKey().isEmpty()) {
      throw Errors.refused(
          "Each copy of the reference table "
              + table.name()
              + " could do something else with this write. That needs a table with a primary key and"
              + " no triggers; or work the values out first, and bind them.");
    }
  }

  private StoredRows read() throws SQLException {
    return StoredRows.read(execution, table, home, "TRUE", true);
  }

  /** The rows, by the condition that finds each. */
  private Map<String, byte[][]> byPrimaryKey(StoredRows stored) throws SQLException {

    Map<String, byte[][]> rows = new LinkedHashMap<>();
    for (byte[][] row : stored.rows()) {
      rows.put(stored.identity(table, row), row);
    }
    return rows;
  }

  private void repeatDifferences(Map<String, byte[][]> before) throws SQLException {
    StoredRows stored = read();
    Map<String, byte[][]> after = byPrimaryKey(stored);
    List<String> all = stored.columns().stream().map(column -> column.name()).toList();
    State state = RowLoader.state(execution, execution.state());
    for (Shard shard : others) {
      String name = StoredRows.name(execution, table, shard.index());
      SqlFunction<String, Update> send = sql -> writes.copy(shard.index(), Text.of(sql), state);
      for (String gone : before.keySet()) {
        if (!after.containsKey(gone)) {
          send.apply("DELETE FROM " + name + " WHERE " + gone);
        }
      }
      List<byte[][]> added = new ArrayList<>();
      for (Map.Entry<String, byte[][]> row : after.entrySet()) {
        byte[][] old = before.get(row.getKey());
        if (old == null) {
          added.add(row.getValue());
        } else if (!Arrays.deepEquals(old, row.getValue())) {
          send.apply(
              "UPDATE "
                  + name
                  + " SET "
                  + String.join(", ", stored.equations(row.getValue(), all))
                  + " WHERE "
                  + row.getKey());
        }
      }
      RowLoader.load(
          stored.insertInto(name), stored.columns(), stored.fields(), Rows.of(added), send);
    }
  }
}
