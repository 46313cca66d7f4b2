package dev.averti.plan;

import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.Action.Direct;
import dev.averti.schema.Definition;
import dev.averti.sql.Expansion;
import dev.averti.sql.Expr;
import dev.averti.sql.From;
import dev.averti.sql.Hints;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query;
import dev.averti.sql.Statement;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Plans a parsed statement: finds what it reaches, and hands it to the planner for its kind. */
final class StatementPlanner {
  private final Schema schema;
  private final Hints hints;
  private final Footprint programs;

  /** The stored programs that the statement runs are added to the footprint. */
  StatementPlanner(Schema schema, Hints hints, Footprint programs) {
    this.schema = schema;
    this.hints = hints;
    this.programs = programs;
  }

  Action plan(Statement written) throws SQLException {
    Views views = new Views(schema);
    Statement expanded = schema.isSpread() ? views.expand(written) : written;
    schema.hold(expanded, 0);
    for (Expr.Call call : expanded.calls()) {
      if (Planner.mayBeStored(call)) {
        programs.addRoutine(call.database(), call.name());
      }
    }
    String obstacle = programs.obstacle();
    programs.refuseWhatNoHintCures();
    if (obstacle != null && hints.key() == null) {
      throw KeyHint.needed(obstacle + " through a stored function");
    }
    Object key = hints.key();
    Shard hinted = obstacle == null || key == null ? null : KeyHint.shard(key, programs, schema);
    boolean reads = written.body() instanceof Statement.Read;
    Access access =
        programs.writes || (reads && written.locks())
            ? Access.LOCK
            : reads ? Access.READ : Access.WRITE;
    boolean mapped = false;
    for (From.Table table : expanded.tables()) {
      mapped |= table.cte() == null && schema.mapped(table.database(), table.name()) != null;
      Definition definition =
          reads || table.cte() != null ? null : schema.definition(table.database(), table.name());
      if (definition != null) {
        programs.addTriggers(definition, table.database());
      }
    }
    Whole whole =
        Whole.of(
            schema.isSpread() ? expanded : views.labelled(written, Map.of()),
            views.areIn(written),
            schema);
    if (hinted != null && !mapped) {
      programs.addText(expanded.sql(), null);
      KeyHint.checkReaches(hinted, programs, schema);
      boolean inserts = written.body() instanceof Statement.Insert;
      return new Direct(hinted, whole, access, inserts ? InsertIds.UNKNOWN : InsertIds.NONE);
    }
    if (!schema.isSpread() || (reads && !mapped)) {
      InsertIds ids =
          written.body() instanceof Statement.Insert insert
              ? InsertIds.of(
                  insert, schema.definition(insert.table().database(), insert.table().name()))
              : InsertIds.NONE;
      return new Direct(isTiedToHome(expanded) ? schema.map().home() : null, whole, access, ids);
    }
    Statement statement = Expansion.ofCtes(expanded);
    if (!storedTables(statement).containsAll(storedTables(expanded))) {
      // MariaDB opens the tables of a CTE that nothing uses, and the shard may not have them.
      whole = Whole.of(statement, true, schema);
    }
    if (statement.body() instanceof Statement.Insert insert) {
      return new InsertPlanner(statement, insert, whole, hints, schema).plan();
    }
    if (statement.body() instanceof Statement.Change change) {
      return new ChangePlanner(statement, change, whole, hints, schema).plan();
    }
    Query query = ((Statement.Read) statement.body()).query();
    Analysis analysis = new Analysis(statement, query, hints, schema);
    if (programs.writes && analysis.bound.tables.stream().allMatch(table -> table.key == null)) {
      // Every writer of a reference table locks home's copy first.
      return new Direct(schema.map().home(), whole, access, InsertIds.NONE);
    }
    return new Read(
        analysis,
        whole,
        volatileCalls(statement) > volatileCalls(expanded),
        programs,
        CopyLocks.of(analysis, schema));
  }

  /** Whether a statement on no mapped table needs home, rather than whichever shard is at hand. */
  private boolean isTiedToHome(Statement statement) {
    return programs.callsRoutine
        || statement.tables().stream().anyMatch(table -> table.cte() == null)
        || statement.calls().stream().anyMatch(call -> Keywords.LOCKS.contains(call.name()))
        || statement.sql().find("OUTFILE") >= 0;
  }

  private static Set<String> storedTables(Statement statement) {
    return statement.tables().stream()
        .filter(table -> table.cte() == null)
        .map(table -> table.database() + "." + table.name())
        .collect(Collectors.toSet());
  }

  private static long volatileCalls(Statement statement) {
    return statement.calls().stream()
        .filter(call -> Keywords.VOLATILE.contains(call.name()))
        .count();
  }
}
