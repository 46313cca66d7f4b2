package dev.averti.cluster;

import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.metrics.Monitor.PoolUse;
import dev.averti.pool.Connector;
import dev.averti.pool.Identity;
import dev.averti.pool.ShardPool;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One driver's view of its cluster: the newest map that it has seen anywhere, and its pools. */
final class Member implements Connector.Membership, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Member.class);

  final Set<Flight> flights = ConcurrentHashMap.newKeySet();

  private final Connector connector;
  private volatile Topology topology;
  private volatile @Nullable ShardMap toldByShards;
  private boolean closed;

  Member(ShardUrl url, Active active) {
    connector = Connector.forStatements(url, this);
    topology = new Topology(active.mapId(), active.map(), connector, null);
  }

  Topology topology() {
    return topology;
  }

  /** The newest map that it has read from a shard's identity row, whose fences are all past. */
  @Nullable ShardMap toldByShards() {
    return toldByShards;
  }

  String driverId() {
    return connector.driverId();
  }

  long epoch() {
    return topology.map().epoch();
  }

  Flight newFlight(Runnable giveWay) {
    Flight flight = new Flight(this, giveWay);
    flights.add(flight);
    return flight;
  }

  /** Moves on to a later epoch, or to a map that was made anew in this one's place. */
  synchronized void use(String id, ShardMap map) {
    if (!id.equals(topology.mapId())) {
      toldByShards = null;
      replace(id, map);
    } else if (map.epoch() > epoch()) {
      replace(id, map);
    }
  }

  private void replace(String id, ShardMap map) {
    if (closed) {
      return;
    }
    Topology old = topology;
    topology = new Topology(id, map, connector, id.equals(old.mapId()) ? old : null);
    old.retire(topology);
    LOG.debug("Now at epoch {}", map.epoch());
  }

  @Override
  public void admit(Connection connection, Shard shard) throws SQLException {
    ShardMap told = toldByShards;
    long known = told == null ? 0 : told.epoch();
    Topology current = topology;
    Identity found =
        Identity.require(connection, shard, current.mapId(), current.map().fences(), known);
    if (found.epoch() > known) {
      catchUp(found);
    }
  }

  @Override
  public void beforeServing(Connection connection, Shard shard) {
    Topology current = topology;
    Shard inForce = current.map().shard(shard.name());
    if (inForce != null && inForce.url().equals(shard.url()) && current.map().shards().size() > 1) {
      Survivors.commit(current, inForce, connection);
    }
  }

  /** Listing a table before it exists is not fenced, so a paused driver may have missed it. */
  @Override
  public void confirmUnlisted(Connection connection, Shard home, String table) throws SQLException {
    admit(connection, home);
    if (topology.catalog().mapped(table) != null) {
      throw Errors.refused(
          "The map has only just come to list " + table + ". Run the statement again.");
    }
  }

  private void catchUp(Identity found) throws SQLException {
    ShardMap map = Active.compile(found.map(), "the identity row of shard " + found.shard());
    synchronized (this) {
      ShardMap told = toldByShards;
      if (found.mapId().equals(topology.mapId()) && (told == null || told.epoch() < map.epoch())) {
        // A ZooKeeper that was restored from a backup can give an epoch a second meaning.
        if (map.epoch() >= epoch() && !map.equals(topology.map())) {
          replace(found.mapId(), map);
        }
        toldByShards = map;
      }
    }
  }

  /** Asks one shard for a newer map; a different one each time, since any may be dead or behind. */
  void askShards() {
    List<ShardPool> pools = topology.pools();
    ask(pools.get(ThreadLocalRandom.current().nextInt(pools.size())));
  }

  /** A restore into a running server ends no connection, so those in use would never notice it. */
  void askShardsInUse() {
    for (ShardPool pool : topology.pools()) {
      PoolUse use = pool.use();
      if (use.active() + use.idle() > 0 && !pool.isUnreachable() && !ask(pool)) {
        pool.retireAll();
      }
    }
  }

  /** Returns false if the database answers, and must not be used. */
  private boolean ask(ShardPool pool) {
    Shard shard = pool.shard();
    try {
      pool.briefly(
          connection -> {
            admit(connection, shard);
            return true;
          });
    } catch (SQLException e) {
      LOG.debug("Shard {} could not be asked for a newer map", shard.name(), e);
      // A server's own error, such as a changed password, is no reason to drop what still works.
      return !(e instanceof SQLNonTransientConnectionException && e.getCause() == null);
    }
    return true;
  }

  @Override
  public synchronized void close() {
    closed = true;
    topology.everyPool().forEach(ShardPool::close);
  }
}
