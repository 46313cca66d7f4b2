package dev.averti.catalog;

import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.pool.Identity;
import dev.averti.pool.Server;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.KeyColumn;
import dev.averti.sql.Dialect;
import dev.averti.sql.Sql;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Judges DDL by what a server makes of it, so that no DDL grammar is needed.
 *
 * <p>After a partial failure the shards have the table in different states, and the statement is
 * tried on each. A state that it fails on is one that the real statement will leave as it is, so no
 * shard can end up with a definition that was not judged.
 */
final class Rehearsal {
  private record Outcome(
      @Nullable Definition before, @Nullable Definition after, @Nullable SQLException failure) {}

  private final ShardCatalog catalog;
  private final Shards shards;
  private final Shard home;
  private final String table;
  private final @Nullable MappedTable mapped;

  Rehearsal(ShardCatalog catalog, Shards shards, String table) throws SQLException {
    this.catalog = catalog;
    this.shards = shards;
    this.home = catalog.map().home();
    this.table = table;
    this.mapped = catalog.mapped(table);
  }

  void run(UnaryOperator<String> ddl, String sqlMode) throws SQLException {
    Server server = shards.server(home);
    String statement = ddl.apply(Scratch.qualifiedName(home, table));
    checkWords(Sql.fixed(statement, Dialect.of(server.mariaDb(), server.version(), sqlMode)));
    Set<Scratch.Original> originals = new LinkedHashSet<>();
    for (Shard shard : shards.holding(mapped)) {
      originals.add(
          shards.on(shard, connection -> Scratch.Original.read(connection, shard, table)));
    }
    List<Outcome> outcomes = new ArrayList<>();
    for (Scratch.Original original : originals) {
      outcomes.add(attempt(original, statement, sqlMode));
    }
    SQLException failure = outcomes.get(0).failure;
    if (failure != null && outcomes.stream().allMatch(outcome -> outcome.failure != null)) {
      throw failure;
    }
    checkCollationsAgree(outcomes);
    for (Outcome outcome : outcomes) {
      if (outcome.failure == null && outcome.after != null) {
        judge(outcome.before, outcome.after);
      }
    }
  }

  private Outcome attempt(Scratch.Original original, String ddl, String sqlMode)
      throws SQLException {
    boolean mariaDb = shards.server(home).mariaDb();
    return shards.on(
        home,
        connection -> {
          try (Scratch scratch = new Scratch(connection, home, table)) {
            scratch.reset(original);
            Definition before = scratch.definition(mariaDb);
            SQLException failure = scratch.attempt(ddl, sqlMode);
            Definition after = scratch.definition(mariaDb);
            if (after != null && scratch.hasRows()) {
              throw movesRows();
            }
            return new Outcome(before, after, failure);
          } catch (SQLException e) {
            throw Rows.isDenied(e) ? missingGrant(e) : e;
          }
        });
  }

  /** A column takes its database's default collation, which may differ from shard to shard. */
  private void checkCollationsAgree(List<Outcome> outcomes) throws SQLException {
    Map<String, String> collations = new HashMap<>();
    for (Outcome outcome : outcomes) {
      for (Column column : outcome.after == null ? List.<Column>of() : outcome.after.columns()) {
        String own = column.collation();
        String other = own == null ? null : collations.put(column.name(), own);
        if (other != null && !other.equals(own)) {
          throw Errors.refused(
              ("Column %s.%s would have the collation %s on one shard and %s on another. Name its"
                      + " collation, or give the shards' databases the same default.")
                  .formatted(table, column.name(), other, own));
        }
      }
    }
  }

  /** Refuses what must not even be tried, and what leaves no trace in a definition. */
  private void checkWords(Sql sql) throws SQLException {
    if (sql.find("TEMPORARY", "TABLE") >= 0) {
      throw Errors.refused(
          "Temporary table '" + table + "' cannot be named as, or made from, a mapped table.");
    }
    int tables = 0;
    for (int i = 0; i < sql.size(); i++) {
      if (sql.has(i - 1, ".")) {
        continue;
      }
      // A second TABLE is the real one of EXCHANGE PARTITION, CONVERT or AS TABLE.
      if (sql.has(i, "SELECT") || (sql.has(i, "TABLE") && ++tables > 1)) {
        throw movesRows();
      }
      if (sql.has(i, "RENAME")
          && !Set.of("COLUMN", "INDEX", "KEY").contains(sql.at(i + 1).word())) {
        throw Errors.refused(
            ("Renaming table '%s' here could change where rows belong, since the map finds tables"
                    + " by name. Create a table of the new name and copy the rows.")
                .formatted(table));
      }
      if (mapped instanceof MappedTable.Sharded sharded && removes(sql, i, sharded.key())) {
        throw Errors.refused(
            ("Dropping or renaming the shard key %s.%s would change where rows belong. Copy the"
                    + " rows into a new table instead.")
                .formatted(table, sharded.key()));
      }
    }
  }

  /** Another column could take the key's name in the same statement, with other values. */
  private static boolean removes(Sql sql, int verb, String column) {
    boolean renames = sql.has(verb, "CHANGE") || sql.has(verb, "RENAME", "COLUMN");
    if (!renames && !sql.has(verb, "DROP")) {
      return false;
    }
    int name = verb + (sql.has(verb + 1, "COLUMN") ? 2 : 1);
    name += sql.has(name, "IF", "EXISTS") ? 2 : 0;
    int newName = name + (sql.has(name + 1, "TO") ? 2 : 1);
    return names(sql, name, column) && !(renames && names(sql, newName, column));
  }

  private static boolean names(Sql sql, int index, String column) {
    return sql.at(index).isName() && sql.at(index).name().equalsIgnoreCase(column);
  }

  private void judge(@Nullable Definition before, Definition after) throws SQLException {
    if (mapped instanceof MappedTable.Sharded sharded) {
      if (before != null) {
        checkRowsStay(sharded, before, after);
      }
      catalog.key(sharded, after);
    } else if (mapped != null && before != null) {
      checkCopiesStayEqual(before, after);
    }
    catalog.checkConstraints(after);
  }

  private void checkRowsStay(MappedTable.Sharded sharded, Definition before, Definition after)
      throws SQLException {
    KeyColumn next = KeyColumn.of(sharded, after);
    KeyColumn old = KeyColumn.ifUsable(sharded, before);
    String key = Names.quote(next.column().name());
    if (old == null) {
      refuseIfAny("TRUE", "its rows were not placed by that key. Copy them into a new table.");
      return;
    }
    old.checkMayBecome(next);
    if (old.column().nullable() && (!next.column().nullable() || next.column().autoIncrement())) {
      refuseIfAny(
          key + " <=> NULL", "rows whose shard key is NULL would get one. Delete them first.");
    }
    Column id = after.autoIncrement();
    if (id != null && before.autoIncrement() == null) {
      refuseIfAny(
          id.equals(next.column()) ? key + " = 0" : "TRUE",
          "each shard would number its rows on its own. Add AUTO_INCREMENT before the rows.");
    }
  }

  private void checkCopiesStayEqual(Definition before, Definition after) throws SQLException {
    boolean grows = after.columns().size() > before.columns().size();
    for (Column column : after.columns()) {
      if (grows && before.column(column.name()) == null && column.computedDefault()) {
        refuseIfAny(
            "TRUE",
            "each copy would compute its own values for '"
                + column.name()
                + "'. Add the column first, and then give it its default.");
      }
    }
  }

  private void refuseIfAny(String condition, String reason) throws SQLException {
    if (!shards.withRows(shards.holding(mapped), table, condition).isEmpty()) {
      throw Errors.refused("Table '" + table + "' cannot be changed in this way: " + reason);
    }
  }

  private SQLException movesRows() {
    return Errors.refused(
        ("This statement on table '%s' would also make, copy or swap rows, which would not reach"
                + " their shards. Create the plain table, and then insert the rows.")
            .formatted(table));
  }

  private SQLException missingGrant(SQLException e) {
    return Errors.refused(
        ("Averti first tries DDL on an empty copy of the table, and shard %s says: %s. It needs:"
                + " GRANT SELECT, CREATE, ALTER, DROP, INDEX, REFERENCES ON %s.*")
            .formatted(home.name(), e.getMessage(), Names.quote(Identity.database(home))));
  }
}
