package dev.averti.plan;

import dev.averti.map.MappedTable;
import dev.averti.schema.Definition;
import dev.averti.sql.Dialect;
import dev.averti.sql.Keywords;
import dev.averti.sql.Sql;
import dev.averti.sql.TableName;
import dev.averti.sql.Token;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What text that is not parsed may touch, through any views, routines and triggers. It errs towards
 * too much.
 */
final class Footprint {
  private static final Set<String> WRITES =
      Keywords.words("ALTER DELETE DROP INSERT LOAD RENAME REPLACE TRUNCATE UPDATE");

  final Set<MappedTable.Sharded> sharded = new LinkedHashSet<>();
  final Set<MappedTable.Reference> references = new LinkedHashSet<>();

  /** The user variables that stored programs name. */
  final Set<String> variables = new LinkedHashSet<>();

  /** Whether it calls a stored routine. */
  boolean callsRoutine;

  /** Whether a stored program leaves something on its connection. */
  boolean leavesState;

  boolean writes;
  boolean isVolatile;

  /** A view or routine whose text cannot be seen, or is made as it runs. */
  @Nullable String unknown;

  private final Schema schema;
  private final Set<String> seen = new HashSet<>();

  Footprint(Schema schema) {
    this.schema = schema;
  }

  /** What keeps it from running on home alone, in words, or null. */
  @Nullable String obstacle() {
    if (!sharded.isEmpty()) {
      return "the sharded table " + sharded.iterator().next().name();
    }
    if (writes && !references.isEmpty()) {
      return "the reference table " + references.iterator().next().name() + ", and writes";
    }
    return unknown == null || !schema.isSpread()
        ? null
        : unknown + ", whose SQL Averti cannot see (it is dynamic, or a grant is missing)";
  }

  /** Adds a statement or a body, whose unqualified names are in the given database. */
  Footprint addText(Sql sql, @Nullable String database) throws SQLException {
    boolean textWrites = false;
    for (int i = 0; i < sql.size(); i++) {
      Token token = sql.at(i);
      boolean call = sql.at(i + 1).is("(");
      textWrites |= WRITES.contains(token.word()) && !call && !sql.at(i - 1).is("FOR");
      isVolatile |= call && Keywords.VOLATILE.contains(token.word());
      boolean qualified = sql.at(i - 1).is(".");
      boolean procedure = sql.at(qualified ? i - 3 : i - 1).is("CALL") && !sql.at(i + 1).is(".");
      if (token.isName() && (procedure || (call && !Keywords.isReserved(token)))) {
        if (procedure || qualified || !Keywords.isKnownFunction(token.word())) {
          addRoutine(qualified ? sql.at(i - 2).name() : database, token.name());
        }
      }
    }
    writes |= textWrites;
    for (TableName table : TableName.scan(sql)) {
      addTable(table.database() == null ? database : table.database(), table.name(), textWrites);
    }
    return this;
  }

  /** Adds a table or view, with its triggers if it is written. */
  void addTable(@Nullable String database, String name, boolean written) throws SQLException {
    MappedTable mapped = schema.mapped(database, name);
    if (mapped instanceof MappedTable.Sharded table) {
      sharded.add(table);
    } else if (mapped instanceof MappedTable.Reference table) {
      references.add(table);
    }
    if (!seen.add(List.of("table", String.valueOf(database), name, written).toString())) {
      return;
    }
    Definition definition = schema.definition(database, name);
    if (definition != null && definition.view() != null) {
      addBody("the view " + name, definition.view(), database);
    }
    if (definition != null && written) {
      addTriggers(definition, database);
    }
  }

  Footprint addTriggers(Definition table, @Nullable String database) throws SQLException {
    for (String trigger : table.triggers()) {
      addBody("a trigger on " + table.name(), trigger, database);
    }
    return this;
  }

  void addRoutine(@Nullable String database, String name) throws SQLException {
    String body = schema.routine(database, name);
    callsRoutine |= body != null;
    if (body != null
        && seen.add(List.of("routine", String.valueOf(database), Names.fold(name)).toString())) {
      addBody("the routine " + name, body, database);
    }
  }

  private void addBody(String what, String body, @Nullable String database) throws SQLException {
    Sql sql = stored(body, schema.dialect());
    if (body.isEmpty() || sql.find("PREPARE") >= 0 || sql.find("EXECUTE") >= 0) {
      unknown = what;
    }
    List<String> named = Effects.userVariables(sql);
    variables.addAll(named);
    leavesState |= !named.isEmpty() || sql.find("GET_LOCK") >= 0 || sql.find("TEMPORARY") >= 0;
    addText(sql, database);
  }

  /** Reads a view's or routine's text as the server prints it. */
  static Sql stored(String text, Dialect session) {
    return Sql.fixed(text, Dialect.of(session.mariaDb(), session.version(), ""));
  }
}
