package dev.averti.exec;

import dev.averti.plan.Template.Text;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.ShardKey;
import dev.averti.session.Link;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps an AUTO_INCREMENT column unique across shards when a statement supplies its values. */
final class GivenIds {
  /** As many digits as the longest DECIMAL has. */
  private static final int MOST_DIGITS = 65;

  private final Execution execution;
  private final Definition table;
  private final ShardKey key;
  private final String uniqueKey;
  private final Map<BigDecimal, Integer> destinations = new HashMap<>();
  private final Map<BigDecimal, Integer> elsewhere = new HashMap<>();

  private GivenIds(Execution execution, Definition table, ShardKey key, String uniqueKey) {
    this.execution = execution;
    this.table = table;
    this.key = key;
    this.uniqueKey = uniqueKey;
  }

  /** Null where each shard can enforce the table's unique keys by itself. */
  static @Nullable GivenIds of(Execution execution, Definition table, @Nullable ShardKey key) {
    Column id = table.autoIncrement();
    if (key == null || id == null || key.column().autoIncrement()) {
      return null;
    }
    return table.uniqueKeys().stream()
        .filter(unique -> unique.parts() == 1 && unique.columns().contains(id.name()))
        .findFirst()
        .map(unique -> new GivenIds(execution, table, key, unique.name()))
        .orElse(null);
  }

  /** A value as an AUTO_INCREMENT column stores it. */
  static BigDecimal number(Definition table, Object value) throws SQLException {
    if (value instanceof Long whole) {
      return BigDecimal.valueOf(whole);
    }
    try {
      BigDecimal number = new BigDecimal(value.toString().strip());
      if (Math.abs(number.scale()) <= MOST_DIGITS) {
        return number.setScale(
            0, value instanceof Double ? RoundingMode.HALF_EVEN : RoundingMode.HALF_UP);
      }
    } catch (NumberFormatException e) {
      // Refused below, without the exception, whose message may show the value.
    }
    throw Errors.refused(
        "The id given for a row of "
            + table.name()
            + " is not a number. Give a whole number, or NULL to have one generated.");
  }

  /** Notes a row that is bound for a shard. */
  void add(BigDecimal id, int shard) {
    Integer first = destinations.putIfAbsent(id, shard);
    if (first != null && first != shard) {
      elsewhere.put(id, first);
    }
  }

  /** The ids that a row on, or bound for, another shard has too, with that shard. */
  Map<BigDecimal, Integer> findDuplicates() throws SQLException {
    BitSet shards = (BitSet) key.shards().clone();
    if (destinations.values().stream().distinct().count() == 1) {
      shards.clear(destinations.values().iterator().next());
    }
    if (destinations.isEmpty() || shards.isEmpty()) {
      return elsewhere;
    }
    String id = Names.quote(Objects.requireNonNull(table.autoIncrement()).name());
    String list =
        destinations.keySet().stream()
            .map(BigDecimal::toPlainString)
            .collect(Collectors.joining(","));
    List<Link> links = execution.shards.links(shards, execution.session::current);
    try {
      List<ResultSet> found =
          Shards.values(
              execution.shards.attempt(
                  links,
                  execution.shards.unlimited(),
                  false,
                  link -> {
                    boolean inSnapshot = !link.isAside() && execution.session.isInTransaction();
                    String sql =
                        "SELECT "
                            + id
                            + " FROM "
                            + qualified(link.shard().database())
                            + " WHERE "
                            + id
                            + " IN ("
                            + list
                            + ")";
                    return execution.shards.query(
                        link, Text.of(sql + (inSnapshot ? " LOCK IN SHARE MODE" : "")));
                  }));
      for (int i = 0; i < links.size(); i++) {
        int shard = links.get(i).shard().index();
        while (found.get(i).next()) {
          BigDecimal taken = found.get(i).getBigDecimal(1);
          if (destinations.getOrDefault(taken, shard) != shard) {
            elsewhere.put(taken, shard);
          }
        }
      }
      return elsewhere;
    } finally {
      links.forEach(execution.session::release);
    }
  }

  private String qualified(String database) {
    return Names.quote(database) + "." + Names.quote(table.name());
  }

  /** The statement that removes the row with an id, for REPLACE. */
  Text delete(BigDecimal id, int shard) {
    String column = Names.quote(Objects.requireNonNull(table.autoIncrement()).name());
    return Text.of(
        "DELETE FROM "
            + qualified(execution.shard(shard).database())
            + " WHERE "
            + column
            + " = "
            + id.toPlainString());
  }

  /** The error that one server would give. */
  SQLException duplicate(BigDecimal id) {
    boolean namesTable =
        !execution.sql().dialect().mariaDb() && execution.sql().dialect().version() >= 80019;
    return new SQLIntegrityConstraintViolationException(
        "Duplicate entry '"
            + id.toPlainString()
            + "' for key '"
            + (namesTable ? table.name() + "." : "")
            + uniqueKey
            + "'",
        "23000",
        1062);
  }
}
