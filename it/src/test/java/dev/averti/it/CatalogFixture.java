package dev.averti.it;

import dev.averti.catalog.MapInspection;
import dev.averti.catalog.ShardCatalog;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.SharedServers;
import dev.averti.map.InvalidMapException;
import dev.averti.map.MapReader;
import dev.averti.map.MappedTable;
import dev.averti.map.ShardMap;
import dev.averti.pool.Connector;
import dev.averti.pool.Identity;
import dev.averti.pool.ShardPool;
import dev.averti.pool.ShardUrl;
import dev.averti.schema.ShardKey;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Real shards and their pools, without the driver above them. */
final class CatalogFixture implements AutoCloseable {
  final LocalCluster cluster;
  private final List<ShardPool> pools = new ArrayList<>();

  /** New shards, with Averti's database beside each as adopting a map leaves it. */
  CatalogFixture(int shards) throws Exception {
    this(SharedServers.newCluster(shards), "");
    for (var shard : map("").shards()) {
      cluster.shard(shard.index()).execute("CREATE DATABASE " + Identity.database(shard));
    }
  }

  CatalogFixture(LocalCluster cluster, String parameters) throws Exception {
    this.cluster = cluster;
    Connector connector = new Connector(ShardUrl.parse(cluster.url() + parameters, null), null);
    for (var shard : map("").shards()) {
      pools.add(new ShardPool(connector, shard));
    }
  }

  ShardMap map(String rest) throws InvalidMapException {
    return MapReader.read(cluster.map(rest));
  }

  ShardCatalog catalog(String rest) throws InvalidMapException {
    return new ShardCatalog(map(rest).withOwnersDealt(), pools);
  }

  MapInspection inspect(String rest, ShardMap active) throws Exception {
    return MapInspection.of(map(rest), active, pools);
  }

  void onAll(String... statements) throws SQLException {
    for (Database shard : cluster.shards()) {
      shard.execute(statements);
    }
  }

  static ShardKey key(ShardCatalog catalog, String table) throws SQLException {
    return catalog.key(
        (MappedTable.Sharded) catalog.mapped(table),
        catalog.definition(catalog.map().database(), table));
  }

  @Override
  public void close() {
    pools.forEach(ShardPool::close);
  }
}
