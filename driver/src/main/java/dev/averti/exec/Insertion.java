package dev.averti.exec;

import dev.averti.exec.Inserts.Placed;
import dev.averti.exec.Statements.Update;
import dev.averti.plan.Insert;
import dev.averti.plan.Insert.OnDuplicate;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Template.Text;
import dev.averti.schema.Catalog;
import dev.averti.schema.Definition;
import dev.averti.schema.GlobalIndex;
import dev.averti.schema.ShardKey;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Work;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import dev.averti.support.ServerErrors;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Sends each shard its rows of an INSERT, and deals with the duplicates that they have elsewhere.
 */
final class Insertion {
  private final Inserts placed;
  private final Execution execution;
  private final Insert insert;
  private final Definition table;
  private final List<Placed> rows;
  private final @Nullable GivenIds ids;
  private final IndexedInsert indexed;

  /** Whether a row may meet its duplicate in a global index, and not fail of it. */
  private boolean meetsOthers;

  Insertion(Inserts placed) {
    this.placed = placed;
    this.execution = placed.execution;
    this.insert = placed.insert;
    this.table = insert.table();
    this.rows = placed.rows;
    this.ids = placed.ids;
    this.indexed = placed.indexed;
  }

  Results run() throws SQLException {
    Map<BigDecimal, Integer> duplicates = duplicates();
    if (insert.insertsEveryRow() && insert.key() != null) {
      checkOneShard();
    }
    meetsOthers = indexed.mayMeetOthers(rows);
    boolean mayOrphan = placed.mayOrphan(meetsOthers || !duplicates.isEmpty());
    boolean plain =
        placed.shard() >= 0 && !indexed.hasIndexes() && duplicates.isEmpty() && !mayOrphan;
    if (plain && !placed.generates()) {
      Text text = placed.text(rows, placed.shard());
      return insert.addsRowsOnly()
          ? Writes.inserting(execution, placed.shard(), text, placed.work(rows))
          : Writes.onOneShard(execution, table.name(), placed.shard(), text, Source.UNCHANGED);
    }
    Writes writes = new Writes(execution, table.name());
    List<Placed> inserted = new ArrayList<>();
    List<String> keys = new ArrayList<>();
    boolean together =
        duplicates.isEmpty() && !meetsOthers && (insert.insertsEveryRow() || !placed.generates());
    if (plain
        && (insert.addsRowsOnly() || !Writes.isSecond(execution, placed.shard()))
        && (together || rows.size() == 1)) {
      send(rows, writes, inserted, keys);
    } else {
      if (placed.shard() < 0 || !together) {
        Changes.stopClock(
            execution,
            table,
            insert.key() == null ? execution.home().index() : rows.get(0).shard());
      }
      execution.atomically(
          () -> {
            if (together) {
              send(rows, writes, inserted, keys);
            } else {
              oneByOne(duplicates.keySet(), writes, inserted, keys);
            }
            indexed.settle(writes.indexes);
            if (mayOrphan) {
              placed.orphans.checkAll();
            }
            return writes;
          });
    }
    placed.noteFirst(inserted);
    return writes.results(keys);
  }

  private void checkOneShard() throws SQLException {
    int first = Inserts.EVERYWHERE;
    for (Placed row : rows) {
      if (!row.keyless() && first == Inserts.EVERYWHERE) {
        first = row.shard();
        Writes.checkOneShard(execution, table.name(), first);
      } else if (!row.keyless() && row.shard() != first && !execution.maySpanShards()) {
        throw Writes.crossShard(table.name(), execution.shard(first), execution.shard(row.shard()));
      }
    }
  }

  private Map<BigDecimal, Integer> duplicates() throws SQLException {
    if (ids == null) {
      return Map.of();
    }
    Map<BigDecimal, Integer> duplicates = ids.findDuplicates();
    for (Placed row : insert.onDuplicate() == OnDuplicate.FAIL ? rows : List.<Placed>of()) {
      if (duplicates.containsKey(row.id())) {
        SqlLayerKeys.requireParents(placed, row);
        throw ids.duplicate(Objects.requireNonNull(row.id()));
      }
    }
    // A row that is left out, or that updates its duplicate, never reaches its own shard.
    boolean diverted =
        insert.onDuplicate() == OnDuplicate.IGNORE || insert.onDuplicate() == OnDuplicate.UPDATE;
    ids.refuseCopies(diverted && rows.size() == 1 ? duplicates.keySet() : Set.of());
    return duplicates;
  }

  /** What becomes of each row depends on those before it, or must be known to report its id. */
  private Writes oneByOne(
      Set<BigDecimal> duplicates, Writes writes, List<Placed> inserted, List<String> keys)
      throws SQLException {
    for (int i = 0; i < rows.size(); i++) {
      // LAST_INSERT_ID() needs only the first id that was used.
      if (duplicates.isEmpty()
          && !meetsOthers
          && !execution.request.options().returnsKeys
          && inserted.stream().anyMatch(Placed::generated)) {
        return send(rows.subList(i, rows.size()), writes, inserted, keys);
      }
      Placed row = rows.get(i);
      List<Duplicate> others = duplicatesOf(row, duplicates);
      if (!others.isEmpty() && insert.onDuplicate() == OnDuplicate.IGNORE) {
        String message = String.valueOf(others.get(0).error().getMessage());
        writes.warn(List.of(new Condition("Warning", ServerErrors.DUPLICATE, message)));
        continue;
      } else if (insert.onDuplicate() == OnDuplicate.REPLACE) {
        for (Duplicate other : others) {
          SqlLayerKeys.requireChildless(
              execution, table, other.shard(), other.columns(), other.condition());
        }
        for (Duplicate other : others) {
          String name = StoredRows.name(execution, table, other.shard());
          writes.run(other.shard(), Text.of("DELETE FROM " + name + " WHERE " + other.condition()));
        }
      } else if (!others.isEmpty() && updateOn(others.get(0), row, writes, keys)) {
        continue;
      }
      send(List.of(row), writes, inserted, keys);
      if (meetsOthers) {
        indexed.settle(writes.indexes);
      }
    }
    return writes;
  }

  /** The rows on other shards that a row meets, those that a server would meet first ahead. */
  private List<Duplicate> duplicatesOf(Placed row, Set<BigDecimal> repeatedIds)
      throws SQLException {
    List<Duplicate> others = new ArrayList<>(meetsOthers ? indexed.duplicates(row) : List.of());
    BigDecimal id = row.id();
    Integer holder =
        ids != null && id != null && repeatedIds.contains(id) ? ids.holder(id, row.shard()) : null;
    if (ids != null && id != null && holder != null) {
      others.add(
          new Duplicate(
              holder, ids.columns(), ids.finding(id), ids.duplicate(id), ids.isCheckedFirst()));
    }
    others.sort(Comparator.comparing(other -> !other.isCheckedFirst()));
    return others;
  }

  /** Upserts a row on the shard of its duplicate, and says whether that still had it. */
  private boolean updateOn(Duplicate other, Placed row, Writes writes, List<String> keys)
      throws SQLException {
    int holder = other.shard();
    ShardKey key = Objects.requireNonNull(insert.key());
    boolean rekeys = checkUpsertElsewhere(execution, insert, other.isCheckedFirst());
    Writes.checkOneShard(execution, table.name(), holder);
    String condition = other.condition();
    if (StoredRows.read(execution, table, holder, condition, true).rows().isEmpty()) {
      return false;
    }
    Text text = placed.text(List.of(row), holder);
    boolean missesParent = SqlLayerKeys.missParent(execution, table);
    SQLException parentless = null;
    Update update;
    try {
      update = writes.send(holder, text, execution.state());
    } catch (SQLException e) {
      if (!(rekeys || missesParent) || e.getErrorCode() != ServerErrors.NO_REFERENCED_ROW) {
        throw e;
      }
      SqlLayerKeys.requireParents(placed, row);
      // Its new parent may be on the shard to which it goes, where it will be checked.
      parentless = e;
      update = writes.send(holder, text, execution.state().with(ForeignKeys.CHECKS, "0"));
    }
    if (writes.count(update).count() > 0) {
      writes.note(holder, Work::withChange);
    }
    indexed.noteUpdate(row, holder, writes.indexes);
    if (update.id() != 0) {
      keys.add(Long.toUnsignedString(update.id()));
    }
    StoredRows misplaced = StoredRows.misplaced(execution, table, key, holder, condition);
    if (parentless != null && misplaced.rows().isEmpty()) {
      if (!missesParent) {
        throw parentless;
      } else if (SqlLayerKeys.needsChecks(insert)) {
        throw meetsOtherShard(table);
      }
    }
    new RowMove(execution, writes, holder, false)
        .run(table, key, placed.locator, misplaced, parentless != null);
    GlobalIndex.Value repeated = writes.indexes.settle();
    if (repeated != null) {
      throw insert.ignoresErrors()
          ? meetsOtherShard(table)
          : UniqueValues.duplicate(execution, repeated);
    }
    return true;
  }

  private Writes send(List<Placed> some, Writes writes, List<Placed> inserted, List<String> keys)
      throws SQLException {
    Map<Integer, List<Placed>> byShard = new TreeMap<>();
    some.forEach(row -> byShard.computeIfAbsent(row.shard(), shard -> new ArrayList<>()).add(row));
    Update last = null;
    for (Map.Entry<Integer, List<Placed>> group : byShard.entrySet()) {
      last =
          group.getKey() == Inserts.EVERYWHERE
              ? new ReferenceCopies(execution, table, writes)
                  .write(insert.repeatable(), shard -> placed.text(some, shard))
              : writes.run(
                  group.getKey(),
                  placed.text(group.getValue(), group.getKey()),
                  placed.work(group.getValue()),
                  group.getValue().size() == rows.size());
    }
    indexed.note(some, writes.indexes);
    long reported = Objects.requireNonNull(last).id();
    for (Placed row : some) {
      // Of a row that may have met a duplicate, the server reports the id that it ended up with.
      if (row.id() != null
          && (insert.insertsEveryRow() || some.size() > 1 || reported == row.id().longValue())) {
        inserted.add(row);
        keys.add(row.id().toPlainString());
      } else if (reported != 0) {
        keys.add(Long.toUnsignedString(reported));
      }
    }
    return writes;
  }

  /**
   * For an upsert whose duplicate is on another shard. Says whether it sets a key that has a
   * foreign key.
   */
  static boolean checkUpsertElsewhere(Execution execution, Insert insert, boolean isCheckedFirst)
      throws SQLException {
    Definition table = insert.table();
    ShardKey key = Objects.requireNonNull(insert.key());
    Catalog catalog = execution.topology.catalog();
    boolean rekeys =
        key.columns().stream().anyMatch(c -> insert.assigned().contains(Names.fold(c.name())))
            && ForeignKeys.pointsAtParent(catalog, table);
    boolean missesParent = SqlLayerKeys.missParent(execution, table);

    if (!isCheckedFirst
        || (missesParent && !rekeys && SqlLayerKeys.needsChecks(insert))
        || ((rekeys || missesParent)
            && (insert.ignoresErrors()
                || ForeignKeys.cascades(catalog, table, insert.assigned())))) {
      throw meetsOtherShard(table);
    }
    return rekeys;
  }

  private static SQLException meetsOtherShard(Definition table) {
    return Errors.refused(
        "An upsert on "
            + table.name()
            + " gives the id or unique value of a row whose shard key puts it on another shard. Give that row's key, or use UPDATE.");
  }
}
