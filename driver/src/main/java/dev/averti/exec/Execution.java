package dev.averti.exec;

import dev.averti.cluster.Topology;
import dev.averti.exec.Plans.Planned;
import dev.averti.exec.Request.Expect;
import dev.averti.map.Shard;
import dev.averti.metrics.Trace;
import dev.averti.plan.Action;
import dev.averti.plan.Change;
import dev.averti.plan.ConnectionKey;
import dev.averti.plan.Control;
import dev.averti.plan.Effects;
import dev.averti.plan.Insert;
import dev.averti.plan.Places;
import dev.averti.plan.Plan;
import dev.averti.plan.Read;
import dev.averti.plan.Route;
import dev.averti.plan.SchemaChange;
import dev.averti.plan.SourceLocks;
import dev.averti.plan.Template.Text;
import dev.averti.schema.GlobalIndex;
import dev.averti.session.State;
import dev.averti.session.Written;
import dev.averti.support.Errors;
import dev.averti.support.SqlSupplier;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One run of one statement: its plan, and what the steps that it takes share. */
final class Execution extends StatementValues {
  /** A statement is rewritten at most a few times before it can be sent. */
  private static final int MOST_STEPS_DEEP = 8;

  final Topology topology;
  final Plan plan;
  final Cancellation cancellation;
  final Shards shards;

  /** Whether it reads for a write, and so must see the latest rows rather than a snapshot. */
  boolean forWrite;

  /** Set in a rehearsal's shadow and its steps. */
  private @Nullable Rehearsal rehearsal;

  private final @Nullable Execution parent;
  private final int depth;
  private boolean meetsNoCopies;

  /** Whether only the keys that the statement gives count, and not the connection's. */
  private boolean provesKeys;

  /** What global indexes have told it; null until one is asked. */
  @Nullable IndexLookup indexes;

  final Pursuit pursuit = new Pursuit(this);

  private @Nullable String clock;

  Execution(
      Executor executor,
      Request request,
      Planned planned,
      Cancellation cancellation,
      @Nullable Execution parent) {
    super(executor, request, planned.sql());
    this.topology = session.topology();

    this.plan = planned.plan();
    this.cancellation = cancellation;
    this.parent = parent;
    this.rehearsal = parent == null ? null : parent.rehearsal;
    this.depth = parent == null ? 0 : parent.depth + 1;
    this.clock = parent == null ? null : parent.clock;
    this.shards = new Shards(this);
    if (executor.trace.isOn() && !isDryRun()) {
      executor.trace.routed(kind(plan.action()));
    }
  }

  private static Trace.Kind kind(Action action) {
    if (action instanceof Action.Direct) {
      return Trace.Kind.DIRECT;
    } else if (action instanceof Control
        || action instanceof Action.Explain
        || action instanceof Action.Script) {
      return Trace.Kind.SESSION;
    }
    return action instanceof SchemaChange ? Trace.Kind.SCHEMA : Trace.Kind.SINGLE;
  }

  /** Whether it must wait while moving rows are frozen, and be waited for when they are not. */
  boolean touchesMovingRows() throws SQLException {
    if (topology.map().move() == null) {
      return false;
    }
    provesKeys = true;
    try {
      meetsNoCopies = !plan.touchesMovingRows(this);
    } finally {
      provesKeys = false;
    }
    return !meetsNoCopies && topology.map().isMoving();
  }

  @Override
  public boolean meetsNoCopies() {
    return meetsNoCopies;
  }

  Results run() throws SQLException {
    Action action = plan.action();
    if (session.awaitsTransaction() && !session.isInTransaction() && usesTables(action)) {
      // The transaction ends with the statement, so its rows cannot wait on the server.
      return request.options().unstreamed(() -> atomically(() -> rehearsing(this::dispatch)));
    }
    return rehearsal == null && !executor.rehearses() ? dispatch() : rehearsing(this::dispatch);
  }

  /** Runs the statement by the given means, after its rehearsal if the URL asks for one. */
  Results rehearsing(SqlSupplier<Results> statement) throws SQLException {
    if (rehearsal != null) {
      return rehearsal.judge(this);
    }
    return executor.rehearses() && !isDryRun() ? Rehearsal.run(this, statement) : statement.get();
  }

  /** The same statement, as planned for many shards. */
  Execution shadow(Rehearsal of) throws SQLException {
    Execution shadow =
        new Execution(
            executor,
            request,
            executor.planning.planRehearsed(request.sql()),
            cancellation,
            parent);
    shadow.rehearsal = of;
    return shadow;
  }

  @Override
  public @Nullable Places places() {
    return rehearsal == null ? null : rehearsal.places;
  }

  private static boolean usesTables(Action action) {
    return action instanceof Action.Direct direct
        ? direct.usesTables()
        : !(action instanceof Control
            || action instanceof Action.Script
            || action instanceof SchemaChange);
  }

  Results dispatch() throws SQLException {
    Action action = plan.action();
    if (action instanceof Read read) {
      return Reads.run(this, read);
    } else if (action instanceof Action.Direct direct) {
      return Writes.direct(this, direct);
    } else if (action instanceof Insert insert) {
      return Inserts.run(this, insert);
    } else if (action instanceof Change change) {
      return Changes.run(this, change);
    } else if (action instanceof Action.Evaluate evaluate) {
      return Evaluation.run(this, evaluate);
    } else if (action instanceof Control control) {
      return Controls.run(this, control);
    } else if (action instanceof SchemaChange change) {
      return Ids.changingSchema(this, () -> SchemaChanges.run(this, change));
    } else if (action instanceof Action.Explain explain) {
      return Explanation.run(this, explain);
    } else if (action instanceof Action.Unreadable unreadable) {
      shards.checkSyntax();
      throw Errors.refused(unreadable.reason());
    }
    return Scripts.run(this);
  }

  /** A statement to run as a step of this one. Its marks stand for this one's parameters. */
  Execution step(Text text, Options options, Expect expect) throws SQLException {
    if (depth == MOST_STEPS_DEEP) {
      throw Errors.refused(
          "The statement's values cannot be made plain enough to route. Bind them as parameters.");
    }
    Request step =
        new Request(
            text.sql(),
            parameters == null ? null : parameters.select(text.parameters()),
            options,
            expect);
    Planned planned =
        rehearsal == null
            ? executor.planning.plan(text.sql(), false)
            : executor.planning.planRehearsed(text.sql());
    return new Execution(executor, step, planned, cancellation, this);
  }

  /** The same execution, by the plan that the definitions give now. */
  Execution replanned() throws SQLException {
    Execution again =
        rehearsal != null
            ? shadow(rehearsal)
            : new Execution(
                executor, request, executor.planning.plan(request), cancellation, parent);
    again.forWrite = forWrite;
    return again;
  }

  /** A query whose rows a write depends on. */
  Execution stepForWrite(Text query) throws SQLException {
    Execution step = step(query, request.options().forStep(), Expect.ROWS);
    step.forWrite = true;
    return step;
  }

  /**
   * Whether it, or the write that it reads for, locks the rows that it reads. A shadow need not.
   */
  boolean locksSources() throws SQLException {
    SourceLocks locks = plan.action().sourceLocks();
    return locks == SourceLocks.NEVER
        ? forWrite && parent != null && parent.locksSources()
        : rehearsal == null && locks.areTakenAt(isolation());
  }

  /** Whether its locks must keep new rows out of the shards on which it finds none. */
  boolean locksEveryShard() throws SQLException {
    return (session.isInTransaction() && isolation() == Connection.TRANSACTION_SERIALIZABLE)
        || (locksSources() && isolation() >= Connection.TRANSACTION_REPEATABLE_READ);
  }

  private int isolation() throws SQLException {
    return session.isolation(session.state());
  }

  /** Whether a try of it leaves nothing behind. */
  boolean onlyReads() {
    return plan.suitsReplica()
        && !effects().opaque()
        && !session.awaitsTransaction()
        && request.options().concurrency == ResultSet.CONCUR_READ_ONLY;
  }

  /** A step of a longer statement could not be run again if its replica failed. */
  boolean suitsReplica(int shard) {
    return parent == null && plan.suitsReplica() && !shard(shard).replicas().isEmpty();
  }

  Statements statements() {
    return new Statements(this);
  }

  Effects effects() {
    return plan.effects();
  }

  Written written() {
    return session.written();
  }

  Shard shard(int index) {
    return topology.map().shards().get(index);
  }

  Shard home() {
    return topology.map().home();
  }

  /** What its connections must be like. */
  State state() {
    return clock == null ? session.state() : session.state().with("@@timestamp", clock);
  }

  /** From now on NOW() is the same on every shard, as it is throughout one server's statement. */
  void stopClock(int shard) throws SQLException {
    if (clock == null && !session.state().variables().containsKey("@@timestamp")) {
      clock = shards.now(shard);
    }
  }

  /** The same, if the statement's own text reads the time. */
  void stopClockIfRead(int shard) throws SQLException {
    if (effects().readsClock()) {
      stopClock(shard);
    }
  }

  /** Whether it is only being explained, and so must change nothing. */
  boolean isDryRun() {
    return parent != null && parent.plan.action() instanceof Action.Explain;
  }

  private boolean isNonAtomic() {
    return plan.hints().nonAtomic() || (parent != null && parent.isNonAtomic());
  }

  /** Whether it may write on a shard besides one that it or its transaction has written. */
  boolean maySpanShards() {
    return session.written().maySpanShards() || isNonAtomic();
  }

  <T> T atomically(SqlSupplier<T> steps) throws SQLException {
    return session.atomically(isNonAtomic(), steps);
  }

  /** Refuses a statement that must go to every shard, if the URL says to. */
  void checkScatter(Route.Reach reach) throws SQLException {
    if (executor.trace.isOn() && reach.scatterReason() != null) {
      Execution outermost = this;
      while (outermost.parent != null) {
        outermost = outermost.parent;
      }
      executor.trace.scattered(outermost.sql(), outermost.plan);
    }
    if (session.url().rejectsScatter()) {
      checkScatter(reach.scatterReason());
    }
  }

  /** The same, given why it must; null if it need not. */
  void checkScatter(@Nullable String reason) throws SQLException {
    if (reason != null && session.url().rejectsScatter() && !mayScatter()) {
      throw Errors.refused(
          "The statement must go to every shard, because "
              + reason
              + ", and the URL has scatter=reject. Give the key, or start it with /* shard: scatter */.");
    }
  }

  private boolean mayScatter() {
    return plan.hints().scatter() || (parent != null && parent.mayScatter());
  }

  /** Fails as Connector/J does if the caller used the wrong method for this kind of result. */
  void expect(boolean rows) throws SQLException {
    if (request.expect() == (rows ? Expect.COUNT : Expect.ROWS)) {
      throw rows
          ? new SQLException(
              "Statement.executeUpdate() or Statement.executeLargeUpdate() cannot issue statements that produce result sets.",
              "01S03")
          : Errors.misuse(
              "Statement.executeQuery() cannot issue statements that do not produce result sets.");
    }
  }

  @Override
  public @Nullable Object connectionKey(String scheme) {
    if (provesKeys) {
      return null;
    }
    ConnectionKey key = executor.key;
    return key != null && !mayScatter() && key.isOf(scheme, topology.map()) ? key.value() : null;
  }

  @Override
  public @Nullable BitSet indexed(GlobalIndex index, Set<String> digests) throws SQLException {
    if (provesKeys) {
      return null;
    }
    indexes = indexes == null ? new IndexLookup(this) : indexes;
    return indexes.route(index, digests);
  }

  @Override
  public boolean wantsKeys() {
    return executor.trace.wantsKeys() && !isDryRun();
  }

  @Override
  public void routedBy(String table, Object key, int shard) {
    executor.trace.keyed(table, key, shard < 0 ? "" : shard(shard).name());
  }
}
