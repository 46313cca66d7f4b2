package dev.averti.exec;

import com.mysql.cj.jdbc.JdbcConnection;
import dev.averti.cluster.Cluster;
import dev.averti.cluster.Flight;
import dev.averti.commit.Recovery;
import dev.averti.metrics.Monitor;
import dev.averti.metrics.Trace;
import dev.averti.plan.Action;
import dev.averti.plan.ConnectionKey;
import dev.averti.plan.Control;
import dev.averti.pool.ShardUrl;
import dev.averti.rows.Host;
import dev.averti.session.Diagnostics;
import dev.averti.session.Isolation;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.session.Variables;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import dev.averti.support.SqlSupplier;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransactionRollbackException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs a logical connection's statements, one at a time, whichever threads they come from. */
public final class Executor {
  private static final int MOST_DEADLOCKS = 5;

  final Session session;
  final Diagnostics diagnostics = new Diagnostics();
  final Planning planning;
  final Trace trace;
  volatile @Nullable ConnectionKey key;
  private final Monitor monitor;
  private final boolean rehearsal;
  private final ReentrantLock lock = new ReentrantLock();
  private @Nullable Host host;

  /** The function makes the connections that a saga hook is given. */
  public Executor(Cluster cluster, Function<Executor, Connection> surface) {
    this(cluster, false);
    cluster.accompany(
        () ->
            new Recovery(
                cluster, () -> surface.apply(new Executor(Cluster.acquire(cluster.url()), true))));
  }

  private Executor(Cluster cluster, boolean compensates) {
    session = new Session(cluster, compensates, this::giveWay);
    planning = new Planning(this);
    monitor = cluster.monitor();
    trace = new Trace(monitor, cluster.heat());
    rehearsal = cluster.url().rehearses();
  }

  public ShardUrl url() {
    return session.url();
  }

  public void key(@Nullable ConnectionKey key) {
    this.key = key;
  }

  public Monitor monitor() {
    return monitor;
  }

  /** Does something to the session, which must be open. */
  public <T extends @Nullable Object> T withSession(SqlFunction<Session, T> work)
      throws SQLException {
    return locked(
        () -> {
          checkOpen();
          return work.apply(session);
        });
  }

  <T extends @Nullable Object> T locked(SqlSupplier<T> work) throws SQLException {
    lock.lock();
    try {
      return work.get();
    } finally {
      unlock();
    }
  }

  private void unlock() {
    if (lock.getHoldCount() == 1) {
      session.passage().leave();
    }
    lock.unlock();
  }

  /** A statement that is running is never stopped for a fence. */
  private void giveWay() {
    if (lock.tryLock()) {
      try {
        session.passage().giveWay();
      } finally {
        lock.unlock();
      }
    }
  }

  public boolean isClosed() {
    return session.isClosed();
  }

  public void checkOpen() throws SQLException {
    if (session.isClosed()) {
      throw new SQLNonTransientConnectionException(
          "No operations allowed after connection closed.", "08003");
    }
  }

  public void close() {
    lock.lock();
    try {
      session.close();
    } finally {
      lock.unlock();
    }
  }

  /** Closes it even while another thread is waiting for a shard. */
  public void abort() throws SQLException {
    session.abort();
    close();
  }

  public Results execute(Request request, Cancellation cancellation) throws SQLException {
    return timed(request.options(), cancellation, () -> run(request, cancellation));
  }

  /**
   * A statement starts again if a move, a failed replica or a dead connection has let it do
   * nothing.
   */
  private Results run(Request request, Cancellation cancellation) throws SQLException {
    int deadlocks = 0;
    for (boolean first = true; ; first = false) {
      Execution execution = admitted(() -> start(request, cancellation));
      boolean undone =
          !session.isInTransaction() && !(execution.plan.action() instanceof Action.Script);
      try {
        if (first && execution.onlyReads()) {
          session.trust().give();
        }
        return execution.run();
      } catch (SQLException e) {
        boolean overtaken =
            e instanceof Flight.Moved
                || (mayHaveMetMover(execution, e) && ++deadlocks < MOST_DEADLOCKS);
        boolean again =
            overtaken
                ? undone && session.passage().leave()
                : session.trust().recover() || session.replicas().fallBack();
        if (!again) {
          throw e;
        }
      } finally {
        session.trust().end();
      }
    }
  }

  /** A scan locks copies too, so it can deadlock with their writer, which one server never has. */
  private static boolean mayHaveMetMover(Execution execution, SQLException e) {
    return e instanceof SQLTransactionRollbackException
        && execution.topology.map().hasCopies()
        && !execution.meetsNoCopies()
        && !(execution.plan.action() instanceof Action.Direct);
  }

  /** Starts a statement under a map by which it may run now, which may take a cutover's pause. */
  Execution admitted(SqlSupplier<Execution> start) throws SQLException {
    while (true) {
      session.passage().enter();
      Execution execution = start.get();
      if (!execution.touchesMovingRows()
          || session.passage().admit(execution.cancellation::check)) {
        return execution;
      }
    }
  }

  private boolean touchesMovingRows(List<Request> batch, Cancellation cancellation) {
    try {
      for (Request request : session.topology().map().isMoving() ? batch : List.<Request>of()) {
        if (start(request, cancellation).touchesMovingRows()) {
          return true;
        }
      }
      return false;
    } catch (SQLException e) {
      return true; // The statement fails again in its turn.
    }
  }

  /** Runs a batch. The results hold no count: those go into {@code counts}, in the same order. */
  public Results executeBatch(List<Request> batch, long[] counts, Cancellation cancellation)
      throws SQLException {
    return timed(
        batch.get(0).options(),
        cancellation,
        () -> {
          Batch all = new Batch(this, batch, counts, cancellation);
          do {
            session.passage().enter();
          } while (touchesMovingRows(batch, cancellation)
              && !session.passage().admit(cancellation::check));
          return all.run();
        });
  }

  <T> T timed(Options options, Cancellation cancellation, SqlSupplier<T> work) throws SQLException {
    lock.lock();
    Future<?> clock = cancellation.startClock(options.timeoutSeconds);
    try {
      trace.begin();
      checkOpen();
      T result = work.get();
      trace.end(null);
      return result;
    } catch (SQLException e) {
      trace.end(e);
      diagnostics.rowCount = -1;
      diagnostics.conditions =
          List.of(
              new Diagnostics.Condition("Error", e.getErrorCode(), String.valueOf(e.getMessage())));
      throw e;
    } finally {
      if (clock != null) {
        clock.cancel(false);
      }
      session.replicas().endStatement();
      unlock();
    }
  }

  Execution start(Request request, Cancellation cancellation) throws SQLException {
    return new Execution(this, request, planning.plan(request), cancellation, null);
  }

  /** Whether statements are rehearsed. On several shards they meet the real refusals. */
  boolean rehearses() {
    return rehearsal
        && session.topology().map().shards().size() == 1
        && !session.topology().map().tables().isEmpty();
  }

  /** Whether one of Connector/J's connections can stand for this one. */
  public boolean canUnwrap() {
    return session.topology().map().shards().size() == 1 && !rehearses();
  }

  public int parameterCount(String sql) throws SQLException {
    return withSession(unused -> planning.parameterCount(sql));
  }

  /** The value of one of Connector/J's switches. */
  public boolean isOn(String property, boolean byDefault) {
    String value = session.url().connectorProperty(property);
    return value == null
        ? byDefault
        : value.equalsIgnoreCase("true") || value.equalsIgnoreCase("yes");
  }

  String sqlMode() throws SQLException {
    String set = session.state().variables().get(Variables.SQL_MODE);
    return set == null ? session.topology().server().sqlMode() : Variables.unquote(set);
  }

  /** The state with an isolation level, given as a {@link Connection} constant. */
  State withIsolation(State state, int level) throws SQLException {
    boolean original = level == session.topology().server().isolation();
    String variable = planning.dialect().transactionVariables() + "isolation";
    return state.with(variable, original ? null : Isolation.literal(level));
  }

  public void setIsolation(int level) throws SQLException {
    if (Integer.bitCount(level) != 1 || level < 0 || level > Connection.TRANSACTION_SERIALIZABLE) {
      throw new SQLException("Unsupported transaction isolation level '" + level + "'", "S1C00");
    }
    withSession(
        open -> {
          open.state(withIsolation(open.state(), level));
          return level;
        });
  }

  public int isolation() throws SQLException {
    return withSession(open -> Isolation.of(List.of(), open.state(), open.topology().server()));
  }

  public void use(String database) throws SQLException {
    withSession(unused -> Controls.use(this, new Control.Use(database)));
  }

  /**
   * Lends a physical connection, for questions that change nothing. Result sets must be detached
   * from it.
   *
   * @param home whether the work runs queries, which only home can answer for every table
   */
  public <T extends @Nullable Object> T lend(boolean home, SqlFunction<Link, T> work)
      throws SQLException {
    return withSession(
        open -> {
          open.passage().enter();
          Link link = open.lend(home ? open.topology().map().home().index() : open.anyShard(false));
          try {
            if (home) {
              link.prepare(open.state());
            }
            return work.apply(link);
          } catch (SQLException e) {
            throw open.failure(link, e, false);
          } finally {
            open.release(link);
          }
        });
  }

  /** Connector/J's own connection, which from now on is the session's only one. */
  public JdbcConnection unwrap() throws SQLException {
    if (!canUnwrap()) {
      throw Errors.refused(
          "A connection to several shards has no one Connector/J connection behind it.");
    }
    return lend(
        true,
        link -> {
          session.passage().unwatch(link);
          link.prepare(session.state());
          return link.connection();
        });
  }

  /** The generated keys of a statement that has none. */
  public ResultSet noKeys() throws SQLException {
    return keysOf(List.of()).get();
  }

  SqlSupplier<ResultSet> keysOf(List<String> ids) throws SQLException {
    Host maker = host();
    return () -> maker.keys(ids);
  }

  /** Something to make result sets with, when no connection is at hand. */
  Host host() throws SQLException {
    if (host == null) {
      host = lend(false, Link::host);
    }
    return host;
  }
}
