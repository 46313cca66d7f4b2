package dev.averti.exec;

import dev.averti.map.Shard;
import dev.averti.plan.Insert;
import dev.averti.plan.Insert.OnDuplicate;
import dev.averti.plan.Template;
import dev.averti.plan.Template.Hole;
import dev.averti.plan.Template.Text;
import dev.averti.schema.Definition;
import dev.averti.schema.ParentKey;
import dev.averti.schema.ShardKey;
import dev.averti.session.Work;
import dev.averti.sql.Expr;
import dev.averti.support.Errors;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each row of an {@link Insert} its id and its shard, for an {@link Insertion} or a batch.
 */
final class Inserts {
  /** Stands for the shard of a reference table's row. */
  static final int EVERYWHERE = -1;

  /**
   * A row and where it goes.
   *
   * @param id null if the table has none
   * @param keyless whether it goes home to wait for a key, and so is no write yet
   */
  record Placed(
      int number,
      Insert.Row row,
      int shard,
      @Nullable BigDecimal id,
      boolean generated,
      boolean keyless) {}

  final Execution execution;
  final Insert insert;
  private final Definition table;
  private final Map<Hole, Object> fills = new HashMap<>();
  final List<Placed> rows = new ArrayList<>();

  final @Nullable GivenIds ids;
  final Locator locator;
  final Orphans orphans;
  final IndexedInsert indexed;
  private boolean keepsText;

  /** For a statement that is only explained. */
  Inserts(Execution execution, Insert insert) throws SQLException {
    this(
        execution,
        insert,
        new Locator(execution, insert.table(), insert.key(), false),
        new HashMap<>(),
        EVERYWHERE);
  }

  /**
   * Places the rows, which uses up ids but changes nothing else.
   *
   * @param idsByTable what the statements of a batch have in common
   * @param near the shard that earlier statements of its transaction are bound for, or negative
   */
  Inserts(
      Execution execution,
      Insert insert,
      Locator locator,
      Map<String, GivenIds> idsByTable,
      int near)
      throws SQLException {
    this.locator = locator;
    this.orphans = new Orphans(execution, insert.orphaning());
    this.indexed = new IndexedInsert(execution, insert);
    this.execution = execution;
    this.insert = insert;
    this.table = insert.table();
    if (table.autoIncrement() != null && !idsByTable.containsKey(table.name())) {
      idsByTable.put(table.name(), new GivenIds(execution, table, insert.key()));
    }
    this.ids = idsByTable.get(table.name());
    String sqlMode = execution.executor.sqlMode();
    List<@Nullable BigDecimal> given = givenIds(execution, insert, ids);
    List<BigDecimal> generated = generate(given, near);
    Parameters parameters = execution.parameters;
    int bound = parameters == null ? 0 : parameters.count();
    Parameters withIds =
        parameters == null || generated.isEmpty() ? parameters : parameters.copy(generated.size());
    execution.parameters = withIds;
    expectParents(execution, insert, locator);
    for (int i = 0; i < given.size(); i++) {
      Insert.Row row = insert.rows().get(i);
      if (given.get(i) != null || ids == null) {
        place(row, given.get(i), false, sqlMode, near);
        continue;
      }
      int at = bound + fills.size();
      BigDecimal id = generated.get(fills.size());
      // As a parameter, the id leaves the text the same, so that rows can share a batch.
      if (withIds != null) {
        // Both ends handle a long faster than a decimal.
        if (id.precision() < 19) {
          long value = id.longValue();
          withIds.set(at, value, (statement, index) -> statement.setLong(index, value));
        } else {
          withIds.set(at, id, (statement, index) -> statement.setBigDecimal(index, id));
        }
      }
      Object fill = withIds == null ? id.toPlainString() : (Object) at;
      fills.put(row.generatedId(), execution.isDryRun() ? "<new id>" : fill);
      place(row, id, true, sqlMode, near);
    }
  }

  static Results run(Execution execution, Insert insert) throws SQLException {
    execution.expect(false);
    return UniqueValues.retrying(
        execution, insert.indexing().hasUnique(), () -> besideCopies(execution, insert));
  }

  private static Results besideCopies(Execution execution, Insert insert) throws SQLException {
    if (!execution.topology.map().hasCopies()) {
      return locating(execution, insert);
    }
    boolean copied = MoveCopies.mayExist(execution, insert.table());
    return MoveCopies.doubting(
        insert.table(),
        e ->
            insert.key() == null
                ? e.getErrorCode() == MoveCopies.STILL_REFERENCED
                : copied && MoveCopies.mayBeOfCopy(execution, insert.table(), e),
        () -> locating(execution, insert));
  }

  private static Results locating(Execution execution, Insert insert) throws SQLException {
    if (!(insert.key() instanceof ParentKey link)) {
      return run(execution, insert, new Locator(execution, insert.table(), insert.key(), false));
    }
    boolean presumes =
        insert.onDuplicate() == OnDuplicate.FAIL && insert.hintedShard() == ShardKey.UNKNOWN;
    return Locator.run(
        execution,
        insert.table(),
        link,
        insert.ignoresErrors(),
        presumes,
        locator -> run(execution, insert, locator));
  }

  private static Results run(Execution execution, Insert insert, Locator locator)
      throws SQLException {
    Map<String, GivenIds> ids = new HashMap<>();
    try {
      Inserts inserts = new Inserts(execution, insert, locator, ids, EVERYWHERE);
      try {
        return new Insertion(inserts).run();
      } catch (SQLException e) {
        throw inserts.indexed.confirm(e, inserts.rows);
      }
    } finally {
      ids.values().forEach(GivenIds::close);
    }
  }

  /** Tells a locator of the parents that a statement names, so that one search finds them all. */
  static void expectParents(Execution execution, Insert insert, Locator locator)
      throws SQLException {
    if (insert.key() instanceof ParentKey key) {
      for (Insert.Row row : insert.rows()) {
        locator.expect(row.keyValue(key, execution));
      }
      for (Expr.Value reassigned : insert.reassignedKeys()) {
        locator.expect(execution.valueOf(reassigned));
      }
    }
  }

  private void place(
      Insert.Row row, @Nullable BigDecimal id, boolean generated, String sqlMode, int near)
      throws SQLException {
    ShardKey key = insert.key();
    int shard = EVERYWHERE;
    boolean keyless = false;
    if (key != null) {
      Object value = row.keyValue(key, execution, generated ? id : null);
      shard = shardOf(value, sqlMode, near);
      // A child of a row that waits for its key waits too.
      keyless =
          shard == execution.home().index()
              && execution.session.isInTransaction()
              && insert.addsRowsOnly()
              && (value == null
                  ? key.column().nullable()
                  : key instanceof ParentKey && execution.written().work(shard).isProvisional());
    }
    rows.add(new Placed(rows.size(), row, shard, id, generated, keyless));
    if (ids != null && id != null) {
      ids.place(id, shard);
    }
  }

  /** What it means to the transaction that these of its rows have been written. */
  UnaryOperator<Work> work(List<Placed> some) {
    return insert.addsRowsOnly()
        ? work -> work.inserting(some.size(), keyless(some))
        : Work::withChange;
  }

  private static int keyless(List<Placed> some) {
    int count = 0;
    for (Placed row : some) {
      count += row.keyless ? 1 : 0;
    }
    return count;
  }

  /** Whether any of its rows counts as a write. */
  boolean writes() {
    return keyless(rows) < rows.size();
  }

  /** Null for each row whose id is to be generated, or that has none. */
  static List<@Nullable BigDecimal> givenIds(
      Execution execution, Insert insert, @Nullable GivenIds ids) throws SQLException {
    String sqlMode = execution.executor.sqlMode();
    List<@Nullable BigDecimal> given = new ArrayList<>();
    for (Insert.Row row : insert.rows()) {
      Object value = row.id() == null ? null : execution.valueOf(row.id());
      BigDecimal id = value == null ? null : GivenIds.number(insert.table(), value);
      if (ids == null
          || id == null
          || (id.signum() == 0 && !sqlMode.contains("NO_AUTO_VALUE_ON_ZERO"))) {
        given.add(null);
      } else {
        ids.give(execution, id);
        given.add(id);
      }
    }
    return given;
  }

  private List<BigDecimal> generate(List<@Nullable BigDecimal> given, int near)
      throws SQLException {
    int count = Collections.frequency(given, null);
    if (ids == null || count == 0) {
      return List.of();
    } else if (execution.isDryRun()) {
      return Collections.nCopies(count, BigDecimal.ONE);
    }
    ids.announce();
    ShardKey key = insert.key();
    boolean hinted = insert.hintedShard() != ShardKey.UNKNOWN;
    int idPart = key == null ? -1 : key.columns().indexOf(table.autoIncrement());
    if (key == null || idPart < 0 || (execution.maySpanShards() && !hinted)) {
      return Ids.next(execution, ids.claim, table, count);
    }
    Shard written = execution.written().firstShard();
    int shard = hinted ? insert.hintedShard() : written == null ? near : written.index();
    List<Ids.Placing> unnumbered = new ArrayList<>();
    for (int i = 0; i < given.size(); i++) {
      Insert.Row row = insert.rows().get(i);
      int settled = key.shardStoring(row.keyValue(key, execution, given.get(i)));
      shard = shard < 0 ? settled : shard;
      if (given.get(i) == null) {
        unnumbered.add(
            new Ids.Placing(
                settled >= 0, id -> key.shardStoring(row.keyValue(key, execution, id))));
      }
    }
    return key.isOrdered(idPart)
        ? Ids.nextInOneRange(execution, ids.claim, table, unnumbered)
        : Ids.nextOn(execution, ids.claim, table, unnumbered, key.shards(), shard);
  }

  private int shardOf(@Nullable Object value, String sqlMode, int near) throws SQLException {
    int hinted = insert.hintedShard();
    int shard = locator.require(value, sqlMode, hinted);
    if (shard == Locator.NO_PARENT) {
      // Any shard will reject it, so it goes where it adds no shard to the transaction.
      Shard written = execution.written().firstShard();
      return IntStream.of(
              hinted,
              rows.isEmpty() ? near : rows.get(0).shard,
              written == null ? EVERYWHERE : written.index(),
              execution.home().index())
          .filter(choice -> choice >= 0)
          .findFirst()
          .orElseThrow();
    }
    if (insert.hintedShard() != ShardKey.UNKNOWN && insert.hintedShard() != shard) {
      throw Errors.refused(
          "A row for "
              + table.name()
              + " belongs on shard "
              + execution.shard(shard).name()
              + ", not on that of the hint's key. Remove the hint.");
    }
    for (Expr.Value reassigned : insert.reassignedKeys()) {
      if (locator.require(execution.valueOf(reassigned), sqlMode, shard) != shard) {
        throw cannotMove(table);
      }
    }
    return shard;
  }

  static SQLException cannotMove(Definition table) {
    return Errors.refused(
        "ON DUPLICATE KEY UPDATE cannot move a row of "
            + table.name()
            + " to another shard. Change its key with an UPDATE.");
  }

  /** The one shard of all the rows, or a negative number. */
  int shard() {
    int first = rows.get(0).shard;
    for (Placed row : rows) {
      if (row.shard != first) {
        return EVERYWHERE;
      }
    }
    return first;
  }

  /** Whether it can be sent with others, and have its indexes seen to after them all. */
  boolean suitsBatch(boolean undoable) {
    return !indexed.hasIndexes() || (undoable && insert.onDuplicate() == OnDuplicate.FAIL);
  }

  boolean generates() {
    return !fills.isEmpty();
  }

  /** After a batch of one statement whose rows may have met duplicates, sets LAST_INSERT_ID(). */
  static void noteIdUsed(List<Inserts> batch) throws SQLException {
    if (batch.isEmpty() || batch.get(0).insert.insertsEveryRow() || batch.get(0).ids == null) {
      return;
    }
    Set<BigDecimal> used =
        batch
            .get(0)
            .ids
            .stored(
                batch.stream()
                    .flatMap(one -> one.rows.stream())
                    .filter(Placed::generated)
                    .map(Placed::id)
                    .toList());
    for (Inserts one : batch) {
      one.noteFirst(one.rows.stream().filter(row -> used.contains(row.id)).toList());
    }
  }

  void noteFirst(List<Placed> inserted) {
    for (Placed row : inserted) {
      if (row.generated) {
        execution.diagnostics().insertId = Objects.requireNonNull(row.id).longValue();
        return;
      }
    }
  }

  Text text(List<Placed> some, int shard) throws SQLException {
    if (insert.listsColumns() && some.size() == rows.size() && !generates()) {
      return insert.whole().render(execution, execution.shard(shard));
    }
    Template.Output out =
        new Template.Output(execution, execution.shard(shard), fills).add(insert.head());
    for (int i = 0; i < some.size(); i++) {
      out.add(i == 0 ? "" : ",").add(some.get(i).row.text());
    }
    out.add(insert.tail());
    keepsText = !out.varies();
    return out.text();
  }

  /** Whether its text for a shard is sure to be that which an earlier statement wrote for it. */
  @SuppressWarnings("ReferenceEquality") // Executions of one plan and text share these.
  boolean isWrittenAs(@Nullable Inserts earlier) {
    return earlier != null
        && earlier.keepsText
        && earlier.insert == insert
        && earlier.execution.sql() == execution.sql()
        && earlier.fills.equals(fills);
  }

  /** A row that meets its duplicate by the id that children hold, on its own shard, keeps them. */
  boolean mayOrphan(boolean meetsOtherShards) {
    return orphans.arePossible() && (meetsOtherShards || !insert.keepsParents());
  }
}
