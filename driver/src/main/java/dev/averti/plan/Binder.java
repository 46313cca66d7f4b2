package dev.averti.plan;

import dev.averti.map.MappedTable;
import dev.averti.plan.Relation.Output;
import dev.averti.plan.Relation.Ref;
import dev.averti.schema.Definition;
import dev.averti.schema.ParentKey;
import dev.averti.schema.ShardKey;
import dev.averti.sql.Expr;
import dev.averti.sql.From;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query;
import dev.averti.sql.Query.Item;
import dev.averti.sql.Query.Select;
import dev.averti.sql.Sql;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds what each name in a query means. A name that is in any doubt stays unresolved. */
final class Binder {
  /** The tables that an expression can see, and beyond them those of the enclosing blocks. */
  private record Scope(Block block, @Nullable From from, @Nullable Scope outer) {}

  /** How many columns take the memory of one token. */
  private static final int COLUMNS_PER_TOKEN = 4;

  private final Schema schema;
  private final Bound bound = new Bound();

  private Binder(Schema schema) {
    this.schema = schema;
  }

  static Bound bind(Query query, Schema schema) throws SQLException {
    Binder binder = new Binder(schema);
    binder.query(query, null);
    return binder.bound.done();
  }

  private void query(Query query, @Nullable Scope outer) throws SQLException {
    if (query instanceof Select select) {
      select(select, outer);
      return;
    }
    List<Expr> expressions = new ArrayList<>();
    if (query instanceof Query.Compound compound) {
      for (Query branch : compound.branches()) {
        query(branch, outer);
      }
    } else if (query instanceof Query.Rows rows) {
      expressions.addAll(rows.values());
    }
    // Names in a compound's ORDER BY are its own columns, so only subqueries are of interest.
    query.tail().orderBy().forEach(term -> expressions.add(term.expr()));
    for (Expr expr : expressions) {
      bound.unresolved.addAll(
          query instanceof Query.Rows ? expr.find(Expr.Column.class) : List.of());
      for (Expr.Subquery subquery : expr.find(Expr.Subquery.class)) {
        query(subquery.query(), null);
      }
    }
  }

  private void select(Select select, @Nullable Scope outer) throws SQLException {
    Block block = new Block(select);
    bound.blocks.add(block);
    bound.blockOf.put(select, block);
    Scope scope = new Scope(block, select.from(), outer);
    if (select.from() != null) {
      from(select.from(), scope);
    }
    if (select.where() != null) {
      expression(select.where(), scope);
    }
    for (Expr expr : select.results()) {
      expression(expr, scope);
    }
    for (Item item : select.items()) {
      if (item.expr() != null) {
        block.outputs.add(new Output(item.name(), bound.ref(item.expr()), item.expr(), true));
      } else if (select.from() != null) {
        star(item, select.from(), block);
      }
    }
    if (select.hasStar() && !block.open) {
      select.groupBy().stream()
          .filter(term -> bound.ref(term.expr()) == null)
          .forEach(term -> resolveThroughStar(term.expr(), block));
      select.tail().orderBy().forEach(term -> resolveThroughStar(term.expr(), block));
    }
  }

  /** A bare name means the selected column, though other tables have one of that name too. */
  private void resolveThroughStar(Expr term, Block block) {
    if (!(term instanceof Expr.Column column) || column.table() != null || isAlias(column, block)) {
      return;
    }
    Set<@Nullable Ref> selected = new HashSet<>();
    block.outputs.stream()
        .filter(output -> column.name().equalsIgnoreCase(output.name()))
        .forEach(output -> selected.add(output.ref()));
    Ref ref = selected.size() == 1 ? selected.iterator().next() : null;
    if (ref != null && !ref.equals(bound.refOf.put(column, ref))) {
      bound.throughStar.add(column);
    }
  }

  private void star(Item item, From from, Block block) throws SQLException {
    List<Ref> columns = item.starOf() == null ? columns(from) : new ArrayList<>();
    for (Relation relation : block.relations) {
      if (item.starOf() == null || schema.sameName(item.starOf(), relation.alias)) {
        block.open |= relation.open;
        if (!bound.tested.contains(block.select.span())) {
          bound.starred.add(relation);
        }
        columns.addAll(item.starOf() == null ? List.of() : columns(relation));
      }
    }
    count(columns.size());
    columns.forEach(ref -> block.outputs.add(new Output(ref.output().name(), ref, null, true)));
  }

  /** Stars over subqueries multiply, so a short text can stand for any number of columns. */
  private void count(int outputs) throws SQLException {
    bound.outputs += outputs;
    if (bound.outputs > COLUMNS_PER_TOKEN * (long) Sql.MOST_TOKENS) {
      throw Errors.refused(
          "The statement's tables and stars stand for more columns than this JVM has the memory to plan. Name the columns, or raise -Xmx.");
    }
  }

  private void from(From from, Scope scope) throws SQLException {
    if (from instanceof From.Join join) {
      boolean inOrder = position(join.left()) < position(join.right());
      from(inOrder ? join.left() : join.right(), scope);
      from(inOrder ? join.right() : join.left(), scope);
      if (join.on() != null) {
        expression(join.on(), new Scope(scope.block, join, scope.outer));
      }
      joinColumns(join);
      return;
    }
    Relation relation = relation(from, scope);
    count(relation.outputs.size());
    bound.relationOf.put(from, relation);
    scope.block.relations.add(relation);
  }

  private Relation relation(From from, Scope scope) throws SQLException {
    if (from instanceof From.Derived derived) {
      query(derived.query(), derived.lateral() ? scope : scope.outer);
      return derived(derived.alias(), from, derived.query(), derived.columns(), false);
    }
    if (from instanceof From.Function function) {
      expression(function.argument(), scope);
      return new Relation.Computed(function.alias(), position(from));
    }
    From.Table node = (From.Table) from;
    Query.Cte cte = node.cte();
    if (node.recursion()) {
      return new Relation.Computed(node.alias(), position(from));
    }
    if (cte != null) {
      query(cte.query(), scope.outer);
      return derived(node.alias(), from, cte.query(), cte.columns(), cte.isRecursive());
    }
    Relation.Table table = table(node, schema);
    bound.tables.add(table);
    return table;
  }

  /** A mapped table that does not exist counts as a home table, so that home says it is missing. */
  static Relation.Table table(From.Table node, Schema schema) throws SQLException {
    Definition definition = schema.definition(node.database(), node.name());
    MappedTable mapped = definition == null ? null : schema.mapped(node.database(), node.name());
    ShardKey key =
        definition != null && mapped instanceof MappedTable.Sharded sharded
            ? schema.key(sharded, definition)
            : null;
    // The plan rests on the parents' definitions too.
    for (ShardKey own = key; own instanceof ParentKey link; own = link.parentKey()) {
      schema.definition(node.database(), link.parent().name());
    }
    Relation.Table table =
        new Relation.Table(node, definition, key, mapped instanceof MappedTable.Reference);
    if (definition != null && mapped instanceof MappedTable.Sharded sharded) {
      table.indexes.addAll(schema.indexes(sharded, definition));
    }
    return table;
  }

  private Relation derived(
      String alias, From from, Query query, List<String> names, boolean recursive) {
    Relation relation = new Relation.Derived(alias, position(from), query, recursive);
    Block first = bound.firstBlock(query);
    // Where a star's width is unknown, so is the position of every column after it.
    List<Output> outputs = first == null || first.open ? List.of() : first.outputs;
    for (int i = 0; i < outputs.size(); i++) {
      String name = i < names.size() ? names.get(i) : outputs.get(i).name();
      relation.outputs.add(new Output(name, null, null, true));
      relation.open |= name == null;
    }
    relation.open |= outputs.isEmpty();
    return relation;
  }

  private static int position(From from) {
    if (from instanceof From.Join join) {
      return position(join.left());
    }
    if (from instanceof From.Derived derived) {
      return derived.query().span().from();
    }
    return from instanceof From.Function function
        ? function.argument().span().from()
        : ((From.Table) from).span().from();
  }

  /** Notes the pairs of columns that USING or NATURAL makes equal. */
  private void joinColumns(From.Join join) {
    List<Bound.Pair> pairs = new ArrayList<>();
    List<String> names = new ArrayList<>(join.using());
    if (join.natural()) {
      columns(join.left()).stream()
          .map(ref -> ref.output().name())
          .filter(Objects::nonNull)
          .forEach(names::add);
    }
    for (String name : names) {
      List<Ref> left = find(join.left(), name);
      List<Ref> right = find(join.right(), name);
      if (left.size() == 1
          && right.size() == 1
          && (!join.natural() || right.get(0).output().visible())) {
        pairs.add(new Bound.Pair(left.get(0), right.get(0)));
      }
    }
    bound.pairsOf.put(join, pairs);
    bound.joinNames.addAll(join.using());
    pairs.forEach(pair -> bound.joinNames.add(Objects.requireNonNull(pair.left().output().name())));
    if (join.natural() && bound.relations(join).stream().anyMatch(relation -> relation.open)) {
      bound.starred.addAll(bound.relations(join));
    }
  }

  /** What a star over this part of a FROM clause stands for. */
  private List<Ref> columns(From from) {
    if (!(from instanceof From.Join join)) {
      return columns(bound.relation(from));
    }
    List<Bound.Pair> pairs = bound.pairs(join);
    boolean inOrder =
        position(join.left()) < position(join.right()) || join.natural() || !pairs.isEmpty();
    List<Ref> rest = columns(inOrder ? join.left() : join.right());
    rest.addAll(columns(inOrder ? join.right() : join.left()));
    List<Ref> columns = new ArrayList<>(rest);
    columns.retainAll(pairs.stream().map(Bound.Pair::left).toList());
    rest.removeAll(columns);
    rest.removeAll(pairs.stream().map(Bound.Pair::right).toList());
    columns.addAll(rest);
    return columns;
  }

  private static List<Ref> columns(Relation relation) {
    List<Ref> columns = new ArrayList<>();
    for (int i = 0; i < relation.outputs.size(); i++) {
      if (relation.outputs.get(i).visible()) {
        columns.add(new Ref(relation, i));
      }
    }
    return columns;
  }

  private void expression(Expr expr, Scope scope) throws SQLException {
    if (expr.is(Expr.Operator.EXISTS) && expr.children().get(0) instanceof Expr.Subquery subquery) {
      bound.tested.add(subquery.query().span());
      bound.sets.add(subquery.query().span());
    } else if ((expr.is(Expr.Operator.IN) || expr.is(Expr.Operator.OTHER))
        && expr.children().size() == 2
        && expr.children().get(1) instanceof Expr.Subquery subquery) {
      bound.compared.add(subquery.query().span());
      if (expr.is(Expr.Operator.IN)) {
        bound.sets.add(subquery.query().span());
      }
    }
    for (Expr child : expr.children()) {
      expression(child, scope);
    }
    if (expr instanceof Expr.Column column) {
      bound.columns.add(column);
      Ref ref = resolve(column, scope);
      if (ref != null) {
        bound.refOf.put(column, ref);
      } else if (scope.outer != null && !isAlias(column, scope.block)) {
        bound.unresolved.add(column);
      }
    } else if (expr instanceof Expr.Subquery subquery) {
      query(subquery.query(), scope);
    } else if (expr instanceof Expr.Call call) {
      call(call, scope);
    }
    scope.block.isVolatile |= expr.is(Expr.Operator.ASSIGN);
  }

  private void call(Expr.Call call, Scope scope) {
    Block block = scope.block;
    block.isVolatile |= Keywords.VOLATILE.contains(call.name());
    if (call.window() != null) {
      block.windows.add(call.window());
    } else if (call.isAggregate()) {
      block.aggregates.add(call);
      // An aggregate of none but outer columns is the outer block's.
      boolean reads = call.anyMatch(e -> e instanceof Expr.Column || e instanceof Expr.Subquery);
      boolean own = call.anyMatch(e -> bound.isColumnOf(e, block.relations));
      for (Scope s = scope; reads && !own && scope.outer != null && s != null; s = s.outer) {
        s.block.opaque = true;
      }
    }
  }

  private @Nullable Ref resolve(Expr.Column column, Scope innermost) throws SQLException {
    for (Scope scope = innermost; scope != null; scope = scope.outer) {
      List<Ref> found = new ArrayList<>();
      boolean doubt = false;
      for (Relation relation : bound.relations(scope.from)) {
        if (column.table() == null) {
          doubt |= relation.open;
        } else if (names(column, relation)) {
          doubt |= relation.open;
          found.addAll(find(relation, column.name()));
        }
      }
      if (column.table() == null) {
        found = scope.from == null ? found : find(scope.from, column.name());
        // Under HAVING or ORDER BY, a subquery sees its block's aliases too.
        if (!scope.block.equals(innermost.block) && isAlias(column, scope.block)) {
          return null;
        }
        doubt |= isAlias(column, scope.block);
      }
      if (doubt || !found.isEmpty()) {
        return found.size() == 1 ? found.get(0) : null;
      }
    }
    return null;
  }

  private boolean names(Expr.Column column, Relation relation) throws SQLException {
    if (column.table() == null || !schema.sameName(column.table(), relation.alias)) {
      return false;
    }
    return column.database() == null
        || (relation instanceof Relation.Table table
            && schema.sameName(
                column.database(),
                Objects.requireNonNullElse(table.node.database(), schema.database())));
  }

  /** Whether the block gives this name to something other than the column of that name. */
  static boolean isAlias(Expr.Column column, Block block) {
    for (Item item : block.itemsNamed(column.name())) {
      if (column.table() == null
          && item.alias() != null
          && !(item.expr() instanceof Expr.Column own
              && own.name().equalsIgnoreCase(column.name()))) {
        return true;
      }
    }
    return false;
  }

  /** The columns of this name. One that USING makes of two counts as the kept side's. */
  private List<Ref> find(From from, String name) {
    if (!(from instanceof From.Join join)) {
      Relation relation = bound.relationOf.get(from);
      return relation == null ? new ArrayList<>() : find(relation, name);
    }
    List<Ref> found = find(join.left(), name);
    boolean shared = join.natural() || join.using().stream().anyMatch(name::equalsIgnoreCase);
    if (!shared
        || (found.isEmpty() && bound.relations(join.left()).stream().noneMatch(r -> r.open))) {
      found.addAll(find(join.right(), name));
    }
    return found;
  }

  private static List<Ref> find(Relation relation, String name) {
    List<Ref> found = new ArrayList<>();
    for (int i = 0; i < relation.outputs.size(); i++) {
      if (name.equalsIgnoreCase(relation.outputs.get(i).name())) {
        found.add(new Ref(relation, i));
      }
    }
    return found;
  }
}
