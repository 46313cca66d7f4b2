package dev.averti.exec;

import dev.averti.exec.Shards.Update;
import dev.averti.plan.Insert;
import dev.averti.plan.Insert.OnDuplicate;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Template;
import dev.averti.plan.Template.Hole;
import dev.averti.plan.Template.Text;
import dev.averti.schema.Definition;
import dev.averti.schema.ShardKey;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Session;
import dev.averti.sql.Expr;
import dev.averti.support.Errors;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Runs an {@link Insert}: gives each row its id and its shard, and sends each shard its own. */
final class Inserts {
  /** Stands for the shard of a reference table's row. */
  private static final int EVERYWHERE = -1;

  /** A row and where it goes. The id is null if the table has none. */
  record Placed(Insert.Row row, int shard, @Nullable BigDecimal id, boolean generated) {}

  private final Execution execution;
  private final Insert insert;
  private final Definition table;
  private final Map<Hole, Object> fills = new HashMap<>();
  final List<Placed> rows = new ArrayList<>();

  /** Places the rows, which uses up ids but changes nothing else. */
  Inserts(Execution execution, Insert insert) throws SQLException {
    this.execution = execution;
    this.insert = insert;
    this.table = insert.table();
    String sqlMode = execution.executor.sqlMode();
    List<@Nullable BigDecimal> given = givenIds(sqlMode);
    long missing =
        table.autoIncrement() == null ? 0 : given.stream().filter(Objects::isNull).count();
    long[] ids =
        missing == 0 || execution.isDryRun()
            ? LongStream.rangeClosed(1, missing).toArray()
            : Ids.next(execution, table, (int) missing);
    Parameters parameters = execution.parameters;
    int bound = parameters == null ? 0 : parameters.count();
    Parameters withIds =
        parameters == null || missing == 0 ? parameters : parameters.copy(ids.length);
    execution.parameters = withIds;
    int generated = 0;
    for (int i = 0; i < given.size(); i++) {
      Insert.Row row = insert.rows().get(i);
      if (given.get(i) != null || missing == 0) {
        rows.add(new Placed(row, shardOf(row, null, sqlMode), given.get(i), false));
        continue;
      }
      long id = ids[generated];
      // As a parameter, the id leaves the text the same, so that rows can share a batch.
      if (withIds != null) {
        withIds.set(bound + generated, id, (statement, index) -> statement.setLong(index, id));
      }
      Object fill = withIds == null ? Long.toString(id) : (Object) (bound + generated);
      fills.put(row.generatedId(), execution.isDryRun() ? "<new id>" : fill);
      generated++;
      rows.add(new Placed(row, shardOf(row, id, sqlMode), BigDecimal.valueOf(id), true));
    }
  }

  private List<@Nullable BigDecimal> givenIds(String sqlMode) throws SQLException {
    List<@Nullable BigDecimal> given = new ArrayList<>();
    for (Insert.Row row : insert.rows()) {
      Object value = row.id() == null ? null : execution.valueOf(row.id());
      BigDecimal id = value == null ? null : GivenIds.number(table, value);
      given.add(
          id != null && id.signum() == 0 && !sqlMode.contains("NO_AUTO_VALUE_ON_ZERO") ? null : id);
    }
    BigDecimal highest =
        given.stream().filter(Objects::nonNull).max(Comparator.naturalOrder()).orElse(null);
    if (highest != null && !execution.isDryRun()) {
      Ids.given(execution, table, highest);
    }
    return given;
  }

  private int shardOf(Insert.Row row, @Nullable Long generated, String sqlMode)
      throws SQLException {
    ShardKey key = insert.key();
    if (key == null) {
      return EVERYWHERE;
    }
    Object value;
    if (generated != null && key.column().autoIncrement()) {
      value = generated;
    } else {
      value = row.key() == null ? key.column().constantDefault() : execution.valueOf(row.key());
    }
    int shard = storing(key, table, value, sqlMode);
    if (insert.hintedShard() != ShardKey.UNKNOWN && insert.hintedShard() != shard) {
      throw Errors.refused(
          "A row for "
              + table.name()
              + " belongs on shard "
              + execution.shard(shard).name()
              + ", not on that of the hint's key. Remove the hint.");
    }
    for (Expr.Value reassigned : insert.reassignedKeys()) {
      if (storing(key, table, execution.valueOf(reassigned), sqlMode) != shard) {
        throw Errors.refused(
            "ON DUPLICATE KEY UPDATE cannot move a row of "
                + table.name()
                + " to another shard. Change its key with an UPDATE.");
      }
    }
    return shard;
  }

  static int storing(ShardKey key, Definition table, @Nullable Object value, String sqlMode)
      throws SQLException {
    int shard = key.shardStoring(value, sqlMode);
    if (shard == ShardKey.UNKNOWN) {
      throw Errors.refused(
          "The value for the shard key "
              + table.name()
              + "."
              + key.column().name()
              + " is not a valid "
              + key.column().type()
              + ", so its row's shard cannot be known. Give a value of that type.");
    }
    return shard;
  }

  /** The one shard of all the rows, or a negative number. */
  int shard() {
    int first = rows.get(0).shard;
    return rows.stream().allMatch(row -> row.shard == first) ? first : EVERYWHERE;
  }

  boolean generates() {
    return !fills.isEmpty();
  }

  /** Whether each row is either inserted or an error, so that its id is sure to be its key. */
  boolean insertsEveryRow() {
    return insert.onDuplicate() == OnDuplicate.FAIL || insert.onDuplicate() == OnDuplicate.REPLACE;
  }

  /** Notes the ids that rows give, to be looked for on the other shards. */
  void addGivenIds(GivenIds given, List<Placed> some) {
    for (Placed row : some) {
      if (row.id != null && !row.generated) {
        given.add(row.id, row.shard);
      }
    }
  }

  Text text(List<Placed> some, int shard) throws SQLException {
    if (some.size() == rows.size() && !generates()) {
      return insert.whole().render(execution, execution.shard(shard));
    }
    Template.Output out =
        new Template.Output(execution, execution.shard(shard), fills).add(insert.head());
    for (int i = 0; i < some.size(); i++) {
      out.add(i == 0 ? "" : ",").add(some.get(i).row.text());
    }
    return out.add(insert.tail()).text();
  }

  Results run() throws SQLException {
    execution.expect(false);
    Map<BigDecimal, Integer> duplicates = duplicates(rows);
    if (shard() >= 0 && duplicates.isEmpty() && !generates()) {
      if (insertsEveryRow()) {
        Writes.checkOneShard(execution, table.name(), shard());
      }
      return Writes.onOneShard(
          execution, table.name(), shard(), text(rows, shard()), Source.UNCHANGED);
    }
    if (insertsEveryRow() && insert.key() != null) {
      checkOneShard();
    }
    Writes writes = new Writes(execution, table.name());
    List<Placed> inserted = new ArrayList<>();
    List<String> keys = new ArrayList<>();
    boolean together = duplicates.isEmpty() && (insertsEveryRow() || !generates());
    if (shard() >= 0
        && !Writes.isSecond(execution, shard())
        && duplicates.isEmpty()
        && (together || rows.size() == 1)) {
      send(rows, writes, inserted, keys);
    } else {
      if (shard() < 0
          && (execution.effects().readsClock()
              || table.columns().stream()
                  .anyMatch(c -> c.computedDefault() || c.updatesItself()))) {
        execution.stopClock(Math.max(rows.get(0).shard, execution.home().index()));
      }
      execution.atomically(
          () -> together ? send(rows, writes, inserted, keys) : oneByOne(writes, inserted, keys));
    }
    inserted.stream()
        .filter(Placed::generated)
        .findFirst()
        .ifPresent(
            row -> execution.diagnostics().insertId = Objects.requireNonNull(row.id).longValue());
    return writes.results(keys);
  }

  private void checkOneShard() throws SQLException {
    int first = rows.get(0).shard;
    Writes.checkOneShard(execution, table.name(), first);
    for (Placed row : rows) {
      if (row.shard != first && !execution.maySpanShards()) {
        throw Session.crossShard(table.name(), execution.shard(first), execution.shard(row.shard));
      }
    }
  }

  private Map<BigDecimal, Integer> duplicates(List<Placed> some) throws SQLException {
    GivenIds given = GivenIds.of(execution, table, insert.key());
    if (given == null) {
      return Map.of();
    }
    addGivenIds(given, some);
    Map<BigDecimal, Integer> duplicates = given.findDuplicates();
    for (Placed row : insert.onDuplicate() == OnDuplicate.FAIL ? some : List.<Placed>of()) {
      if (duplicates.containsKey(row.id)) {
        throw given.duplicate(Objects.requireNonNull(row.id));
      }
    }
    return duplicates;
  }

  /** What becomes of each row depends on those before it, or must be known to report its id. */
  private Writes oneByOne(Writes writes, List<Placed> inserted, List<String> keys)
      throws SQLException {
    for (Placed row : rows) {
      Integer holder = duplicates(List.of(row)).get(row.id);
      if (holder != null) {
        GivenIds given = Objects.requireNonNull(GivenIds.of(execution, table, insert.key()));
        BigDecimal id = Objects.requireNonNull(row.id);
        if (insert.onDuplicate() == OnDuplicate.UPDATE) {
          throw Errors.refused(
              "An upsert on "
                  + table.name()
                  + " gives the id of a row whose shard key puts it on another shard. Give that row's key, or use UPDATE.");
        } else if (insert.onDuplicate() == OnDuplicate.IGNORE) {
          writes.warn(
              List.of(
                  new Condition(
                      "Warning", 1062, String.valueOf(given.duplicate(id).getMessage()))));
          continue;
        }
        writes.run(holder, given.delete(id, holder));
      }
      send(List.of(row), writes, inserted, keys);
    }
    return writes;
  }

  private Writes send(List<Placed> some, Writes writes, List<Placed> inserted, List<String> keys)
      throws SQLException {
    Map<Integer, List<Placed>> byShard = new TreeMap<>();
    some.forEach(row -> byShard.computeIfAbsent(row.shard, shard -> new ArrayList<>()).add(row));
    Update last = null;
    for (Map.Entry<Integer, List<Placed>> group : byShard.entrySet()) {
      last =
          group.getKey() == EVERYWHERE
              ? new Copies(execution, table, writes)
                  .write(insert.repeatable(), shard -> text(some, shard))
              : writes.run(group.getKey(), text(group.getValue(), group.getKey()));
    }
    long reported = Objects.requireNonNull(last).id();
    for (Placed row : some) {
      // Of a row that may have met a duplicate, the server reports the id that it ended up with.
      if (row.id != null
          && (insertsEveryRow() || some.size() > 1 || reported == row.id.longValue())) {
        inserted.add(row);
        keys.add(row.id.toPlainString());
      } else if (reported != 0) {
        keys.add(Long.toUnsignedString(reported));
      }
    }
    return writes;
  }
}
