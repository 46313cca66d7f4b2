package dev.averti.plan;

import dev.averti.plan.Relation.Ref;
import dev.averti.schema.Column;
import dev.averti.sql.Expr;
import dev.averti.sql.From;
import dev.averti.sql.Query;
import dev.averti.sql.Query.Item;
import dev.averti.sql.Query.Term;
import dev.averti.sql.Span;
import dev.averti.sql.Token;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A query whose names the {@link Binder} has resolved, and how its columns relate to tables'. */
final class Bound {
  /** Two columns that a join makes equal. */
  record Pair(Ref left, Ref right) {}

  /** Each block comes before those inside it. */
  final List<Block> blocks = new ArrayList<>();

  final List<Relation.Table> tables = new ArrayList<>();
  final List<Expr.Column> columns = new ArrayList<>();

  /** Names in subqueries that could not be resolved, and so may be an outer block's. */
  final List<Expr.Column> unresolved = new ArrayList<>();

  /** Names in GROUP BY and ORDER BY whose table only a star in the select list tells. */
  final List<Expr.Column> throughStar = new ArrayList<>();

  /** Relations all of whose columns matter, to a star or a NATURAL join. */
  final Set<Relation> starred = new HashSet<>();

  /** The spans of queries under EXISTS, whose columns do not matter. */
  final Set<Span> tested = new HashSet<>();

  /** The spans of queries under EXISTS or IN, to which a repeated row adds nothing. */
  final Set<Span> sets = new HashSet<>();

  /** The spans of queries that may be under IN, ANY or ALL, whose test the server moves inside. */
  final List<Span> compared = new ArrayList<>();

  final Set<String> joinNames = new HashSet<>();
  final IdentityHashMap<Query, Block> blockOf = new IdentityHashMap<>();
  final IdentityHashMap<From, Relation> relationOf = new IdentityHashMap<>();
  final IdentityHashMap<From, List<Pair>> pairsOf = new IdentityHashMap<>();
  final IdentityHashMap<Expr, Ref> refOf = new IdentityHashMap<>();

  /** How many columns its relations and blocks have in all. */
  long outputs;

  private InOrder<Relation.Table> tablesInOrder = new InOrder<>(List.of(), t -> t.node.span());
  private InOrder<Expr.Column> columnsInOrder = new InOrder<>(List.of(), Expr::span);
  private InOrder<Expr.Column> unresolvedInOrder = columnsInOrder;

  /** Ends the binding. */
  Bound done() {
    tablesInOrder = new InOrder<>(tables, table -> table.node.span());
    columnsInOrder = new InOrder<>(columns, Expr::span);
    unresolvedInOrder = new InOrder<>(unresolved, Expr::span);
    return this;
  }

  Block block(Query.Select select) {
    return Objects.requireNonNull(blockOf.get(select));
  }

  /** The block that names a query's columns. */
  @Nullable Block firstBlock(Query query) {
    return query instanceof Query.Compound compound
        ? firstBlock(compound.branches().get(0))
        : blockOf.get(query);
  }

  Relation relation(From leaf) {
    return Objects.requireNonNull(relationOf.get(leaf));
  }

  /** The relations in a part of a FROM clause, as far as it is bound yet. */
  List<Relation> relations(@Nullable From from) {
    List<Relation> relations = new ArrayList<>();
    if (from instanceof From.Join join) {
      relations = relations(join.left());
      relations.addAll(relations(join.right()));
    } else if (from != null && relationOf.containsKey(from)) {
      relations.add(relation(from));
    }
    return relations;
  }

  List<Pair> pairs(From.Join join) {
    return Objects.requireNonNull(pairsOf.get(join));
  }

  @Nullable Ref ref(@Nullable Expr expr) {
    return refOf.get(expr);
  }

  boolean isColumnOf(Expr expr, Collection<? extends Relation> relations) {
    Ref ref = ref(expr);
    return ref != null && relations.contains(ref.relation());
  }

  List<Relation.Table> tablesIn(Span span) {
    return tablesInOrder.inside(span);
  }

  List<Expr.Column> columnsIn(Span span) {
    return columnsInOrder.inside(span);
  }

  /** Whether nothing in the span refers to a column outside it. */
  boolean isClosed(Span span) {
    return isClosedBut(null, span);
  }

  /** Whether nothing in the span refers to a column outside it, other than this relation's. */
  boolean isClosedBut(@Nullable Relation allowed, Span span) {
    for (Expr.Column column : columnsIn(span)) {
      Ref ref = ref(column);
      if (ref != null
          && !ref.relation().equals(allowed)
          && (ref.relation().position < span.from() || ref.relation().position >= span.to())) {
        return false;
      }
    }
    return unresolvedInOrder.inside(span).isEmpty();
  }

  /** The table's column from which all of a column's values, but for NULLs, are taken. */
  @Nullable Ref origin(@Nullable Ref ref) {
    if (ref == null || ref.relation() instanceof Relation.Table) {
      return ref;
    }
    return ref.relation() instanceof Relation.Derived derived && !derived.recursive
        ? origin(derived.query, ref.index())
        : null;
  }

  @Nullable Ref origin(Query query, int index) {
    if (query instanceof Query.Compound compound) {
      return compound.branches().size() == 1 ? origin(compound.branches().get(0), index) : null;
    }
    return origin(output(query, index));
  }

  /** The definition of the table's column that an expression merely names. */
  @Nullable Column column(@Nullable Expr expr) {
    Ref origin = origin(ref(expr));
    return origin == null ? null : origin.column();
  }

  private @Nullable Ref output(Query query, int index) {
    Block block = blockOf.get(query);
    return block == null || block.open || index >= block.outputs.size()
        ? null
        : block.outputs.get(index).ref();
  }

  /**
   * The tables' columns behind a column, such that leaving out the tables' rows with some values
   * leaves out just this relation's rows with those values.
   */
  List<Ref> targets(@Nullable Ref ref) {
    if (ref == null || ref.relation() instanceof Relation.Table) {
      return ref == null ? List.of() : List.of(ref);
    }
    return ref.relation() instanceof Relation.Derived derived && !derived.recursive
        ? targets(derived.query, ref.index())
        : List.of();
  }

  List<Ref> targets(Query query, int index) {
    if (query.tail().limit() != null) {
      return List.of();
    }
    if (query instanceof Query.Compound compound) {
      List<Ref> all = new ArrayList<>();
      for (Query branch : compound.branches()) {
        List<Ref> some = targets(branch, index);
        // Columns of different types would be compared as a third.
        if (some.isEmpty() || (!all.isEmpty() && !sameType(all.get(0), some.get(0)))) {
          return List.of();
        }
        all.addAll(some);
      }
      return all;
    }
    Ref ref = output(query, index);
    Block block = blockOf.get(query);
    return ref != null
            && block != null
            && block.relations.contains(ref.relation())
            && !block.isVolatile
            && keepsApart(block, ref::equals)
        ? targets(ref)
        : List.of();
  }

  private static boolean sameType(Ref a, Ref b) {
    Column one = a.column();
    Column other = b.column();
    return one.type().equals(other.type())
        && one.size() == other.size()
        && one.unsigned() == other.unsigned()
        && Objects.equals(one.collation(), other.collation());
  }

  /** Whether no group or window of the block mixes rows that differ in such a column. */
  boolean keepsApart(Block block, Predicate<Ref> column) {
    Predicate<@Nullable Expr> names =
        expr -> {
          Ref ref = ref(expr);
          return ref != null && column.test(ref);
        };
    Query.Select select = block.select;
    if (block.isAggregated()
        && (block.opaque
            || select.rollup()
            || select.groupBy().stream()
                .noneMatch(term -> names.test(meaning(term, block, true))))) {
      return false;
    }
    return block.windows.stream().allMatch(window -> window.partition().stream().anyMatch(names));
  }

  /**
   * The expression that a term of GROUP BY or ORDER BY stands for, with a position or alias looked
   * up; null if that is in doubt, or if it could not be written in the select list.
   */
  @Nullable Expr meaning(Term term, Block block, boolean grouping) {
    List<Item> items = block.select.items();
    Expr expr = term.expr();
    if (expr instanceof Expr.Value value) {
      if (value.token().slot() == Token.FIXED
          && value.form() == Expr.Value.Form.PLAIN
          && value.token().kind() == Token.Kind.NUMBER
          && value.token().value() instanceof Long position
          && position >= 1
          && position <= items.size()
          && !block.select.hasStar()) {
        return items.get(position.intValue() - 1).expr();
      }
      return value.token().is("NULL") ? expr : null;
    }
    if (expr instanceof Expr.Column column && column.table() == null) {
      List<Item> named = block.itemsNamed(column.name());
      boolean alias = Binder.isAlias(column, block);
      Ref first = named.isEmpty() ? null : ref(named.get(0).expr());
      boolean repeated =
          first != null && named.stream().allMatch(item -> first.equals(ref(item.expr())));
      if ((named.size() == 1 || repeated)
          && !(alias && (block.select.hasStar() || (grouping && hasColumn(block, column))))) {
        return named.get(0).expr();
      }
    }
    boolean doubt = columnsIn(expr.span()).stream().anyMatch(c -> Binder.isAlias(c, block));
    return doubt ? null : expr;
  }

  static boolean hasColumn(Block block, Expr.Column column) {
    return block.relations.stream()
        .anyMatch(
            relation ->
                relation.open
                    || relation.outputs.stream()
                        .anyMatch(output -> column.name().equalsIgnoreCase(output.name())));
  }
}
