package dev.averti.exec;

import dev.averti.plan.Indexing;
import dev.averti.plan.Insert;
import dev.averti.plan.Insert.OnDuplicate;
import dev.averti.schema.Definition;
import dev.averti.schema.GlobalIndex.Value;
import dev.averti.schema.ShardKey;
import dev.averti.session.KeysWritten;
import dev.averti.sql.Expr;
import dev.averti.support.Errors;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What {@link Inserts} would do and refuse, if each key had a shard to itself. */
final class RehearsedInsert {
  private final Rehearsal rehearsal;
  private final Execution step;
  private final Insert insert;
  private final Definition table;
  private final KeyPlaces keys;
  private final KeysWritten written;

  RehearsedInsert(Rehearsal rehearsal, Execution step, Insert insert) {
    this.rehearsal = rehearsal;
    this.step = step;
    this.insert = insert;
    this.table = insert.table();
    this.keys = new KeyPlaces(rehearsal, step);
    this.written = rehearsal.written;
  }

  void judge() throws SQLException {
    rehearsal.table = table.name();
    rehearsal.mayChangeNothing = !insert.insertsEveryRow();
    RehearsedChange.checkOrphans(rehearsal, new Orphans(step, insert.orphaning()));
    List<@Nullable BigDecimal> ids = givenIds();
    ShardKey key = insert.key();
    if (key == null) {
      ReferenceCopies.check(step, table, insert.repeatable());
      return;
    }
    Map<Integer, String> bound = new LinkedHashMap<>();
    Map<Integer, Insert.Row> generated = new LinkedHashMap<>();
    int idPart = table.autoIncrement() == null ? -1 : key.columns().indexOf(table.autoIncrement());
    for (int i = 0; i < ids.size(); i++) {
      Object value = insert.rows().get(i).keyValue(key, step, ids.get(i));
      if (idPart >= 0 && ids.get(i) == null && (key.isId() || !keys.isSettled(key, value))) {
        generated.put(i, insert.rows().get(i));
        continue;
      }
      String place = keys.assigned(table, key, value);
      if (!place.equals(KeyPlaces.NOWHERE)) {
        checkStays(key, place);
        bound.put(i, place);
      }
    }
    if (!generated.isEmpty()) {
      String place =
          generate(key, key.isOrdered(idPart), List.copyOf(generated.values()), bound.values());
      generated.keySet().forEach(row -> bound.put(row, place));
    }
    List<String> places = new ArrayList<>();
    for (Map.Entry<Integer, String> row : bound.entrySet()) {
      places.add(displaces(key, row.getKey(), ids.get(row.getKey()), row.getValue()));
    }
    Set<String> distinct = new LinkedHashSet<>(places);
    if (insert.onDuplicate() == OnDuplicate.IGNORE && distinct.size() > 1 && generated.isEmpty()) {
      keys.countOnlyChanged(table, key, "TRUE", distinct);
    } else {
      places.forEach(this::add);
    }
  }

  private List<@Nullable BigDecimal> givenIds() throws SQLException {
    GivenIds given = table.autoIncrement() == null ? null : new GivenIds(step, table, insert.key());
    List<@Nullable BigDecimal> ids = Inserts.givenIds(step, insert, given);
    if (given != null && ids.contains(null)) {
      Ids.stride(step, table);
    }
    return ids;
  }

  private void checkStays(ShardKey key, String place) throws SQLException {
    if (step.plan.hints().key() != null
        && key.root().columns().size() == 1
        && !keys.ofHint(key).equals(place)) {
      throw Errors.refused(
          "A row for " + table.name() + " has another key than the hint. Remove the hint.");
    }
    for (Expr.Value reassigned : insert.reassignedKeys()) {
      if (!keys.assigned(table, key, step.valueOf(reassigned)).equals(place)) {
        throw Inserts.cannotMove(table);
      }
    }
  }

  /** What finds a row's duplicate, and whether a server would look for that one first. */
  private record Rival(List<String> columns, String condition, boolean isCheckedFirst) {}

  private List<Rival> rivals(ShardKey key, int row, @Nullable BigDecimal id) throws SQLException {
    List<Rival> rivals = new ArrayList<>();
    GivenIds given = id == null ? null : new GivenIds(step, table, key);
    if (id != null && given != null && given.spanShards()) {
      rivals.add(new Rival(given.columns(), given.finding(id), given.isCheckedFirst()));
    }
    Indexing indexing = insert.indexing();
    for (Value value : indexing.hasUnique() ? indexing.values(row, step, id) : List.<Value>of()) {
      if (value.index().uniqueKey() != null) {
        boolean first = new IndexedInsert(step, insert).isCheckedFirst(value.index(), id == null);
        rivals.add(new Rival(IndexedInsert.columns(value), value.condition(), first));
      }
    }
    rivals.sort(Comparator.comparing(rival -> !rival.isCheckedFirst));
    return rivals;
  }

  /** Where a row is written, given that one of another key may have its id or a unique value. */
  private String displaces(ShardKey key, int row, @Nullable BigDecimal id, String place)
      throws SQLException {
    boolean upsert = insert.onDuplicate() == OnDuplicate.UPDATE;
    if (!upsert && insert.onDuplicate() != OnDuplicate.REPLACE) {
      return place;
    }
    for (Rival rival : rivals(key, row, id)) {
      for (String holder : keys.where(table, key, rival.condition)) {
        if (holder.equals(place)) {
          continue;
        } else if (!upsert) {
          new Orphans(step, insert.orphaning()).checkChildless(rival.condition);
          SqlLayerKeys.requireChildless(step, table, 0, rival.columns, rival.condition);
          rehearsal.change(holder);
          continue;
        }
        Insertion.checkUpsertElsewhere(step, insert, rival.isCheckedFirst);
        Rehearsal.Check inner = rehearsal.check;
        rehearsal.needsUndo = true;
        rehearsal.check =
            write -> {
              long count = inner.around(write);
              keys.where(table, key, rival.condition).forEach(rehearsal::change);
              return count;
            };
        return holder;
      }
    }
    return place;
  }

  /**
   * The driver would skip ids until they fell on the shard that is being written, as it cannot in a
   * range.
   */
  private String generate(
      ShardKey key, boolean ranged, List<Insert.Row> rows, Collection<String> others)
      throws SQLException {
    Set<String> near = written.writers();
    near.addAll(others);
    String place =
        step.plan.hints().key() != null
            ? keys.ofHint(key)
            : near.isEmpty() || ranged ? UUID.randomUUID().toString() : near.iterator().next();
    checkStays(key, place);
    long increment = Ids.stride(step, table).increment();
    Rehearsal.Check inner = rehearsal.check;
    rehearsal.check =
        write -> {
          long changed = inner.around(write);
          for (int i = 0; i < Math.min(rows.size(), changed); i++) {
            long id = step.diagnostics().insertId + i * increment;
            written.join(keys.of(key, rows.get(i).keyValue(key, step, id)), place);
          }
          return changed;
        };
    return place;
  }

  private void add(String place) {
    if (insert.addsRowsOnly()) {
      rehearsal.insert(place, table.name());
    } else {
      rehearsal.change(place);
    }
  }
}
