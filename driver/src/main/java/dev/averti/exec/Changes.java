package dev.averti.exec;

import dev.averti.exec.Request.Expect;
import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.plan.Bindings;
import dev.averti.plan.Change;
import dev.averti.plan.Gather;
import dev.averti.plan.ImportedEnums;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.Merge;
import dev.averti.plan.Read;
import dev.averti.plan.Route;
import dev.averti.plan.Template.Hole;
import dev.averti.plan.Template.Text;
import dev.averti.schema.Definition;
import dev.averti.schema.GlobalIndex;
import dev.averti.schema.ParentKey;
import dev.averti.session.Diagnostics;
import dev.averti.sql.Expr;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import dev.averti.support.ServerErrors;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Change}. What counts is where rows change, not how the SQL looks. */
final class Changes {
  private final Execution execution;
  private final Change change;
  private final Definition table;
  private final Route.Reach reach;
  private final Relocation relocation;
  private final Orphans orphans;

  /** The one shard that has all the tables' rows that matter, or a negative number. */
  final int single;

  Changes(Execution execution, Change change) throws SQLException {
    this(execution, change, new Locator(execution, change.table(), change.key(), false));
  }

  Changes(Execution execution, Change change, Locator locator) throws SQLException {
    this.relocation = new Relocation(execution, change, locator);
    this.orphans = new Orphans(execution, change.orphaning());
    this.execution = execution;
    this.change = change;
    this.table = change.table();
    this.reach = change.route().reach(execution);
    int only = reach.single();
    boolean home = change.key() == null;
    this.single =
        only == Route.ANYWHERE
            ? (home ? execution.home().index() : execution.session.anyShard(true))
            : (home && only != execution.home().index() ? Route.SEVERAL : only);
  }

  /** The shard to which the statement can go whole and unchecked, or a negative number. */
  int plainShard() throws SQLException {
    return plainShard(single);
  }

  /** The same, given that this shard has all the rows that matter. */
  int plainShard(int shard) throws SQLException {
    boolean plain =
        shard >= 0
            && !change.reference()
            && change.newId() == null
            && !orphans.arePossible()
            && change.indexing().indexes().isEmpty()
            && (!execution.pursuit.mayMiss() || namesOneRow())
            && relocation.isPlain(shard);
    return plain ? shard : Route.SEVERAL;
  }

  Text whole(int shard) throws SQLException {
    return change.whole() != null
        ? change.whole().render(execution, execution.shard(shard))
        : Objects.requireNonNull(change.spread()).sql().render(execution, execution.shard(shard));
  }

  static Results run(Execution execution, Change change) throws SQLException {
    execution.expect(false);
    return UniqueValues.retrying(
        execution,
        change.indexing().hasUnique() && !change.assigned().isEmpty(),
        () -> pursuing(execution, change));
  }

  private static Results pursuing(Execution execution, Change change) throws SQLException {
    while (true) {
      try {
        return besideCopies(execution, change);
      } catch (Pursuit.Missed e) {
        execution.cancellation.check();
      }
    }
  }

  private static Results besideCopies(Execution execution, Change change) throws SQLException {
    if (!execution.topology.map().hasCopies()) {
      return locating(execution, change);
    }
    Definition table = change.table();
    boolean copied = MoveCopies.mayExist(execution, table);
    boolean identifies = change.newKey() != null || change.newId() != null;
    return MoveCopies.doubting(
        table,
        e ->
            change.reference()
                ? e.getErrorCode() == MoveCopies.STILL_REFERENCED
                : copied
                    && (identifies
                        ? e.getErrorCode() == ServerErrors.DUPLICATE
                        : MoveCopies.mayBeOfCopy(execution, table, e)),
        () -> locating(execution, change));
  }

  private static Results locating(Execution execution, Change change) throws SQLException {
    if (change.newKey() == null || !(change.key() instanceof ParentKey link)) {
      return new Changes(execution, change).run();
    }
    // A computed link is written unchecked, so no server would report its parent gone.
    boolean computed = Bindings.UNKNOWN.equals(change.newKey().value(execution));
    return Locator.run(
        execution,
        change.table(),
        link,
        computed,
        false,
        locator -> new Changes(execution, change, locator).run());
  }

  private boolean namesOneRow() throws SQLException {
    Change.Spread spread = change.spread();
    return spread != null && spread.unique() != null && spread.unique().namesOneRow(execution);
  }

  /** Only an id is sure to be unique across shards, with no index to ask. */
  private boolean namesOneId() throws SQLException {
    Change.Spread spread = change.spread();
    return single < 0
        && spread != null
        && spread.unique() != null
        && spread.unique().column().autoIncrement()
        && namesOneRow();
  }

  /** For a statement that has missed no row if it has changed any, and so needs no undoing. */
  private Results onOneShard(int shard) throws SQLException {
    Results results =
        Writes.onOneShard(execution, table.name(), shard, whole(shard), Source.UNCHANGED);
    if (execution.diagnostics().rowCount == 0 && execution.pursuit.findsMore()) {
      results.close();
      throw new Pursuit.Missed();
    }
    return results;
  }

  private Results run() throws SQLException {
    Change.Spread spread = change.spread();
    if (plainShard() >= 0 && (spread == null || !Writes.isSecond(execution, single))) {
      return onOneShard(single);
    }
    execution.checkScatter(reach);
    Gather imports = change.imports();
    if (imports != null && (single < 0 || change.reference())) {
      if (imports.parts().stream().allMatch(Gather.Part::stays)) {
        execution.shards.checkSyntax();
        throw Errors.refused(
            "A write to "
                + table.name()
                + " can read a temporary or system table only as WHERE id IN (SELECT ...), for integer or binary ids. Read the values first, and bind them.");
      }
      return ReadingWrite.run(execution, () -> withImports(imports));
    }
    Writes writes = new Writes(execution, table.name());
    if (change.reference()) {
      return onCopies(writes);
    }
    if (spread == null && single < 0) {
      throw Errors.refused(
          "This write to "
              + table.name()
              + " cannot be split between shards: it assigns variables, limits rows that it picks at"
              + " random, or changes tables that are not joined by their shard key. Give the key, or split it.");
    }
    Shard written = execution.written().firstShard();
    if (written != null
        && spread != null
        && namesOneId()
        && spread.targets().in(reach).get(written.index())
        // A miss would lock the gap that other transactions' waiting rows are bound for.
        && !execution.written().work(execution.home().index()).isProvisional()
        && !Writes.isSecond(execution, written.index())
        && plainShard(written.index()) >= 0) {
      // That shard is a candidate in any case, and if it has the row no other has.
      Diagnostics before = execution.diagnostics().copy();
      Results results =
          Writes.onOneShard(
              execution, table.name(), written.index(), whole(written.index()), Source.UNCHANGED);
      if (execution.diagnostics().rowCount > 0) {
        return results;
      }
      results.close();
      execution.diagnostics().set(before);
    }
    BitSet shards = Candidates.of(execution, change, reach, single, this::namesOneId);
    int first = shards.nextSetBit(0);
    if (shards.cardinality() == 1 && plainShard(first) >= 0) {
      return onOneShard(first);
    }
    if (shards.cardinality() > 1) {
      stopClock(execution, table, first);
    }
    execution.atomically(() -> onShards(texts(shards, spread), writes));
    return writes.results(List.of());
  }

  /**
   * Before a write that takes several statements, any of which may store the time. Copies must
   * agree even on what a trigger stores that the user may not see.
   */
  static void stopClock(Execution execution, Definition table, int shard) throws SQLException {
    if (execution.effects().readsClock()
        || !table.triggers().isEmpty()
        || execution.topology.catalog().mapped(table.name()) instanceof MappedTable.Reference
        || table.columns().stream().anyMatch(c -> c.computedDefault() || c.updatesItself())) {
      execution.stopClock(shard);
    }
  }

  private Results onCopies(Writes writes) throws SQLException {
    int home = execution.home().index();
    stopClock(execution, table, home);
    execution.atomically(
        () -> {
          if (new ReferenceCopies(execution, table, writes)
                  .write(change.repeatable(), this::whole)
                  .count()
              > 0) {
            checkNewIds(Set.of(home));
            orphans.checkAll();
          }
          return writes;
        });
    return writes.results(List.of());
  }

  /** Writes the rows that the statement needs from other shards into it, and runs that. */
  private Results withImports(Gather imports) throws SQLException {
    execution.stopClockIfRead(execution.home().index());
    for (Expr.Value value : change.enumTexts()) {
      Object text = execution.valueOf(value);
      if (text != null && !(text instanceof String)) {
        throw ImportedEnums.refusal();
      }
    }
    if (!imports.checked().get()) {
      execution.shards.checkSyntax();
      imports.checked().set(true);
    }
    execution.forWrite = true;
    RepeatedHours hours = new RepeatedHours();
    Map<Hole, String> copies =
        new Fetching(
                execution, imports, reach, execution.home().index(), execution.shards.unlimited())
            .run(true, (part, fields, rows) -> InlineTable.of(imports, part, fields, rows, hours));
    hours.check(execution);
    Text text = imports.finish().render(execution, execution.home(), copies);
    return execution.step(text, execution.request.options().forStep(), Expect.COUNT).run();
  }

  private Map<Integer, Text> texts(BitSet shards, Change.@Nullable Spread spread)
      throws SQLException {
    Map<Integer, Text> texts = new TreeMap<>();
    Change.Limit limit = spread == null ? null : spread.limit();
    if (spread == null || shards.cardinality() == 1) {
      for (int shard : shards.stream().toArray()) {
        texts.put(shard, whole(shard));
      }
    } else if (limit == null) {
      for (int shard : shards.stream().toArray()) {
        texts.put(shard, spread.sql().render(execution, execution.shard(shard)));
      }
    } else {
      long[] shares = choice(execution, table, limit).lockAndCount();
      for (int shard = 0; shard < shares.length; shard++) {
        if (shares[shard] > 0 || shard == shards.nextSetBit(0)) {
          Map<Hole, String> share = Map.of(limit.count(), Long.toString(shares[shard]));
          texts.put(shard, spread.sql().render(execution, execution.shard(shard), share));
        }
      }
    }
    return texts;
  }

  /** The query for the rows that a LIMIT picks. */
  static Merging choice(Execution execution, Definition table, Change.Limit limit)
      throws SQLException {
    Execution choice = execution.stepForWrite(limit.choice().render(execution, execution.home()));
    Merge merge = choice.plan.action() instanceof Read read ? read.merge() : null;
    if (merge == null) {
      throw Errors.refused(
          "The shards' rows of "
              + table.name()
              + " cannot be put in this ORDER BY's order for a write. Sort by columns, or give the shard key.");
    }
    Read read = (Read) choice.plan.action();
    return new Merging(choice, read, merge, read.route().reach(choice));
  }

  private Writes onShards(Map<Integer, Text> texts, Writes writes) throws SQLException {
    Change.Spread spread = change.spread();
    boolean oneRow = namesOneRow();
    // Running it where the row is not would lock the gap that such rows are bound for.
    List<Integer> shards = new ArrayList<>(texts.keySet());
    shards.sort(Comparator.comparing(shard -> !execution.written().work(shard).isProvisional()));
    Map<Integer, Long> changed = new TreeMap<>();
    IndexedChange indexed = new IndexedChange(execution, change, writes.indexes);
    for (int shard : shards) {
      Text text = Objects.requireNonNull(texts.get(shard));
      long count =
          oneRow && relocation.hasChangedNewRows()
              ? 0
              : orphans.checking(
                  shard,
                  spread,
                  () -> indexed.around(shard, () -> relocation.update(shard, text, writes)));
      if (count > 0) {
        changed.put(shard, count);
      }
    }
    if ((!oneRow || changed.isEmpty()) && execution.pursuit.findsMore()) {
      throw new Pursuit.Missed();
    }
    checkNewIds(changed.keySet());
    // Only now, or a row could move to a shard that is still to run, and be changed twice.
    for (Map.Entry<Integer, Long> part : changed.entrySet()) {
      relocation.move(part.getKey(), part.getValue(), writes);
    }
    GlobalIndex.Value repeated = writes.indexes.settle();
    if (repeated != null) {
      throw change.indexing().ignoresErrors()
          ? cannotSkip(repeated.index())
          : UniqueValues.duplicate(execution, repeated);
    }
    return writes;
  }

  static SQLException cannotSkip(GlobalIndex index) {
    return Errors.refused(
        "UPDATE IGNORE cannot skip a row whose duplicate in "
            + index
            + " is on another shard. Leave that row out.");
  }

  /** After the statement has set the AUTO_INCREMENT column on these shards. */
  private void checkNewIds(Set<Integer> shards) throws SQLException {
    if (change.newId() == null) {
      return;
    }
    try (GivenIds given = new GivenIds(execution, table, change.key())) {
      for (int shard : shards) {
        Object value =
            change.newId() instanceof Expr.Value id ? execution.valueOf(id) : highestId(shard);
        BigDecimal id = value == null ? BigDecimal.ZERO : GivenIds.number(table, value);
        given.give(execution, id);
        given.place(id, shard);
      }
      Set<BigDecimal> duplicates = given.findDuplicates().keySet();
      if (!duplicates.isEmpty()) {
        throw given.duplicate(duplicates.iterator().next());
      }
    }
  }

  private @Nullable BigDecimal highestId(int shard) throws SQLException {

    String id = Names.quote(Objects.requireNonNull(table.autoIncrement()).name());
    Text query = Text.of("SELECT MAX(" + id + ") FROM " + StoredRows.name(execution, table, shard));
    ResultSet row =
        Objects.requireNonNull(Lookup.ask(execution, Shards.only(shard), link -> query).get(shard));
    row.next();
    return row.getBigDecimal(1);
  }
}
