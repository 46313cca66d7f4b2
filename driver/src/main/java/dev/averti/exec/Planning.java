package dev.averti.exec;

import dev.averti.cluster.Topology;
import dev.averti.exec.Plans.Context;
import dev.averti.exec.Plans.Planned;
import dev.averti.pool.Server;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.sql.Dialect;
import dev.averti.sql.Sql;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds a logical connection's plans, by its map, sql_mode, database and sharding key. */
final class Planning {
  /** What statements are planned in, kept for as long as the map and state stay the same. */
  private record Scope(Topology topology, State state, Plans plans, Context context) {}

  /** A longer statement's plan may be too large for each connection to keep. */
  private static final int LONGEST_RECALLED = 4096;

  private final Executor executor;
  private final Session session;
  private @Nullable Scope scope;

  /** The cache's plan for the statement that was last prepared, which is likely to run next. */
  private @Nullable Planned prepared;

  Planning(Executor executor) {
    this.executor = executor;
    this.session = executor.session;
  }

  Planned plan(Request request) throws SQLException {
    if (request.sql().isEmpty()) {
      throw Errors.misuse("Can not issue empty query.");
    }
    Parameters parameters = request.parameters();
    if (parameters != null) {
      parameters.requireAll();
    }
    Planned planned = plan(request.sql(), parameters != null);
    if (planned.plan().parameters() > (parameters == null ? 0 : parameters.count())) {
      throw Errors.syntax("The statement has a ? with no value. Use a PreparedStatement.");
    }
    return planned;
  }

  Planned plan(String sql, boolean recurs) throws SQLException {
    Scope current = scope();
    Planned planned = prepared;
    if (planned == null || !planned.sql().text().equals(sql) || !planned.plan().isCurrent()) {
      planned = current.plans.get(sql, recurs, current.context, executor.key);
    }
    if (planned.plan().hints().nonAtomic()) {
      session.written().noteNonAtomicHint();
    }
    return planned;
  }

  Planned planRehearsed(String sql) throws SQLException {
    Scope current = scope();
    return current.plans.rehearsed().get(sql, false, current.context, executor.key);
  }

  int parameterCount(String sql) throws SQLException {
    Scope current = scope();
    Planned known = current.plans.known(sql, current.context);
    prepared = sql.length() <= LONGEST_RECALLED ? known : null;
    return (known == null ? Sql.bounded(sql, current.context.dialect()) : known.sql())
        .boundValues();
  }

  Dialect dialect() throws SQLException {
    return scope().context.dialect();
  }

  @SuppressWarnings("ReferenceEquality") // Unchanged variables are the same object.
  private Scope scope() throws SQLException {
    Topology topology = session.topology();
    State state = session.state();
    Scope known = scope;
    if (known != null
        && known.topology == topology
        && known.state.variables() == state.variables()
        && Objects.equals(known.state.database(), state.database())) {
      return known;
    }
    Server server = topology.server();
    Plans plans = Plans.of(topology, executor.isOn("allowMultiQueries", false));
    Context context =
        plans.context(
            server,
            executor.sqlMode(),
            Objects.requireNonNullElse(state.database(), topology.map().database()));
    prepared = null;
    scope = new Scope(topology, state, plans, context);
    return scope;
  }
}
