package dev.averti.cluster;

import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.pool.Connector;
import dev.averti.pool.Identity;
import dev.averti.pool.ShardPool;
import dev.averti.pool.ShardUrl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One driver's view of its cluster: the newest map that it has seen anywhere, and its pools. */
final class Member implements Connector.Membership, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Member.class);

  private final Connector connector;
  private volatile String mapId;
  private volatile Topology topology;
  private boolean closed;

  Member(ShardUrl url, Active active) {
    connector = new Connector(url, this);
    mapId = active.mapId();
    topology = new Topology(mapId, active.map(), connector, List.of());
  }

  Topology topology() {
    return topology;
  }

  String driverId() {
    return connector.driverId();
  }

  @Override
  public String mapId() {
    return mapId;
  }

  @Override
  public long epoch() {
    return topology.map().epoch();
  }

  /** Moves on to a later epoch, or to a map that was made anew in this one's place. */
  synchronized void use(String id, ShardMap map) {
    boolean sameMap = id.equals(mapId);
    if (closed || (sameMap && map.epoch() <= epoch())) {
      return;
    }
    List<ShardPool> old = new ArrayList<>(topology.pools());
    mapId = id;
    topology = new Topology(id, map, connector, sameMap ? old : List.of());
    old.removeAll(topology.pools());
    old.forEach(ShardPool::close);
    LOG.debug("Now at epoch {}", map.epoch());
  }

  @Override
  public void catchUp(Identity newer) throws SQLException {
    ShardMap map = Active.compile(newer.map(), "the identity row of shard " + newer.shard());
    synchronized (this) {
      if (newer.mapId().equals(mapId)) {
        use(mapId, map);
      }
    }
  }

  /** Asks one shard for a newer map; a different one each time, since any may be dead or behind. */
  void askShards() {
    List<ShardPool> pools = topology.pools();
    ShardPool pool = pools.get(ThreadLocalRandom.current().nextInt(pools.size()));
    Shard shard = pool.shard();
    long known = epoch();
    try {
      Identity found =
          pool.withReserved(connection -> Identity.read(connection, shard, known)).orElse(null);
      if (found != null && found.epoch() > known) {
        catchUp(found);
      }
    } catch (SQLException e) {
      LOG.debug("Shard {} could not be asked for a newer map", shard.name(), e);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    topology.pools().forEach(ShardPool::close);
  }
}
