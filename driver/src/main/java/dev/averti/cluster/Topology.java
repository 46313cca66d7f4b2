package dev.averti.cluster;

import dev.averti.catalog.ShardCatalog;
import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.pool.Connector;
import dev.averti.pool.Server;
import dev.averti.pool.ShardPool;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.List;

/** One epoch of the map, with the pools and the schema that go with it. */
public final class Topology {
  private final String mapId;
  private final ShardMap map;
  private final boolean hasCopies;
  private final List<ShardPool> pools;
  private final ShardCatalog catalog;
  private final Connector connector;

  /** Takes over those of the old pools whose shard kept its name and URL. */
  Topology(String mapId, ShardMap map, Connector connector, List<ShardPool> old) {
    this.mapId = mapId;
    this.map = map;
    hasCopies = map.tables().stream().anyMatch(MappedTable.Reference.class::isInstance);
    this.connector = connector;
    pools = map.shards().stream().map(shard -> pool(shard, connector, old)).toList();
    catalog = new ShardCatalog(map, pools);
  }

  private static ShardPool pool(Shard shard, Connector connector, List<ShardPool> old) {
    for (ShardPool pool : old) {
      if (pool.shard().name().equals(shard.name()) && pool.shard().url().equals(shard.url())) {
        pool.shard(shard);
        return pool;
      }
    }
    return new ShardPool(connector, shard);
  }

  /** Tells this map, in all its epochs, from any other. */
  public String mapId() {
    return mapId;
  }

  /** Whether some table has a copy on each shard, which one write must change atomically. */
  public boolean hasCopies() {
    return hasCopies;
  }

  public ShardMap map() {
    return map;
  }

  /** A shard that a ledger names. */
  public Shard shard(String name) throws SQLException {
    Shard shard = map.shard(name);
    if (shard == null) {
      throw Errors.misconfigured(
          "Shard " + name + " has left the map with a commit unfinished. Add it again.", null);
    }
    return shard;
  }

  public ShardPool pool(int shardIndex) {
    return pools.get(shardIndex);
  }

  public ShardCatalog catalog() {
    return catalog;
  }

  /** That of any shard which can be reached, or ever was. */
  public Server server() throws SQLException {
    if (connector.anyServer() == null) {
      // To fold a name the catalog needs a server too, and it passes over silent ones.
      catalog.comparable(map.database());
    }
    Server known = connector.anyServer();
    return known != null ? known : pool(map.home().index()).server();
  }

  List<ShardPool> pools() {
    return pools;
  }
}
