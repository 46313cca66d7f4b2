package dev.averti.plan;

import dev.averti.plan.Relation.Ref;
import dev.averti.plan.Template.Hole;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.ShardKey;
import dev.averti.sql.Expr;
import dev.averti.sql.Hints;
import dev.averti.sql.Query;
import dev.averti.sql.Statement;
import dev.averti.sql.Statement.Assignment;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Plans an UPDATE or DELETE. */
final class ChangePlanner {
  private final Statement statement;
  private final Statement.Change change;
  private final Whole whole;
  private final Hints hints;
  private final Schema schema;

  private final Analysis analysis;
  private final Block block;
  private final ChangedRows rows;
  private final Set<Relation.Table> targets = new LinkedHashSet<>();
  private final Map<Column, Expr> newKeys = new HashMap<>();
  private @Nullable Expr newId;

  ChangePlanner(
      Statement statement, Statement.Change change, Whole whole, Hints hints, Schema schema)
      throws SQLException {
    this.statement = statement;
    this.change = change;
    this.hints = hints;
    this.schema = schema;
    List<Expr> assigned = new ArrayList<>();
    change.assignments().forEach(a -> assigned.addAll(List.of(a.column(), a.value())));
    Query.Select query =
        Query.Select.of(assigned, statement.span(), change.from(), change.where(), change.tail());
    this.analysis = new Analysis(statement, query, hints, schema);
    this.whole = analysis.onOwnRows(whole);
    this.block = analysis.bound.block(query);
    this.rows = new ChangedRows(analysis, change, block, targets);
  }

  Action plan() throws SQLException {
    boolean found = findTargets();
    for (Relation.Table target : targets) {
      WriteRules.check(target, hints, schema);
    }
    boolean home = targets.stream().allMatch(Relation.Table::isHome);
    List<Relation.Table> tables = analysis.bound.tables;
    if (tables.stream().allMatch(t -> t.isHome() || (found && home && t.reference))) {
      boolean temporary = found && targets.stream().allMatch(target -> target.definition == null);
      return new Action.Direct(
          schema.map().home(),
          whole,
          temporary ? Action.Access.UNCOUNTED : Action.Access.WRITE,
          InsertIds.NONE);
    }
    refuseSubqueriesOfNewValues();
    if (!found || targets.stream().anyMatch(target -> target.definition == null)) {
      return new Action.Unreadable(
          "Averti cannot tell which stored table this statement changes. Name a table, not a view"
              + " or subquery, and put it before each column that is set.");
    }
    Action listing = listingTemporaryRows();
    if (listing != null) {
      return listing;
    }
    Relation.Table first = targets.iterator().next();
    if (targets.stream()
        .anyMatch(t -> t.reference != first.reference || t.isHome() != first.isHome())) {
      throw Errors.refused(
          "One statement cannot change tables of different kinds (sharded, reference and home)."
              + " Change each with its own.");
    }
    if (first.key == null) {
      if (first.reference) {
        checkAssignments();
      }
      return change(first, null, table -> table.reference || (home && table.isHome()));
    }
    if (analysis.needsHome(statement.span())) {
      throw Errors.refused(
          "A write to the sharded table "
              + first.node.name()
              + " calls a function that only the home shard can answer. Call it first and bind its"
              + " value, or name the shard with /* shard: key=... */.");
    }
    checkAssignments();
    return onShards(first);
  }

  /**
   * Only the session's connection to home has its temporary tables. Where one gives the ids of the
   * rows to change, as in Hibernate's bulk writes, they are read first and written in as a list.
   */
  private @Nullable Action listingTemporaryRows() {
    for (Expr condition : Expr.conjuncts(change.where())) {
      List<Expr> sides = condition.children();
      if (condition.is(Expr.Operator.IN)
          && sides.size() == 2
          && sides.get(1) instanceof Expr.Subquery subquery
          && analysis.bound.tablesIn(subquery.span()).stream().anyMatch(t -> t.definition == null)
          && (sides.get(0).is(Expr.Operator.ROW) ? sides.get(0).children() : sides.subList(0, 1))
              .stream()
                  .map(analysis.bound::column)
                  .allMatch(c -> c != null && (c.isInteger() || c.type().endsWith("binary")))) {
        Splice plain = new Splice(statement.sql());
        Splice listed = plain.fork();
        Hole list = new Hole();
        listed.replace(subquery.query().span(), writer -> writer.hole(list));
        return new Action.Evaluate(
            plain.write().copy(subquery.query().span()).done(),
            listed.write().copy(statement.span()).done(),
            List.of(list),
            true,
            List.of(),
            sourceLocks());
      }
    }
    return null;
  }

  /** An assignment sees those before it, but the rows that it needs are found by the old values. */
  private void refuseSubqueriesOfNewValues() throws SQLException {
    List<Ref> assigned = new ArrayList<>();
    for (Assignment assignment : change.assignments()) {
      for (Expr.Subquery subquery : assignment.value().find(Expr.Subquery.class)) {
        boolean isSpread =
            !analysis.bound.tablesIn(subquery.span()).stream().allMatch(t -> t.reference);
        for (Expr.Column column :
            isSpread ? analysis.bound.columnsIn(subquery.span()) : List.<Expr.Column>of()) {
          if (assigned.contains(analysis.bound.ref(column))) {
            throw Errors.refused(
                "A subquery across shards cannot use "
                    + column.name()
                    + " after the same UPDATE has set it. Use two statements.");
          }
        }
      }
      Ref ref = analysis.bound.ref(assignment.column());
      if (ref != null && !ref.equals(analysis.bound.ref(assignment.value()))) {
        assigned.add(ref);
      }
    }
  }

  private boolean findTargets() throws SQLException {
    List<@Nullable Relation> changed = new ArrayList<>();
    for (Assignment assignment : change.assignments()) {
      Ref ref = analysis.bound.ref(assignment.column());
      changed.add(
          ref != null
              ? ref.relation()
              : block.relations.size() == 1 ? block.relations.get(0) : null);
    }
    for (String alias : change.deleted()) {
      Relation named = null;
      for (Relation relation : block.relations) {
        named = schema.sameName(alias, relation.alias) ? relation : named;
      }
      changed.add(named);
    }
    changed.stream()
        .filter(Relation.Table.class::isInstance)
        .forEach(t -> targets.add((Relation.Table) t));
    return changed.stream().allMatch(Relation.Table.class::isInstance);
  }

  private void checkAssignments() throws SQLException {
    for (Assignment assignment : change.assignments()) {
      Ref ref = analysis.bound.ref(assignment.column());
      Expr value = assignment.value();
      if (ref == null || ref.equals(analysis.bound.ref(value))) {
        continue;
      }
      Column column = ref.column();
      String name = ref.table().node.name() + "." + column.name();
      boolean inKey = ref.keyPart() >= 0;
      boolean again = inKey ? newKeys.put(column, value) != null : newId != null;
      if ((inKey || column.autoIncrement()) && (targets.size() > 1 || change.ignore() || again)) {
        throw Errors.refused(
            "Set "
                + name
                + " once, in an UPDATE of that table alone and without IGNORE, since other shards must be consulted.");
      }

      if (column.autoIncrement()) {
        if (!(value instanceof Expr.Value)
            && !(inKey && ref.table().key().isId())
            && !ref.table().reference) {
          throw Errors.refused(
              name
                  + " must be unique across shards, so it can only be set to a value or a parameter.");
        }
        newId = value;
      }
    }
  }

  /**
   * A shard changes the right rows if every other table follows the one that is changed, or one
   * from which each joined row stems.
   */
  private Action onShards(Relation.Table first) throws SQLException {
    List<List<Relation.Table>> candidates = new ArrayList<>();
    targets.forEach(target -> candidates.add(List.of(target)));
    candidates.addAll(analysis.locality.candidates(change.from()));
    for (List<Relation.Table> drivers : candidates) {
      if (analysis.locality.covers(drivers, statement.span())) {
        return change(first, rows.spread(drivers), table -> true);
      }
    }
    for (Relation.Table target : targets) {
      Set<Relation.Table> local = analysis.links.following(List.of(target), statement.span());
      if (local.containsAll(targets)) {
        return change(first, null, table -> table.reference || local.contains(table));
      }
    }
    return change(first, null, table -> true);
  }

  private Change change(
      Relation.Table first, Change.@Nullable Spread spread, Predicate<Relation.Table> stays)
      throws SQLException {
    Definition table = Objects.requireNonNull(first.definition);
    boolean imports = !analysis.bound.tables.stream().allMatch(stays);
    // In a join, which of several matches sets a row is up to each server. And a table that is
    // only read may not be locked, so another writer's commit could come between two copies.
    boolean repeatable =
        !first.reference
            || (analysis.isRepeatable(statement.span())
                && !change.ignore()
                && statement.sql().find("LIMIT") < 0
                && statement.sql().find("DEFAULT") < 0
                && (block.relations.size() == 1 || change.assignments().isEmpty())
                && (analysis.bound.tables.size() == 1 || targets.size() > 1)
                && WriteRules.isRepeatable(table, schema));
    if (!repeatable && (targets.size() > 1 || setsPrimaryKey(table))) {
      throw Errors.refused(
          "The copies of the reference table "
              + table.name()
              + " could each do something else with this statement. Change one table at a time, and"
              + " set a primary key by itself.");
    }
    if (schema.isRehearsed() && first.key != null) {
      schema.keyQuery = KeyQuery.ofChange(statement, change, targets, newKeys);
    }
    if (imports && schema.dialect().mariaDb() && statement.sql().find("INTERSECT") >= 0) {
      // It loses rows of an INTERSECT over the inline tables that carry them.
      throw Errors.refused(
          "On MariaDB a write cannot have an INTERSECT of other shards' rows. Read them first, and bind them.");
    }
    Gather gather = imports ? GatherPlanner.forWrite(analysis, stays) : null;
    return new Change(
        table,
        first.key,
        analysis.route,
        whole,
        spread,
        gather,
        imports ? sourceLocks() : SourceLocks.NEVER,
        imports ? ImportedEnums.check(analysis, change, stays) : List.of(),
        newKeys.isEmpty() ? null : newKey(first.key()),
        newId,
        assigned(first),
        orphaning(),
        indexing(first),
        repeatable,
        first.reference);
  }

  private SourceLocks sourceLocks() {
    return SourceLocks.of(
        statement, block.relations.size() == 1 && !change.assignments().isEmpty());
  }

  private NewKey newKey(ShardKey key) {
    List<NewKey.Part> parts = new ArrayList<>();
    for (Column column : key.columns()) {
      Expr value = newKeys.containsKey(column) ? newKeys.get(column) : rows.keptValue(column);
      boolean known = value != null && KeyConditions.isKeyValue(value, column);
      parts.add(new NewKey.Part(known ? (Expr.Value) value : null, newKeys.containsKey(column)));
    }
    return new NewKey(key, parts);
  }

  private Set<String> assigned(Relation.Table target) {
    return Orphaning.columns(
        change.assignments().stream()
            .filter(
                a -> targets.size() == 1 || analysis.bound.isColumnOf(a.column(), List.of(target)))
            .toList());
  }

  private Indexing indexing(Relation.Table first) throws SQLException {
    for (Relation.Table other : targets) {
      if (targets.size() > 1
          && Indexing.columns(other.indexes).stream()
              .anyMatch(column -> assigned(other).contains(Names.fold(column.name())))) {
        throw Errors.refused(
            "A column of a global index of "
                + other.node.name()
                + " can be set only in an UPDATE of that table alone.");
      }
    }
    if (first.indexes.isEmpty() || (targets.size() > 1 && !change.assignments().isEmpty())) {
      return Indexing.NONE;
    }
    return Indexing.ofChange(
        change,
        first,
        analysis.localSplice().write(),
        rows.areForeseeable() && !analysis.assigns() ? rows::ownRows : null);
  }

  private List<Orphaning> orphaning() throws SQLException {
    List<Orphaning> ways = new ArrayList<>();
    for (Relation.Table target : targets) {
      ways.addAll(
          Orphaning.of(
              Objects.requireNonNull(target.definition),
              change.assignments().isEmpty(),
              assigned(target),
              schema));
    }
    return List.copyOf(ways);
  }

  private boolean setsPrimaryKey(Definition table) {
    return table.uniqueKeys().stream()
        .filter(key -> key.name().equals("PRIMARY"))
        .flatMap(key -> key.columns().stream())
        .anyMatch(
            name ->
                change.assignments().stream()
                    .anyMatch(a -> a.column().name().equalsIgnoreCase(name)));
  }
}
