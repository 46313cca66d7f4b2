package dev.averti.session;

import com.mysql.cj.jdbc.JdbcConnection;
import dev.averti.cluster.Replicas;
import dev.averti.cluster.Topology;
import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.pool.Lease;
import dev.averti.pool.Server;
import dev.averti.rows.Host;
import dev.averti.support.Errors;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * A session's hold on one physical connection. It lasts while a statement, an open stream, the
 * transaction or pinned state needs it. One thread at a time uses it.
 */
public final class Link {
  final Lease lease;
  final Wire wire;

  /** Whether it stands apart from the session's transaction and pinned state. */
  final boolean aside;

  private Shard shard;
  private boolean home;
  private Topology topology;
  private final boolean replica;
  private boolean keepsMode;
  int users;
  boolean pinned;

  /** Whether it must be closed rather than reused. */
  boolean spoilt;

  @Nullable Branch branch;

  Link(Lease lease, Topology topology, int shard, boolean aside) throws SQLException {
    this.lease = lease;
    this.wire = Wire.of(lease);
    this.shard = topology.map().shards().get(shard);
    this.home = shard == topology.map().home().index();
    this.topology = topology;
    this.replica = !lease.pool().equals(topology.pool(shard));
    this.aside = aside;
  }

  public JdbcConnection connection() {
    return lease.connection();
  }

  public Shard shard() {
    return shard;
  }

  boolean wasHomeBefore(ShardMap map) {
    return home && !shard.name().equals(map.home().name());
  }

  /** Says whether its shard is still in the map. */
  @SuppressWarnings("ReferenceEquality") // Each epoch has one.
  boolean follow(Topology next) {
    Shard now = next == topology ? shard : next.map().shard(shard.name());
    if (now != null) {
      topology = next;
      shard = now;
      home = now.index() == next.map().home().index();
    }
    return now != null;
  }

  Replicas replicas() {
    return topology.replicas(shard.index());
  }

  public Server server() {
    return lease.server();
  }

  public Host host() {
    return wire.host;
  }

  public Shelf shelf() {
    return wire.shelf;
  }

  /** Whether statements may go past Connector/J's own, since nobody watches those. */
  public boolean suitsExchange() {
    return wire.suitsExchange;
  }

  boolean isReplica() {
    return replica;
  }

  /** Call once a write may have committed, so that a replica which lacks it is passed over. */
  public void noteWrite() {
    replicas().noteWrite();
  }

  public boolean isAside() {
    return aside;
  }

  /** Makes it ready for a statement: in this state and, unless it is aside, in the transaction. */
  public void prepare(State state) throws SQLException {
    wire.sync(own(state), home);
    if (branch != null) {
      branch.catchUp();
    }
  }

  /** Whether {@link #prepare} would cost no round trip. */
  public boolean isReady(State state) {
    return wire.isIn(own(state), home) && (branch == null || branch.isCaughtUp());
  }

  private State own(State state) {
    State own = replica ? state.withReadOnly(true) : state;
    return aside && !keepsMode ? own.withAutoCommit(true) : own;
  }

  /** For a statement aside that reads no table, and so starts no transaction in either mode. */
  public void keepAutoCommitMode() {
    keepsMode = true;
  }

  /** Sets LAST_INSERT_ID(), for a statement that reads it or after which it will be read back. */
  public void insertId(long id) throws SQLException {
    if (wire.insertId == null || wire.insertId != id) {
      wire.execute("DO LAST_INSERT_ID(" + Long.toUnsignedString(id) + ")");
      wire.insertId = id;
    }
  }

  /** Notes what a statement has made LAST_INSERT_ID() here; null if that is not known. */
  public void noteInsertId(@Nullable Long id) {
    wire.insertId = id;
  }

  /** Call before a statement that may set these variables itself. */
  public void beforeSetting(Collection<String> variables) throws SQLException {
    wire.rememberOriginals(variables);
  }

  /** Runs SQL of the driver's own that has no result. */
  public void execute(String sql) throws SQLException {
    wire.execute(sql);
  }

  /** The value of an expression on this connection, or null if it cannot be had. */
  public @Nullable String ask(String expression) {
    try (Statement statement = connection().createStatement();
        ResultSet row = statement.executeQuery("SELECT " + expression + " LIMIT 1")) {
      return row.next() ? row.getString(1) : null;
    } catch (SQLException e) {
      return null;
    }
  }

  /** Whether its part of the transaction has run a statement that takes locks. */
  public boolean mayHoldLocks() {
    return branch != null && (branch.locks || branch.work.any());
  }

  /** Notes that a statement may take locks, and says whether its waits must be cut short. */
  public boolean locksOutOfOrder() {
    return branch != null && branch.locksOutOfOrder();
  }

  public boolean isPinned() {
    return pinned;
  }

  /** Stops the statement that is running on it. Any thread may call this. */
  public void killQuery() throws SQLException {
    lease.pool().killQuery(connection().getId());
  }

  /** Has it closed, with whatever is left on it, once nothing needs it. */
  public void spoil() {
    spoilt = true;
  }

  boolean isInTransactionOnServer() {
    return connection().getSession().getServerSession().inTransactionOnServer();
  }

  boolean isLost(SQLException e) {
    try {
      return connection().isClosed() || (Errors.isConnectionLoss(e) && e.getErrorCode() == 0);
    } catch (SQLException closed) {
      return true;
    }
  }
}
