package dev.averti.plan;

import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.Action.Direct;
import dev.averti.schema.Catalog;
import dev.averti.schema.Definition;
import dev.averti.sql.Dialect;
import dev.averti.sql.Expansion;
import dev.averti.sql.Expr;
import dev.averti.sql.From;
import dev.averti.sql.Hints;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query;
import dev.averti.sql.Sql;
import dev.averti.sql.Statement;
import dev.averti.sql.Token;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides what kind of statement this is, and plans it or hands it to the planner for its kind. */
public final class Planner {
  private static final Set<String> PARSED =
      Keywords.words("( DELETE INSERT REPLACE SELECT UPDATE VALUES WITH");
  private static final Set<String> WRITING = Keywords.words("DELETE INSERT REPLACE UPDATE");
  private static final Set<String> DESCRIBING = Keywords.words("DESC DESCRIBE EXPLAIN HELP SHOW");
  private static final Set<String> COMMITTING =
      Keywords.words(
          """
          ALTER ANALYZE CHECK CREATE DROP FLUSH GRANT INSTALL LOCK OPTIMIZE RENAME REPAIR REVOKE
          TRUNCATE UNINSTALL
          """);

  private final Sql sql;
  private final Schema schema;
  private final Hints hints;
  private final Footprint programs;

  private Planner(Sql sql, Schema schema) throws SQLException {
    this.sql = sql;
    this.schema = schema;
    this.hints = Hints.of(sql);
    this.programs = new Footprint(schema);
  }

  /**
   * Plans a statement.
   *
   * @param database the session's current one
   * @param scripts whether one string may hold several statements
   */
  public static Plan plan(Sql sql, Catalog catalog, String database, boolean scripts)
      throws SQLException {
    Planner planner = new Planner(sql, new Schema(catalog, sql.dialect(), database));
    if (sql.find("RELEASE_ALL_LOCKS", "(") >= 0) {
      throw Errors.refused(
          "RELEASE_ALL_LOCKS() would release the locks by which Averti marks its connections. Call"
              + " RELEASE_LOCK() for each of yours.");
    }
    if (sql.has(0, "GET") && sql.find("DIAGNOSTICS") >= 0) {
      throw Errors.refused(
          "GET DIAGNOSTICS works only inside a stored program. Use SHOW WARNINGS or ROW_COUNT().");
    }
    if (sql.has(0, "EXPLAIN", "SHARDS") && sql.size() > 2) {
      return planner.plan(new Action.Explain(2), Effects.NONE);
    }
    if (scripts && sql.statements().size() > 1) {
      return planner.script();
    }
    Action action = planner.action();
    return planner.plan(
        action, action instanceof Control ? Effects.NONE : Effects.of(sql, planner.programs));
  }

  /** Whether the plan of this statement holds for others that differ only in their literals. */
  public static boolean dependsOnShapeAlone(Sql sql) {
    return PARSED.contains(sql.at(0).word());
  }

  private Plan plan(Action action, Effects effects) {
    return new Plan(action, effects, hints, sql.parameterCount(), schema);
  }

  /** On one shard, ordinary statements need not be taken apart. */
  private Plan script() throws SQLException {
    boolean plain = !schema.isSpread();
    for (String text : sql.statements()) {
      Sql one = Sql.of(text, sql.dialect());
      plain = plain && WRITING.contains(one.at(0).word()) && new Planner(one, schema).isPlain();
    }
    return plain
        ? plan(
            new Direct(home(), Whole.AS_IT_IS, Access.LOCK, InsertIds.NONE),
            Effects.ofPlainScript())
        : plan(new Action.Script(), Effects.NONE);
  }

  private boolean isPlain() throws SQLException {
    Effects effects = Effects.of(sql, programs.addText(sql, null));
    return !effects.pins() && effects.variables().isEmpty() && hints.on() == null;
  }

  private Shard home() {
    return schema.map().home();
  }

  private Action action() throws SQLException {
    Control control = Control.of(sql);
    if (control != null) {
      return control;
    }
    if (hints.on() != null) {
      Shard shard = schema.map().shard(hints.on());
      if (shard == null) {
        List<String> names = schema.map().shards().stream().map(Shard::name).toList();
        throw Errors.refused(
            "The map has no shard '" + hints.on() + "'." + Names.suggestion(hints.on(), names));
      }
      return new Direct(shard, Whole.AS_IT_IS, access(), insertIds());
    }
    if (!PARSED.contains(sql.at(0).word()) && !sql.at(0).is("SET") && !sql.at(0).is("DO")) {
      return unparsed(null);
    }
    Statement statement;
    try {
      statement = Statement.parse(sql);
    } catch (SQLException e) {
      return unparsed(PARSED.contains(sql.at(0).word()) ? e.getMessage() : null);
    }
    return parsed(statement);
  }

  /** What the first words alone say of a statement. */
  private Access access() {
    String first = sql.at(0).word();
    if (COMMITTING.contains(first) && sql.find("TEMPORARY") < 0) {
      return Access.COMMIT;
    }
    boolean reads =
        DESCRIBING.contains(first)
            || first.matches("SET|DO|UNLOCK")
            || (PARSED.contains(first)
                && sql.find("SHARE") < 0
                && sql.tokens().stream().noneMatch(token -> WRITING.contains(token.word())));
    return reads && !programs.writes ? Access.READ : Access.LOCK;
  }

  private InsertIds insertIds() {
    return sql.at(0).word().matches("INSERT|REPLACE|LOAD") ? InsertIds.UNKNOWN : InsertIds.NONE;
  }

  /** A statement that is not parsed goes to home, unless it may touch rows that are elsewhere. */
  private Action unparsed(@Nullable String whyNot) throws SQLException {
    String first = sql.at(0).word();
    Action ddl =
        schema.isSpread() && SchemaPlanner.VERBS.contains(first)
            ? SchemaPlanner.plan(sql, schema)
            : null;
    if (ddl != null) {
      return ddl;
    }
    boolean runs = !DESCRIBING.contains(first) && !first.matches("GRANT|REVOKE|FLUSH");
    if (runs && (schema.isSpread() || !COMMITTING.contains(first))) {
      programs.addText(sql, null);
    }
    if (schema.isSpread()) {
      refuseWhatOneShardCannotDo(first);
    }
    Whole whole = Whole.of(sql, schema);
    if (hints.key() != null
        && schema.isSpread()
        && !(programs.writes && !programs.references.isEmpty())) {
      return new Direct(hintedShard(hints.key()), whole, access(), insertIds());
    }
    String obstacle = programs.obstacle();
    if (obstacle == null) {
      boolean anywhere =
          first.equals("SET")
              && programs.references.isEmpty()
              && sql.find("SELECT") < 0
              && !programs.callsRoutine;
      return new Direct(anywhere ? null : home(), whole, access(), insertIds());
    }
    if (whyNot != null) {
      return new Action.Unreadable(whyNot);
    }
    throw needsHint(obstacle);
  }

  private void refuseWhatOneShardCannotDo(String first) throws SQLException {
    if (first.equals("XA")) {
      throw Errors.refused("XA statements need a map of one shard. Use sagaHook=atomic instead.");
    }
    if (first.equals("SET") && Effects.setsGlobal(sql)) {
      throw Errors.refused(
          "A global variable belongs to one server. Set it on each, with /* shard: on=... */.");
    }
    if (first.equals("PREPARE") || sql.has(0, "EXECUTE", "IMMEDIATE")) {
      int at = first.equals("PREPARE") ? 3 : 2;
      if (sql.at(at).kind() == Token.Kind.STRING && sql.size() == at + 1) {
        programs.addText(Sql.fixed(sql.at(at).name(), sql.dialect()), null);
      } else {
        programs.unknown = "a prepared statement";
      }
    }
  }

  private static SQLException needsHint(String obstacle) {
    return Errors.refused(
        "This statement reaches "
            + obstacle
            + ", and Averti cannot tell which shards it needs. If it touches one key's rows, say so"
            + " with /* shard: key=... */; or send it as it is with /* shard: on=... */.");
  }

  /** The key's scheme is that of the tables that the statement reaches, or else the only one. */
  private Shard hintedShard(Object key) throws SQLException {
    List<MappedTable.Sharded> tables = new ArrayList<>(programs.sharded);
    for (MappedTable table : tables.isEmpty() ? schema.map().tables() : List.<MappedTable>of()) {
      tables.addAll(table instanceof MappedTable.Sharded sharded ? List.of(sharded) : List.of());
    }
    if (tables.stream().map(MappedTable.Sharded::scheme).distinct().count() == 1) {
      for (MappedTable.Sharded table : tables) {
        Definition definition = schema.definition(schema.map().database(), table.name());
        if (definition != null) {
          return schema.map().shards().get(Route.hinted(schema.key(table, definition), key));
        }
      }
    }
    throw Errors.refused(
        "The hint key= needs a statement that reaches the sharded tables of one scheme. Name the"
            + " shard with /* shard: on=... */ instead.");
  }

  static boolean mayBeStored(Expr.Call call) {
    return call.database() != null || !Keywords.isKnownFunction(call.name());
  }

  private Action parsed(Statement written) throws SQLException {
    Statement expanded = schema.isSpread() ? expandViews(written, 0) : written;
    for (Expr.Call call : expanded.calls()) {
      if (mayBeStored(call)) {
        programs.addRoutine(call.database(), call.name());
      }
    }
    String obstacle = programs.obstacle();
    if (obstacle != null && hints.key() == null) {
      throw needsHint(obstacle + " through a stored function");
    }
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
            schema.isSpread() ? expanded : labelled(written, Map.of()), hasView(written), schema);
    if (hints.key() != null && obstacle != null && !mapped) {
      return new Direct(hintedShard(hints.key()), whole, access, insertIds());
    }
    if (!schema.isSpread() || (reads && !mapped)) {
      InsertIds ids =
          written.body() instanceof Statement.Insert insert
              ? InsertIds.of(
                  insert, schema.definition(insert.table().database(), insert.table().name()))
              : InsertIds.NONE;
      return new Direct(isTiedToHome(expanded) ? home() : null, whole, access, ids);
    }
    Statement statement = Expansion.ofCtes(expanded);
    if (statement.body() instanceof Statement.Insert insert) {
      return new InsertPlanner(statement, insert, whole, hints, schema).plan();
    }
    if (statement.body() instanceof Statement.Change change) {
      return new ChangePlanner(statement, change, whole, hints, schema).plan();
    }
    Query query = ((Statement.Read) statement.body()).query();
    Analysis analysis = new Analysis(statement, query, hints, schema);
    refuseRelevance(analysis);
    if (access == Access.LOCK
        && analysis.bound.tables.stream().allMatch(table -> table.key == null)) {
      // Every writer of a reference table locks home's copy first.
      return new Direct(home(), whole, access, InsertIds.NONE);
    }
    return new Read(analysis, whole, volatileCalls(statement) > volatileCalls(expanded));
  }

  /** Whether a statement on no mapped table needs home, rather than whichever shard is at hand. */
  private boolean isTiedToHome(Statement statement) {
    return programs.callsRoutine
        || statement.tables().stream().anyMatch(table -> table.cte() == null)
        || statement.calls().stream().anyMatch(call -> Keywords.LOCKS.contains(call.name()))
        || sql.find("OUTFILE") >= 0;
  }

  private static long volatileCalls(Statement statement) {
    return statement.calls().stream()
        .filter(call -> Keywords.VOLATILE.contains(call.name()))
        .count();
  }

  /**
   * A full-text search may filter. Its score comes from statistics that each shard has its own of.
   */
  private static void refuseRelevance(Analysis analysis) throws SQLException {
    for (Expr.Call call : analysis.statement.calls()) {
      Relation.Ref column =
          call.name().equals("MATCH") ? analysis.bound.ref(call.arguments().get(0)) : null;
      if (column != null
          && column.relation() instanceof Relation.Table table
          && table.key != null
          && table.filters.stream().noneMatch(filter -> tests(filter.condition(), call))) {
        throw Errors.refused(
            "The relevance that MATCH gives depends on all the rows of "
                + table.node.name()
                + ", which no shard has. Use MATCH ... AGAINST only as a condition.");
      }
    }
  }

  private static boolean tests(Expr condition, Expr.Call call) {
    return condition.span().equals(call.span())
        || ((condition.is(Expr.Operator.AND) || condition.is(Expr.Operator.OR))
            && condition.children().stream().anyMatch(child -> tests(child, call)));
  }

  private boolean hasView(Statement statement) throws SQLException {
    for (From.Table table : schema.isSpread() ? statement.tables() : List.<From.Table>of()) {
      if (hiddenQuery(table) != null) {
        return true;
      }
    }
    return false;
  }

  /** The view that this names, if it reads sharded tables; home can answer for any other. */
  private @Nullable Definition hiddenQuery(From.Table table) throws SQLException {
    if (table.cte() != null || schema.mapped(table.database(), table.name()) != null) {
      return null;
    }
    Definition view = schema.definition(table.database(), table.name());
    if (view == null || view.view() == null) {
      return null;
    }
    Footprint footprint = new Footprint(schema);
    footprint.addTable(table.database(), table.name(), false);
    return footprint.obstacle() == null ? null : view;
  }

  private Statement expandViews(Statement statement, int depth) throws SQLException {
    Map<Integer, Expansion.View> views = new HashMap<>();
    for (From.Table table : statement.tables()) {
      Definition view = hiddenQuery(table);
      String text = view == null ? null : view.view();
      if (view == null
          || text == null
          || (statement.body() instanceof Statement.Insert insert
              && insert.table().equals(table))) {
        continue;
      }
      Dialect dialect = sql.dialect();
      if (text.isEmpty() || depth > 61 || (!dialect.backslashEscapes() && text.contains("\\"))) {
        throw Errors.refused(
            "Averti cannot read the query of the view "
                + view.name()
                + ", so it cannot tell which shards it needs. Grant SHOW VIEW on it.");
      }
      Statement query = expandViews(Statement.parse(Footprint.stored(text, dialect)), depth + 1);
      List<String> columns = view.columns().stream().map(column -> column.name()).toList();
      views.put(table.span().from(), new Expansion.View(query, columns));
    }
    return labelled(statement, views);
  }

  private Statement labelled(Statement statement, Map<Integer, Expansion.View> views)
      throws SQLException {
    List<String> own = new ArrayList<>();
    for (Statement.Qualifier qualifier : statement.qualifiers()) {
      String name = statement.sql().at(qualifier.token()).name();
      own.addAll(schema.isLogical(name) ? List.of(name) : List.of());
    }
    return Expansion.ofViews(statement, views, own::contains);
  }
}
