package dev.averti.plan;

import dev.averti.schema.ShardKey;
import dev.averti.sql.Expr;
import dev.averti.sql.Expr.Operator;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a condition says of one table's shard key. */
sealed interface KeyFilter {
  /** The shards that can hold rows which meet the condition, or null if any can. */
  @Nullable BitSet shards(ShardKey key, Bindings values) throws SQLException;

  /**
   * The key equals a value.
   *
   * @param value null for IS NULL
   * @param ifNull what a NULL value matches
   */
  record Equals(Expr.@Nullable Value value, Nulls ifNull) implements KeyFilter {
    @Override
    public @Nullable BitSet shards(ShardKey key, Bindings values) throws SQLException {
      Object bound = value == null ? null : values.valueOf(value);
      BitSet shards = new BitSet();
      if (bound == null && ifNull != Nulls.NULL_KEYS) {
        return ifNull == Nulls.NOTHING ? shards : null;
      }
      int shard = key.shardMatching(bound);
      if (shard == ShardKey.UNKNOWN) {
        return null;
      }
      shards.set(shard);
      return shards;
    }
  }

  /** What a comparison with NULL matches. */
  enum Nulls {
    NOTHING,
    NULL_KEYS,
    /** An outer join's made-up rows, or a zero date, which IS NULL in a NOT NULL column. */
    ANYTHING
  }

  /** All of these hold. */
  record All(List<KeyFilter> filters) implements KeyFilter {
    @Override
    public @Nullable BitSet shards(ShardKey key, Bindings values) throws SQLException {
      BitSet common = null;
      for (KeyFilter filter : filters) {
        BitSet shards = filter.shards(key, values);
        if (common == null) {
          common = shards;
        } else if (shards != null) {
          common.and(shards);
        }
      }
      return common;
    }
  }

  /** One of these holds. */
  record Any(List<KeyFilter> filters) implements KeyFilter {
    @Override
    public @Nullable BitSet shards(ShardKey key, Bindings values) throws SQLException {
      BitSet all = new BitSet();
      for (KeyFilter filter : filters) {
        BitSet shards = filter.shards(key, values);
        if (shards == null) {
          return null;
        }
        all.or(shards);
      }
      return all;
    }
  }

  /** All that a sharded table's filters say of its key. */
  static KeyFilter of(Relation.Table table, Bound bound) {
    List<KeyFilter> filters = new ArrayList<>();
    for (Relation.Filter filter : table.filters) {
      Predicate<Expr> isKey =
          expr ->
              bound.isColumnOf(expr, List.of(filter.via()))
                  && bound.targets(bound.ref(expr)).stream()
                      .anyMatch(target -> target.relation() == table && target.isKey());
      Nulls nulls =
          filter.nullable() || !table.key().column().nullable() ? Nulls.ANYTHING : Nulls.NULL_KEYS;
      filters.add(new Reader(table.key(), isKey, nulls).read(filter.condition()));
    }
    return all(filters);
  }

  private static KeyFilter all(List<KeyFilter> filters) {
    List<KeyFilter> telling =
        filters.stream().filter(f -> !(f instanceof All all && all.filters.isEmpty())).toList();
    return telling.size() == 1 ? telling.get(0) : new All(telling);
  }

  /** Whether the key is compared with this value as it is. A DATE makes a text key a date too. */
  static boolean isKeyValue(Expr expr, ShardKey key) {
    return expr instanceof Expr.Value value
        && (value.form() != Expr.Value.Form.TEMPORAL || key.column().type().startsWith("date"));
  }

  /** Reads conditions; one that says nothing of the key becomes an empty {@link All}. */
  record Reader(ShardKey key, Predicate<Expr> isKey, Nulls nulls) {
    private static final KeyFilter NOTHING_KNOWN = new All(List.of());

    KeyFilter read(Expr condition) {
      if (!(condition instanceof Expr.Operation operation)) {
        return NOTHING_KNOWN;
      }
      List<Expr> operands = operation.operands();
      return switch (operation.operator()) {
        case AND -> all(operands.stream().map(this::read).toList());
        case OR -> any(operands.stream().map(this::read).toList());
        case EQUALS -> equality(operands.get(0), operands.get(1), Nulls.NOTHING);
        case NULL_SAFE_EQUALS -> equality(operands.get(0), operands.get(1), nulls);
        case IS_NULL -> isKey.test(operands.get(0)) ? new Equals(null, nulls) : NOTHING_KNOWN;
        case IN ->
            any(
                operands.stream()
                    .skip(1)
                    .map(value -> equality(operands.get(0), value, Nulls.NOTHING))
                    .toList());
        default -> NOTHING_KNOWN;
      };
    }

    private static KeyFilter any(List<KeyFilter> filters) {
      return filters.contains(NOTHING_KNOWN) ? NOTHING_KNOWN : new Any(filters);
    }

    private KeyFilter equality(Expr a, Expr b, Nulls ifNull) {
      if (a.is(Operator.ROW) && b.is(Operator.ROW) && a.children().size() == b.children().size()) {
        List<KeyFilter> filters = new ArrayList<>();
        for (int i = 0; i < a.children().size(); i++) {
          filters.add(equality(a.children().get(i), b.children().get(i), ifNull));
        }
        return all(filters);
      }
      Expr value = isKeyValue(b, key) && isKey.test(a) ? b : isKey.test(b) ? a : null;
      return value != null && isKeyValue(value, key)
          ? new Equals((Expr.Value) value, ifNull)
          : NOTHING_KNOWN;
    }
  }
}
