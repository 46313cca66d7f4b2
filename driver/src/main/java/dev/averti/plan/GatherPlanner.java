package dev.averti.plan;

import dev.averti.plan.Gather.Feed;
import dev.averti.plan.Gather.Part;
import dev.averti.plan.Gather.Shipped;
import dev.averti.plan.Links.Link;
import dev.averti.plan.Relation.Ref;
import dev.averti.plan.Splice.Writer;
import dev.averti.plan.Template.Hole;
import dev.averti.schema.Column;
import dev.averti.sql.Expr;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query;
import dev.averti.sql.Query.Term;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Plans a {@link Gather}. The finishing statement is the user's, with each table replaced by a copy
 * of the rows and columns that can matter. It keeps every condition, so the shards may send more
 * rows than it needs, but never fewer.
 */
final class GatherPlanner {
  private static final Set<String> MATCHED_EXACTLY =
      Keywords.words("binary char date datetime decimal varbinary varchar");

  private static final Set<String> NESTING =
      Keywords.words(
          """
          JSON_ARRAY JSON_ARRAYAGG JSON_ARRAY_APPEND JSON_ARRAY_INSERT JSON_INSERT JSON_OBJECT
          JSON_OBJECTAGG JSON_REPLACE JSON_SET
          """);

  private final Analysis analysis;
  private final Bound bound;
  private final Splice local;
  private final Splice finish;
  private final List<Relation.Table> tables;
  private final Map<Relation.Table, List<Ref>> needed = new HashMap<>();
  private final Map<Relation.Table, Pushdown> pushdowns = new HashMap<>();
  private final Map<Relation.Table, List<Link>> incoming = new HashMap<>();
  private final List<Part> aggregates = new ArrayList<>();

  private GatherPlanner(Analysis analysis) {
    this.analysis = analysis;
    this.bound = analysis.bound;
    this.local = analysis.localSplice();
    this.finish = analysis.splice.fork();
    this.tables = new ArrayList<>(bound.tables);
  }

  /** For a query; {@code aggregating} if the shards may send groups in place of rows. */
  static Gather forRead(Analysis analysis, boolean aggregating) throws SQLException {
    Bound bound = analysis.bound;
    if (bound.columns.stream()
        .anyMatch(
            column -> column.name().equalsIgnoreCase("_rowid") && bound.ref(column) == null)) {
      throw Errors.refused(
          "This query is finished on copies of its tables, which have no _rowid. Name the key's column instead.");
    }
    GatherPlanner planner = new GatherPlanner(analysis);
    for (Block block : aggregating ? bound.blocks : List.<Block>of()) {
      List<Relation.Table> inside = bound.tablesIn(block.select.source());
      Part part =
          planner.tables.containsAll(inside) && !analysis.assigns()
              ? PartialAggregates.plan(analysis, block, planner.local, planner.finish)
              : null;
      if (part != null) {
        planner.aggregates.add(part);
        planner.tables.removeAll(inside);
      }
    }
    return planner.plan(table -> table.key == null);
  }

  /** For a write, which runs where its target is and brings the tables that do not stay there. */
  static Gather forWrite(Analysis analysis, Predicate<Relation.Table> stays) throws SQLException {
    return new GatherPlanner(analysis).plan(stays);
  }

  private Gather plan(Predicate<Relation.Table> stays) throws SQLException {
    // What has no definition, such as information_schema, is left for the finishing server to read.
    tables.removeIf(table -> table.definition == null);
    for (Relation.Table table : tables) {
      needed.put(table, neededColumns(table));
      pushdowns.put(table, new Pushdown(analysis, table));
      for (Link link : analysis.links.from(table)) {
        incoming.computeIfAbsent(link.to().table(), to -> new ArrayList<>()).add(link);
      }
    }
    List<Part> parts = new ArrayList<>();
    for (Relation.Table table : tables) {
      parts.add(part(table, stays.test(table)));
    }
    parts.addAll(aggregates);
    return new Gather(
        parts,
        finish.write().copy(analysis.statement.span()).done(),
        analysis.needsHome(analysis.statement.span())
            || bound.tables.stream().anyMatch(Relation.Table::isHome),
        !analysis.statement.into(),
        analysis.statement.calls().stream().anyMatch(call -> NESTING.contains(call.name())),
        new AtomicBoolean());
  }

  /** Every column that a name in the statement does or might mean. */
  private List<Ref> neededColumns(Relation.Table table) throws SQLException {
    Set<String> names = new HashSet<>();
    bound.joinNames.forEach(name -> names.add(Names.fold(name)));
    for (Expr.Column column : bound.columns) {
      Ref ref = bound.ref(column);
      if (ref == null || ref.relation().equals(table)) {
        names.add(Names.fold(column.name()));
      }
    }
    bound.unresolved.forEach(column -> names.add(Names.fold(column.name())));
    boolean starred = bound.starred.contains(table);
    List<Ref> refs = new ArrayList<>();
    for (int i = 0; i < table.outputs.size(); i++) {
      Ref ref = new Ref(table, i);
      boolean named = names.contains(Names.fold(ref.column().name()));
      if (starred && named && !ref.column().visible()) {
        throw Errors.refused(
            "A query across shards cannot name both * and the invisible column "
                + ref.column().name()
                + ". List the columns.");
      }
      if (named || (starred && ref.column().visible())) {
        refs.add(ref);
      }
    }
    return refs;
  }

  private Part part(Relation.Table table, boolean stays) {
    List<Ref> refs = Objects.requireNonNull(needed.get(table));
    Pushdown pushdown = Objects.requireNonNull(pushdowns.get(table));
    List<Link> links = incoming.getOrDefault(table, List.of());
    List<Shipped> columns = new ArrayList<>();
    for (Ref ref : refs) {
      boolean joined = links.stream().anyMatch(link -> link.to().equals(ref));
      columns.add(
          new Shipped(ref.column().name(), ref.column(), joined && !indexMayMislead(ref.column())));
    }
    if (refs.isEmpty()) {
      columns.add(new Shipped("_averti_row", null, false));
    }
    List<String> names =
        refs.isEmpty() ? List.of("1 AS _averti_row") : refs.stream().map(Ref::sql).toList();
    List<String> exact =
        refs.isEmpty()
            ? names
            : refs.stream().map(r -> Transfer.of(r.column()).select(r.sql())).toList();

    Writer fetch =
        select(needsEachOnce(table, refs) ? "SELECT DISTINCT " : "SELECT ", exact, table)
            .text(" WHERE TRUE")
            .with(pushdown::write);
    List<Feed> feeds = new ArrayList<>();
    for (Link link : links) {
      int column = Objects.requireNonNull(needed.get(link.from().table())).indexOf(link.from());
      if (column >= 0 && matchExactly(link.from().column(), link.to().column())) {
        Hole hole = new Hole();
        fetch.hole(hole, semiJoin(link));
        feeds.add(
            new Feed(
                tables.indexOf(link.from().table()),
                column,
                link.to().sql(),
                hole,
                link.to().isKey() ? table.key : null));
      }
    }
    Query.Tail limit = ownLimit(table, pushdown, fetch);

    Hole copy = new Hole();
    Template itself = analysis.splice.write().copy(table.node.span()).done();
    finish.replace(table.node.span(), writer -> writer.hole(copy, itself));
    FullText.leaveToShards(analysis, table, pushdown, copy, finish);
    return new Part(
        table.node.name(),
        table.alias,
        copy,
        stays,
        new Targets(List.of(table)),
        pushdown.selectivity(),
        columns,
        select("SELECT ", names, table).text(" LIMIT 0").done(),
        fetch.done(),
        limit,
        feeds,
        bound.starred.contains(table)
            ? select("SELECT ", List.of("*"), table).text(" LIMIT 0").done()
            : null);
  }

  /**
   * MySQL uses any index for an equality under a binary collation. It then loses the rows that
   * differ in trailing spaces, if the index counts those and the comparison does not.
   */
  private boolean indexMayMislead(Column column) {
    return column.countsTrailingSpaces()
        && (analysis.statement.sql().find("COLLATE") >= 0
            || needed.values().stream()
                .flatMap(List::stream)
                .map(Ref::column)
                .anyMatch(
                    other ->
                        String.valueOf(other.collation()).endsWith("_bin")
                            && !other.countsTrailingSpaces()));
  }

  /**
   * Whether the statement asks only if the table has a row, never how many, and these columns may
   * repeat. Texts are left alone, as equal ones can differ.
   */
  private boolean needsEachOnce(Relation.Table table, List<Ref> refs) {
    List<Column> columns = refs.stream().map(Ref::column).toList();
    List<String> key = Objects.requireNonNull(table.definition).primaryKey();
    return !columns.isEmpty()
        && columns.stream()
            .allMatch(c -> c.isInteger() || c.type().matches("date|datetime|decimal"))
        && (key.isEmpty() || !columns.stream().map(Column::name).toList().containsAll(key))
        && bound.blocks.stream().anyMatch(b -> b.relations.contains(table) && isOnlyTested(b));
  }

  private boolean isOnlyTested(Block block) {
    Query.Select select = block.select;
    return bound.sets.contains(select.span())
        && !block.isAggregated()
        && !block.isVolatile
        && block.windows.isEmpty()
        && select.tail().limit() == null
        && analysis.isRepeatable(select.span())
        && analysis.statement.calls().stream().noneMatch(call -> call.name().equals("ROWNUM"));
  }

  private Writer select(String verb, List<String> columns, Relation.Table table) {
    return local.write().text(verb + String.join(", ", columns) + " FROM").copy(table.node.span());
  }

  /** Whether the values of one column, as literals, match in the other just as the column does. */
  private static boolean matchExactly(Column from, Column to) {
    return from.isInteger()
        ? to.isInteger()
        : MATCHED_EXACTLY.contains(from.type())
            && MATCHED_EXACTLY.contains(to.type())
            && Objects.equals(from.collation(), to.collation())
            && (from.collation() != null || from.type().equals(to.type()));
  }

  /** Where the matching rows are on the same shard, the shard can narrow the part by itself. */
  private Template semiJoin(Link link) {
    Relation.Table source = link.from().table();
    Pushdown conditions = Objects.requireNonNull(pushdowns.get(source));
    Writer writer = local.write();
    if ((link.isLocal() || source.reference)
        && conditions.selectivity() != Gather.Selectivity.NONE) {
      writer.text(" AND " + link.to().sql() + " IN (SELECT " + link.from().sql() + " FROM");
      writer.copy(source.node.span()).text(" WHERE TRUE").with(conditions::write).text(")");
    }
    return writer.done();
  }

  /**
   * Where a block only filters, sorts and limits one table, each shard need send only its first.
   */
  private Query.@Nullable Tail ownLimit(Relation.Table table, Pushdown pushdown, Writer fetch) {
    Block block =
        bound.blocks.stream()
            .filter(b -> b.relations.equals(List.of(table)))
            .findFirst()
            .orElse(null);
    if (block == null) {
      return null;
    }
    Query.Select select = block.select;
    List<String> order = new ArrayList<>();
    for (Term term : select.tail().orderBy()) {
      Ref ref = bound.ref(bound.meaning(term, block, false));
      if (ref == null || !ref.relation().equals(table)) {
        return null;
      }
      order.add(ref.sql() + (term.descending() ? " DESC" : ""));
    }
    if (select.tail().limit() == null
        || block.isAggregated()
        || block.isVolatile
        || select.distinct()
        || select.having() != null
        || !block.windows.isEmpty()
        || analysis.statement.sql().find("SQL_CALC_FOUND_ROWS") >= 0
        || !Expr.conjuncts(select.where()).stream().allMatch(pushdown::isWhole)) {
      return null;
    }
    fetch.text(order.isEmpty() ? "" : " ORDER BY " + String.join(", ", order));
    return select.tail();
  }
}
