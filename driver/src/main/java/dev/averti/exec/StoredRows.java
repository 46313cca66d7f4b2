package dev.averti.exec;

import com.mysql.cj.result.Field;
import dev.averti.plan.Template.Text;
import dev.averti.plan.Transfer;
import dev.averti.rows.ServerRows;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.ParentKey;
import dev.averti.schema.ShardKey;
import dev.averti.session.Link;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Whole rows of one table, read in a transaction so that they can be written on another shard. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record StoredRows(List<Column> columns, Field[] fields, List<byte[][]> rows) {

  /** Reads the rows that meet a condition; with {@code lock}, the latest ones. */
  static StoredRows read(
      Execution execution, Definition table, int shard, String condition, boolean lock)
      throws SQLException {
    List<Column> columns = table.columns().stream().filter(column -> !column.generated()).toList();
    String list =
        columns.stream()
            .map(c -> Transfer.of(c).select(Names.quote(c.name())))
            .collect(Collectors.joining(", "));
    long most = HeldRows.most(execution);
    Text query =
        Text.of(
            "SELECT "
                + list
                + " FROM "
                + name(execution, table, shard)
                + " WHERE "
                + condition
                + " LIMIT "
                + (most + 1)
                + (lock ? " FOR UPDATE" : ""));
    Link link = execution.session.link(shard);
    try {
      ServerRows rows =
          new ServerRows(
              execution.shards.on(
                  link,
                  execution.shards.locking(List.of(link), execution.shards.unlimited()),
                  false,
                  ready ->
                      execution
                          .statements()
                          .query(ready, lock ? execution.shards.latest(ready, query) : query)));
      List<byte[][]> all = rows.toList();
      if (all.size() > most) {
        throw Errors.refused(
            "The write must copy more than "
                + most
                + " rows of "
                + table.name()
                + " between shards. "
                + HeldRows.remedy(execution));
      }
      return new StoredRows(columns, rows.fields(), all);
    } finally {
      execution.session.release(link);
    }
  }

  /**
   * Those of a shard's rows that meet a condition, and that a write has left on the wrong shard.
   */
  static StoredRows misplaced(
      Execution execution, Definition table, ShardKey key, int shard, String condition)
      throws SQLException {
    String owned = key.ownedBy(shard, Names.quote(table.name()), execution.shard(shard).database());
    // The snapshot has the rows that were written, but may show a parent that has gone.
    return read(execution, table, shard, condition + " AND NOT " + owned, key instanceof ParentKey);
  }

  static String name(Execution execution, Definition table, int shard) {
    return Names.qualified(execution.shard(shard).database(), table.name());
  }

  /** The start of an INSERT of such rows. */
  String insertInto(String table) {
    return "INSERT INTO "
        + table
        + " ("
        + columns.stream().map(c -> Names.quote(c.name())).collect(Collectors.joining(", "))
        + ")";
  }

  String literal(byte[][] row, int column) throws SQLException {
    return RowLoader.literal(columns.get(column), fields[column], row[column]);
  }

  /** For each of these columns, SQL that it equals the row's value. */
  List<String> equations(byte[][] row, List<String> names) throws SQLException {
    List<String> equations = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      if (names.contains(columns.get(i).name())) {
        equations.add(Names.quote(columns.get(i).name()) + " = " + literal(row, i));
      }
    }
    return equations;
  }

  /** The condition that finds a row by its primary key. */
  String identity(Definition table, byte[][] row) throws SQLException {
    return String.join(" AND ", equations(row, table.primaryKey()));
  }

  /** The same for several rows. */
  String identities(Definition table, List<byte[][]> some) throws SQLException {
    StringJoiner any = new StringJoiner(" OR ", "(", ")").setEmptyValue("FALSE");
    for (byte[][] row : some) {
      any.add(identity(table, row));
    }
    return any.toString();
  }
}
