package dev.averti.session;

import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.RuntimeProperty;
import com.mysql.cj.jdbc.JdbcConnection;
import dev.averti.pool.Lease;
import dev.averti.rows.Exchange;
import dev.averti.rows.Host;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The state of one physical connection. It keeps what its last borrower left, and is changed only
 * where the next needs something else, so that like statements cost no extra round trip.
 */
final class Wire {
  /** Variables that are set for a single statement, and have no bearing on how it is prepared. */
  private static final Set<String> PASSING = Set.of("@@timestamp", "@@innodb_lock_wait_timeout");

  final Host host;
  final Shelf shelf;
  final boolean suitsExchange;
  private final JdbcConnection connection;
  private final String ownDatabase;
  private final int ownNetworkTimeout;

  /** What the server's variables were before any borrower set them. */
  private final Map<String, String> originals = new HashMap<>(Map.of("@@timestamp", "DEFAULT"));

  private State state = State.NEW;

  /** The connection's LAST_INSERT_ID(), or null if that is not known. */
  @Nullable Long insertId = 0L;

  private Wire(Lease lease) throws SQLException {
    connection = lease.connection();
    host = new Host(connection);
    shelf = new Shelf(connection);
    suitsExchange = Exchange.suits(connection);
    // Connector/J would ask the server for what is tracked here, before each write or batch.
    localState().setValue(true);
    ownDatabase = connection.getDatabase();
    ownNetworkTimeout = connection.getNetworkTimeout();
    originals.put(Variables.SQL_MODE, Variables.word(lease.server().sqlMode()));
  }

  private RuntimeProperty<Boolean> localState() {
    return connection.getPropertySet().getBooleanProperty(PropertyKey.useLocalSessionState);
  }

  /** From now on its state may change without our knowing. */
  void loseTrack() {
    localState().resetValue();
  }

  static Wire of(Lease lease) throws SQLException {
    if (lease.state() instanceof Wire wire) {
      return wire;
    }
    Wire wire = new Wire(lease);
    lease.state(wire);
    return wire;
  }

  /** Brings the connection into a state. Only home has databases other than the shard's. */
  void sync(State wanted, boolean home) throws SQLException {
    Integer timeout = wanted.networkTimeout();
    if (!Objects.equals(timeout, state.networkTimeout())) {
      connection.setNetworkTimeout(Runnable::run, timeout == null ? ownNetworkTimeout : timeout);
    }
    State target = target(wanted, home);
    if (target.equals(state)) {
      return;
    }
    // Each step is noted as it succeeds, since the connection lives on if one fails.
    state = state.withNetworkTimeout(timeout);
    if (!target.variables().equals(state.variables())) {
      setVariables(target.variables());
      state =
          new State(
              state.autoCommit(), state.readOnly(), target.variables(), state.database(), timeout);
    }
    if (!Objects.equals(target.database(), state.database())) {
      shelf.clear();
      connection.setDatabase(Objects.requireNonNullElse(target.database(), ownDatabase));
      state = state.withDatabase(target.database());
    }
    if (target.readOnly() != state.readOnly()) {
      connection.setReadOnly(target.readOnly());
      state = state.withReadOnly(target.readOnly());
    }
    if (target.autoCommit() != state.autoCommit()) {
      connection.setAutoCommit(target.autoCommit());
    }
    state = target;
  }

  boolean isIn(State wanted, boolean home) {
    return target(wanted, home).equals(state);
  }

  private static State target(State wanted, boolean home) {
    return home || wanted.database() == null ? wanted : wanted.withDatabase(null);
  }

  private void setVariables(Map<String, String> wanted) throws SQLException {
    rememberOriginals(wanted.keySet());
    // In order of name, a character set comes before the collation that it would reset.
    Set<String> names = new TreeSet<>(wanted.keySet());
    names.addAll(state.variables().keySet());
    List<String> assignments = new ArrayList<>();
    for (String name : names) {
      // A user variable cannot be unset, and a bare NULL would leave it its type.
      String original = originals.getOrDefault(name, "CAST(NULL AS BINARY)");
      String value = wanted.getOrDefault(name, original);
      if (!value.equals(state.variables().getOrDefault(name, original))
          || name.startsWith("@@collation_")) {
        changing(name);
        assignments.add(name.replaceFirst("^@@", "@@session.") + " = " + value);
      }
    }
    if (!assignments.isEmpty()) {
      execute("SET " + String.join(", ", assignments));
    }
  }

  private void changing(String variable) throws SQLException {
    if (variable.startsWith("@@") && !PASSING.contains(variable)) {
      shelf.clear();
    }
  }

  /** Reads those of these server variables that nobody has set yet, before somebody does. */
  void rememberOriginals(Collection<String> names) throws SQLException {
    List<String> unread =
        names.stream()
            .filter(name -> name.startsWith("@@") && !originals.containsKey(name))
            .toList();
    if (!unread.isEmpty()) {
      originals.putAll(Variables.read(connection, unread, List.of()));
    }
  }

  /**
   * Notes that a statement has set a variable itself, or with null that it has unset it. A value is
   * kept even if it is this server's default, since another shard's may differ.
   */
  void noteVariable(String name, @Nullable String literal) throws SQLException {
    changing(name);
    state = state.with(name, literal);
  }

  /** Notes modes that a statement has set itself, and tells Connector/J, which checks them too. */
  void noteModes(boolean autoCommit, boolean readOnly) throws SQLException {
    if (autoCommit != state.autoCommit()) {
      connection.setAutoCommit(autoCommit);
    }
    if (readOnly != state.readOnly()) {
      connection.setReadOnly(readOnly);
    }
    state = state.withAutoCommit(autoCommit).withReadOnly(readOnly);
  }

  State state() {
    return state;
  }

  void execute(String sql) throws SQLException {
    shelf.plain(false).execute(sql);
  }
}
