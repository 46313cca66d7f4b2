package dev.averti.plan;

import dev.averti.plan.Gather.Doubt;
import dev.averti.plan.Gather.Part;
import dev.averti.plan.Gather.Shipped;
import dev.averti.plan.Relation.Ref;
import dev.averti.plan.Splice.Writer;
import dev.averti.plan.Template.Hole;
import dev.averti.schema.Column;
import dev.averti.sql.Expr;
import dev.averti.sql.Expr.Operator;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query.Item;
import dev.averti.sql.Query.Select;
import dev.averti.sql.Query.Term;
import dev.averti.support.Names;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Has the shards join, filter and aggregate one block, so that each sends a row per group.
 *
 * <pre>
 * SELECT YEAR(p.day), SUM(p.a) / COUNT(*) FROM posts p WHERE ... GROUP BY 1
 *
 * shards:  SELECT p.day, SUM(p.a), COUNT(*) FROM posts p WHERE ... GROUP BY YEAR(p.day)
 * finish:  SELECT YEAR(g.day), SUM(g.c1) / SUM(g.c2) FROM copy g GROUP BY 1
 * </pre>
 *
 * A column outside the aggregates is sent from any one row of its group, which is enough to work
 * out the group again.
 */
final class PartialAggregates {
  /** The aggregates that give the same when applied to their own partial results. */
  private static final Set<String> REAPPLIED = Keywords.words("BIT_AND BIT_OR BIT_XOR MAX MIN SUM");

  /** The types whose expressions a temporary table may store as another type. */
  private static final String RETYPED =
      "char|binary|bit|enum|set|timestamp|(tiny|small|medium)int|.*text|.*blob";

  private final Analysis analysis;
  private final Bound bound;
  private final Block block;
  private final Select select;
  private final String alias;
  private final List<Shipped> columns = new ArrayList<>();
  private final List<Consumer<Writer>> expressions = new ArrayList<>();

  /** For each column, an expression of the type that its copy must have. */
  private final List<Consumer<Writer>> types = new ArrayList<>();

  private final List<Consumer<Writer>> groupBy = new ArrayList<>();
  private final List<Expr.Column> bare = new ArrayList<>();

  private PartialAggregates(Analysis analysis, Block block) {
    this.analysis = analysis;
    this.bound = analysis.bound;
    this.block = block;
    this.select = block.select;
    this.alias = "_averti_at" + select.span().from();
  }

  /** The part that stands for the block's rows, with {@code finish} edited to use it; or null. */
  static @Nullable Part plan(Analysis analysis, Block block, Splice local, Splice finish) {
    Select select = block.select;
    if (!block.isAggregated()
        || block.opaque
        || select.hasStar()
        || block.relations.stream().anyMatch(relation -> relation.open)
        || !analysis.isRepeatable(select.span())
        || !analysis.bound.isClosed(select.span())) {
      return null;
    }
    List<Relation.Table> drivers = analysis.locality.ofRows(block, select.source());
    PartialAggregates planner = new PartialAggregates(analysis, block);
    return drivers != null && planner.isSplittable() ? planner.part(drivers, local, finish) : null;
  }

  private boolean isSplittable() {
    for (Term term : select.groupBy()) {
      Expr expr = bound.meaning(term, block, true);
      if (expr == null || expr.anyMatch(Expr.Subquery.class::isInstance)) {
        return false;
      }
      if (!(expr instanceof Expr.Value)) {
        groupBy.add(writer -> writer.operand(expr));
      }
    }
    return select.results().stream().allMatch(this::isSplittable)
        && Averages.canBeQuotients(analysis, block);
  }

  private boolean isSplittable(Expr expr) {
    if (expr instanceof Expr.Subquery subquery) {
      return bound.isClosed(subquery.span());
    }
    if (expr instanceof Expr.Column column) {
      // HAVING may name one of several tables' columns by what GROUP BY has, which a copy hides.
      boolean ambiguous =
          bound.ref(column) == null
              && block.itemsNamed(column.name()).isEmpty()
              && Bound.hasColumn(block, column);
      return !ambiguous && bare.add(column);
    }
    if (!(expr instanceof Expr.Call call && call.isAggregate())) {
      return !(expr instanceof Expr.Call other && other.name().equals("MATCH"))
          && expr.children().stream().allMatch(this::isSplittable);
    }
    boolean adds = call.name().equals("SUM") || call.name().equals("AVG");
    return (adds || call.name().equals("COUNT") || REAPPLIED.contains(call.name()))
        && (call.name().equals("COUNT") || call.arguments().size() == 1)
        && !(SortKeys.isExtreme(call) && changesTypeWhenStored(call.arguments().get(0)))
        && !((adds || passesOnDigits(call))
            && analysis.hasHiddenDigits(call.arguments().get(0), block))
        && !call.anyMatch(
            e -> e instanceof Expr.Subquery || (e instanceof Expr.Column && bound.ref(e) == null));
  }

  /** Whether it is an extreme that could give an expression more digits than it shows. */
  private boolean passesOnDigits(Expr.Call call) {
    return SortKeys.isExtreme(call) && !analysis.roundsQuotients() && !isOnlyShown(call);
  }

  /** Whether its value goes to the caller, or sorts, and no expression works with it. */
  private boolean isOnlyShown(Expr.Call call) {
    List<Expr> whole = new ArrayList<>();
    select.tail().orderBy().forEach(term -> whole.add(term.expr()));
    for (Item item : select.items()) {
      if (call.equals(item.expr())) {
        whole.add(call);
        for (Expr.Column use : bound.columnsIn(select.span())) {
          if (use.table() == null
              && use.name().equalsIgnoreCase(item.alias())
              && !call.span().contains(use.span())
              && !select.source().contains(use.span())
              && !whole.contains(use)) {
            return false;
          }
        }
      }
    }
    return whole.contains(call) && block.equals(bound.blockOf.get(analysis.query));
  }

  /** Whether text that has a collation of its own may be used together with this value. */
  private boolean mayMeetText(Expr.Call call) {
    Stream<@Nullable Column> others =
        bound.columns.stream()
            .filter(other -> !call.span().contains(other.span()))
            .filter(other -> !select.source().contains(other.span()))
            .map(bound::column);
    return !isOnlyShown(call)
        && (others.anyMatch(other -> other == null || other.collation() != null)
            || bound.starred.stream().anyMatch(Relation.Table.class::isInstance)
            || !Effects.userVariables(analysis.statement.sql()).isEmpty());
  }

  /**
   * A stored truth value is another kind of integer, and a stored CHAR expression a VARCHAR.
   * MariaDB prints the extreme of a BIT as digits, but calls it bits.
   */
  private boolean changesTypeWhenStored(Expr expr) {
    // A DISTINCT aggregate has a join's rows stored before they are grouped, which retypes them.
    if (!(expr instanceof Expr.Column)
        && block.aggregates.stream().anyMatch(Expr.Call::distinct)
        && bound.tablesIn(select.source()).size() > 1) {
      return true;
    }
    if (expr instanceof Expr.Column || expr.is(Operator.ARITHMETIC)) {
      Column column = bound.column(expr);
      return column != null && column.type().equals("bit");
    }
    return (expr instanceof Expr.Operation && !expr.is(Operator.OTHER))
        || expr.find(Expr.Column.class).stream()
            .map(bound::column)
            .anyMatch(column -> column == null || column.type().matches(RETYPED));
  }

  private Part part(List<Relation.Table> drivers, Splice local, Splice finish) {
    sendBareColumns(finish);
    for (Expr.Call call : block.aggregates) {
      String finished = sendAggregate(call);
      finish.replace(call.span(), writer -> writer.text(finished));
    }
    if (columns.isEmpty()) {
      send(null, Set.of(), writer -> writer.text("COUNT(*)"));
    }
    Hole copy = new Hole();
    finish.replace(select.source(), writer -> writer.text("FROM ").hole(copy));

    Writer shape = local.write().text("SELECT ");
    Writer fetch = local.write().text("SELECT ");
    for (int i = 0; i < columns.size(); i++) {
      Transfer transfer = Transfer.of(columns.get(i).column());
      String comma = i == 0 ? "" : ", ";
      shape.text(comma).with(types.get(i)).text(" AS " + Names.quote(columns.get(i).name()));
      transfer.write(fetch.text(comma), expressions.get(i));
      fetch.text(" AS _averti_" + i);
    }
    // Beside an aggregate and with no groups, a NOT NULL column would have a nullable copy.
    shape.copy(select.source()).text(select.groupBy().isEmpty() ? "" : " GROUP BY NULL");
    shape.text(" LIMIT 0");
    fetch.copy(select.source());
    if (groupBy.isEmpty()) {
      fetch.text(" HAVING COUNT(*) > 0");
    } else {
      fetch.text(" GROUP BY ").each(groupBy, ", ", Writer::with);
      Expr having = select.having();
      if (having != null && canTestOnShards(having, drivers)) {
        fetch.text(" HAVING ").operand(having);
      }
    }
    return new Part(
        "",
        alias,
        copy,
        false,
        new Targets(drivers),
        Gather.Selectivity.OTHER,
        columns,
        shape.done(),
        fetch.done(),
        null,
        List.of(),
        null);
  }

  /** Whether each group is whole on one shard, and the condition names only aggregates of it. */
  private boolean canTestOnShards(Expr having, List<Relation.Table> drivers) {
    return analysis.locality.keepsShardsApart(block, drivers)
        && block.aggregates.stream().noneMatch(Expr.Call::distinct)
        && bare.stream().noneMatch(column -> having.span().contains(column.span()))
        && !having.anyMatch(Expr.Subquery.class::isInstance);
  }

  /**
   * An unqualified name is left as it is, and its column keeps that name, so that the server still
   * chooses between it and an alias by its own rules.
   */
  private void sendBareColumns(Splice finish) {
    Map<Ref, String> sent = new HashMap<>();
    for (Expr.Column column : bare) {
      Ref ref = bound.ref(column);
      if (ref != null && !sent.containsKey(ref)) {
        boolean ownName =
            bare.stream()
                    .filter(other -> other.name().equalsIgnoreCase(column.name()))
                    .allMatch(other -> ref.equals(bound.ref(other)) || other.table() != null)
                && (isNamedBare(ref)
                    || sent.values().stream().noneMatch(column.name()::equalsIgnoreCase));
        String name = ownName ? column.name() : nextName();
        sent.put(ref, name);
        Consumer<Writer> text = writer -> writer.text(ref.sql());
        send(new Shipped(name, bound.column(column), false, Set.of(), origin(ref)), text, text);
      }
      if (ref != null && column.table() != null) {
        String name = alias + "." + Names.quote(String.valueOf(sent.get(ref)));
        finish.replace(column.span(), writer -> writer.text(name));
      }
    }
    for (Item item : select.items()) {
      String name = sent.get(bound.ref(item.expr()));
      if (item.alias() == null && item.expr() instanceof Expr.Column column && name != null) {
        String named = alias + "." + Names.quote(name) + " AS " + Names.quote(column.name());
        finish.replace(item.span(), writer -> writer.text(named));
      }
    }
  }

  private static Gather.Origin origin(Ref ref) {
    String alias = ref.relation().alias;
    String table = ref.relation() instanceof Relation.Table own ? own.node.name() : alias;
    return new Gather.Origin(alias, table, String.valueOf(ref.output().name()));
  }

  private boolean isNamedBare(Ref ref) {
    return bare.stream()
        .anyMatch(column -> column.table() == null && ref.equals(bound.ref(column)));
  }

  /** Sends what an aggregate needs, and returns the expression that finishes it. */
  private String sendAggregate(Expr.Call call) {
    String name = call.name();
    if (call.distinct() && !SortKeys.isExtreme(call)) {
      List<String> values = new ArrayList<>();
      for (Expr argument : call.arguments()) {
        values.add(
            send(storedAs(argument), doubts(call, argument), writer -> writer.operand(argument)));
        if (!(argument instanceof Expr.Value)) {
          groupBy.add(writer -> writer.operand(argument));
        }
      }
      return name + "(DISTINCT " + String.join(", ", values) + ")";
    }
    if (name.equals("AVG")) {
      Expr argument = call.arguments().get(0);
      String sum =
          send(
              null,
              doubts(call, argument),
              writer -> writer.text("SUM(").operand(argument).text(")"));
      String count =
          send(null, Set.of(), writer -> writer.text("COUNT(").operand(argument).text(")"));
      return "(SUM(" + sum + ") / SUM(" + count + "))";
    }
    if (SortKeys.isExtreme(call)) {
      // The result's type follows from the argument's, and from whether that is a mere column.
      Expr argument = call.arguments().get(0);
      String extreme =
          send(
              new Shipped(nextName(), storedAs(argument), false, doubts(call, argument), null),
              writer -> writer.copy(call.span()),
              writer -> writer.operand(argument));
      return name
          + "("
          + (argument instanceof Expr.Column ? extreme : "COALESCE(" + extreme + ")")
          + ")";
    }
    String partial = send(null, doubts(call, call), writer -> writer.copy(call.span()));
    return name.equals("COUNT")
        ? "CAST(COALESCE(SUM(" + partial + "), 0) AS SIGNED)"
        : name + "(" + partial + ")";
  }

  /** Of a value that is sent for an aggregate. */
  private Set<Doubt> doubts(Expr.Call call, Expr value) {
    Set<Doubt> doubts = EnumSet.noneOf(Doubt.class);
    if (analysis.multiplies(value, block)) {
      doubts.add(Doubt.DIGITS);
    }
    if (SortKeys.isExtreme(call) && storedAs(value) == null) {
      if (mayMeetText(call)) {
        doubts.add(Doubt.COLLATION);
      }
      if (!isStoredAnyway() && !analysis.statement.sql().dialect().mariaDb()) {
        doubts.add(Doubt.WIDTH);
      }
    }
    return doubts;
  }

  /** Whether one server too may pass the results through a temporary table, which types them. */
  private boolean isStoredAnyway() {
    return !select.groupBy().isEmpty()
        || bound.relationOf.values().stream()
            .anyMatch(
                relation ->
                    relation instanceof Relation.Derived derived
                        && derived.query.span().contains(select.span()));
  }

  /** The column whose type a value has: the one it names, or the document it is a part of. */
  private @Nullable Column storedAs(Expr value) {
    boolean extracts =
        value instanceof Expr.Call call
            ? call.database() == null && call.name().equals("JSON_EXTRACT")
            : value.span().to() - value.span().from() > 2
                && analysis.statement.sql().at(value.span().to() - 2).is("->")
                && value.children().size() == 1
                && value.children().get(0).span().from() == value.span().from();
    Column document =
        extracts && !value.children().isEmpty() ? bound.column(value.children().get(0)) : null;
    return document != null && document.type().equals("json") ? document : bound.column(value);
  }

  private String nextName() {
    return "_averti_c" + columns.size();
  }

  private String send(@Nullable Column column, Set<Doubt> doubts, Consumer<Writer> expression) {
    return send(new Shipped(nextName(), column, false, doubts, null), expression, expression);
  }

  private String send(Shipped column, Consumer<Writer> expression, Consumer<Writer> type) {
    columns.add(column);
    expressions.add(expression);
    types.add(type);
    return alias + "." + column.name();
  }
}
