package dev.averti.plan;

import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.plan.Splice.Writer;
import dev.averti.plan.Template.Output;
import dev.averti.schema.ParentKey;
import dev.averti.sql.Expr;
import dev.averti.sql.From;
import dev.averti.sql.SharedLocks;
import dev.averti.sql.Span;
import dev.averti.sql.Sql;
import dev.averti.sql.Statement;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a statement from the copies that a move leaves on a shard. Each use of a moving table gets
 * the condition "this shard owns the row", where it drops the table's rows and no others:
 *
 * <pre>
 * FROM a LEFT JOIN b ON j WHERE w    FROM a LEFT JOIN b ON owns(b) AND (j) WHERE owns(a) AND (w)
 * </pre>
 */
final class OwnRows {
  private final Statement statement;
  private final Bound bound;
  private final Links links;
  private final ShardMap map;
  private final Set<Relation.Table> moving = new HashSet<>();

  OwnRows(Statement statement, Bound bound, Links links, Schema schema) throws SQLException {
    this.links = links;
    this.statement = statement;
    this.bound = bound;
    this.map = schema.map();
    for (Relation.Table table : map.hasCopies() ? bound.tables : List.<Relation.Table>of()) {
      MappedTable listed = schema.mapped(table.node.database(), table.node.name());
      if (table.key != null && listed != null && map.moves(listed)) {
        moving.add(table);
      }
    }
  }

  boolean areAll() {
    return moving.isEmpty();
  }

  /** Adds the conditions, wherever a table is copied together with its ON or WHERE clause. */
  void addTo(Splice splice) {
    if (areAll()) {
      return;
    }
    for (Block block : bound.blocks) {
      List<Relation.Table> tables = kept(block.select.from(), splice);
      Expr where = block.select.where();
      if (where != null) {
        before(where, tables, splice);
      } else if (!tables.isEmpty()) {
        Span source = block.select.source();
        // A write's clauses are not next to its tables.
        int end = source.equals(statement.span()) ? block.select.tail().span().from() : source.to();
        splice.append(new Span(source.from(), end), guard(" WHERE TRUE").andThen(and(tables)));
      }
    }
  }

  /** The tables that no outer join may replace with NULLs. The others get their conditions here. */
  private List<Relation.Table> kept(@Nullable From from, Splice splice) {
    List<Relation.Table> kept = new ArrayList<>();
    if (from instanceof From.Join join) {
      kept.addAll(kept(join.left(), splice));
      List<Relation.Table> right = kept(join.right(), splice);
      Expr on = join.on();
      if (!join.outer()) {
        kept.addAll(right);
      } else if (on != null) {
        before(on, right, splice);
      } else {
        right.forEach(table -> derive(table, splice));
      }
    } else if (from != null
        && bound.relation(from) instanceof Relation.Table table
        && moving.contains(table)
        && !isWrittenWithParent(table)) {
      kept.add(table);
    }
    return kept;
  }

  /**
   * Its parent's condition then covers it, and MySQL lets no subquery read a table being changed.
   */
  private boolean isWrittenWithParent(Relation.Table table) {
    return statement.body() instanceof Statement.Change
        && moving.stream()
            .anyMatch(
                other ->
                    table.key instanceof ParentKey key
                        && key.parent().equals(other.definition)
                        && links.following(List.of(other), statement.span()).contains(table));
  }

  private void before(Expr condition, List<Relation.Table> tables, Splice splice) {
    if (!tables.isEmpty()) {
      int first = tables.stream().mapToInt(table -> table.position).min().orElseThrow();
      Span scope = new Span(first, condition.span().to());
      splice.insert(
          scope,
          condition.span().from(),
          guard(" TRUE").andThen(and(tables)).andThen(guard(" AND (")));
      splice.append(scope, guard(")"));
    }
  }

  private static Consumer<Writer> guard(String text) {
    return writer -> writer.piece(out -> out.addGuard(text));
  }

  /** USING and NATURAL leave no ON to add to. A server would not lock through the subquery. */
  private void derive(Relation.Table table, Splice splice) {
    Template itself = splice.write().copy(table.node.span()).done();
    boolean locks = statement.locks() || !(statement.body() instanceof Statement.Read);
    splice.replace(
        table.node.span(),
        writer ->
            writer.piece(
                out -> {
                  String owned = conditions(List.of(table), out);
                  if (owned.isEmpty()) {
                    out.add(itself);
                  } else if (locks) {
                    throw MoveRules.refusal(
                        "a write or locking read needs ON, not USING or NATURAL, in an outer join to "
                            + table.node.name());
                  } else {
                    out.add("(SELECT * FROM ")
                        .add(itself)
                        .add(" WHERE TRUE" + owned + ") " + Names.quote(table.alias));
                  }
                }));
  }

  /** Writes a block's WHERE clause, for a query that has its tables copied apart from that. */
  void writeWhere(Block block, Writer writer) {
    Expr where = block.select.where();
    List<Relation.Table> tables = kept(block.select.from(), new Splice(statement.sql()));
    if (!tables.isEmpty()) {
      writer.text(" WHERE TRUE").with(and(tables));
    }
    if (where != null) {
      writer
          .text(tables.isEmpty() ? " WHERE" : " AND (")
          .copy(where.span())
          .text(tables.isEmpty() ? "" : ")");
    }
  }

  /** Writes each table's condition after an AND. */
  Consumer<Writer> and(List<Relation.Table> tables) {
    return writer -> {
      if (!areAll()) {
        writer.piece(out -> out.addGuard(conditions(tables, out)));
      }
    };
  }

  private String conditions(List<Relation.Table> tables, Output out) {
    return out.values().meetsNoCopies() || !map.mayHaveCopies(out.shard)
        ? ""
        : tables.stream()
            .filter(moving::contains)
            .map(table -> " AND " + owns(table, out.shard))
            .collect(Collectors.joining());
  }

  /** A locking read sees the latest rows, and so must find the latest parents. */
  private String owns(Relation.Table table, Shard shard) {
    String owns = table.key().ownedBy(shard.index(), Names.quote(table.alias), shard.database());
    return statement.locks()
        ? SharedLocks.onEverySelect(Sql.fixed(owns, statement.sql().dialect()))
        : owns;
  }
}
