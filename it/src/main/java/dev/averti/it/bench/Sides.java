package dev.averti.it.bench;

import static dev.averti.examples.local.Database.PASSWORD;
import static dev.averti.examples.local.Database.USER;
import static dev.averti.it.bench.Shop.SHARDS;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.zaxxer.hikari.HikariDataSource;
import dev.averti.ShardDataSource;
import dev.averti.examples.Bank;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.examples.local.LocalZooKeeper;
import dev.averti.it.bench.Side.Contender;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.zip.CRC32;
import javax.sql.DataSource;

/** Starts the servers, loads the shop, and connects every side. It all ends with the JVM. */
final class Sides {
  /** Every side gives Connector/J the same settings. */
  private static final String TUNING =
      "cachePrepStmts=true&prepStmtCacheSize=250&prepStmtCacheSqlLimit=2048"
          + "&useLocalSessionState=true&maintainTimeStats=false&rewriteBatchedStatements=true"
          + "&sslMode=DISABLED&allowPublicKeyRetrieval=true";

  // MOD is the peer's cheapest algorithm, and needs tables that are named for their shard.
  private static final String PEER_RULES =
      """
      rules:
      - !SHARDING
        autoTables:
          customers:
            actualDataSources: s0,s1,s2,s3
            shardingStrategy: {standard: {shardingColumn: id, shardingAlgorithmName: modulo}}
          orders:
            actualDataSources: s0,s1,s2,s3
            shardingStrategy:
              standard: {shardingColumn: customer_id, shardingAlgorithmName: modulo}
          payments:
            actualDataSources: s0,s1,s2,s3
            shardingStrategy:
              standard: {shardingColumn: customer_id, shardingAlgorithmName: modulo}
            keyGenerateStrategy: {column: id, keyGeneratorName: snowflake}
        keyGenerators:
          snowflake: {type: SNOWFLAKE}
        bindingTables: ["customers,orders"]
        shardingAlgorithms:
          modulo: {type: MOD, props: {sharding-count: 4}}
      """;
  private static final String PEER_ROUTE_CACHE =
      """
        shardingCache:
          allowedMaxSqlLength: 512
          routeCache: {initialCapacity: 65536, maximumSize: 262144, softValues: true}
      """;

  private Sides() {}

  static List<Side> start(boolean withPeer) throws IOException, SQLException {
    List<LocalServer> servers = LocalServer.start(SHARDS + 1, "--innodb-buffer-pool-size=256M");
    List<LocalServer> shardServers = servers.subList(0, SHARDS);
    LocalCluster cluster = LocalCluster.create(LocalZooKeeper.start(), "shop", shardServers);
    List<Database> ownShards = new ArrayList<>();
    List<Database> peerShards = new ArrayList<>();
    for (int n = 0; n < SHARDS; n++) {
      String owned = "CRC32(k) MOD " + SHARDS + " = " + n;
      Shop.load(cluster.shard(n), "", owned);
      // In Averti's tables, the ids that a server makes for itself would clash with the driver's.
      ownShards.add(servers.get(n).createDatabase("by_hand"));
      Shop.load(ownShards.get(n), "", owned);
      peerShards.add(servers.get(n).createDatabase("peer"));
      Shop.load(peerShards.get(n), "_" + n, "k MOD " + SHARDS + " = " + n);
    }
    cluster.writeMap(
        "tables: {customers: {key: id}, orders: {key: customer_id}, payments: {key: customer_id}}");
    Database whole = servers.get(SHARDS).createDatabase("shop");
    Shop.load(whole, "", "TRUE");

    List<Side> sides = new ArrayList<>();
    for (String preparer : List.of("server", "client")) {
      String setUp = preparer + " prepares";
      String settings = TUNING + "&useServerPrepStmts=" + preparer.equals("server");

      List<DataSource> shards =
          ownShards.stream().map(shard -> pool(shard.url() + "?" + settings)).toList();
      sides.add(new Side(Contender.BY_HAND, setUp, key -> shards.get(owner(key)).getConnection()));
      sides.add(pooled(Contender.ONE_SERVER, setUp, whole.url() + "?" + settings));

      String peer = peerDataSources(peerShards, settings) + PEER_RULES;
      if (withPeer) {
        sides.addAll(peerSides(setUp, peer));
        sides.addAll(peerSides(setUp + ", route cache", peer + PEER_ROUTE_CACHE));
      }
      String averti = cluster.url() + "&" + settings;
      sides.add(pooled(Contender.AVERTI, setUp, averti));
      ShardDataSource bare = new ShardDataSource();
      // As many connections as HikariCP gives the other sides.
      bare.setUrl(averti + "&maxPoolSize=10");
      sides.add(new Side(Contender.DATA_SOURCE, setUp, key -> bare.getConnection()));
      sides.add(pooled(Contender.NON_ATOMIC, setUp, averti + "&nonAtomic=true"));
      sides.add(pooled(Contender.ATOMIC, setUp, averti + "&sagaHook=atomic"));
      sides.add(
          pooled(Contender.SAGA, setUp, averti + "&sagaHook=" + Bank.Reversal.class.getName()));
    }
    return sides;
  }

  static int owner(long key) {
    CRC32 crc = new CRC32();
    crc.update(Long.toString(key).getBytes(US_ASCII));
    return (int) (crc.getValue() % SHARDS);
  }

  private static Side pooled(Contender contender, String setUp, String url) {
    DataSource pool = pool(url);
    return new Side(contender, setUp, key -> pool.getConnection());
  }

  private static DataSource pool(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setUsername(USER);
    pool.setPassword(PASSWORD);
    return pool;
  }

  /** The peer is reached through its JDBC driver and YAML, so that it is not needed to compile. */
  private static List<Side> peerSides(String setUp, String yaml) throws IOException, SQLException {
    Path file = Files.createTempFile("averti-peer-", ".yaml");
    file.toFile().deleteOnExit();
    Files.writeString(file, "databaseName: " + setUp.replaceAll("\\W+", "_") + "\n" + yaml);
    String url = "jdbc:shardingsphere:absolutepath:" + file;
    Driver driver = DriverManager.getDriver(url);
    Properties none = new Properties();
    return List.of(
        pooled(Contender.PEER, setUp, url),
        new Side(Contender.PEER, setUp + ", no pool", key -> driver.connect(url, none)));
  }

  private static String peerDataSources(List<Database> shards, String settings) {
    StringBuilder yaml = new StringBuilder("dataSources:\n");
    for (int n = 0; n < shards.size(); n++) {
      yaml.append(
          """
            s%d:
              dataSourceClassName: com.zaxxer.hikari.HikariDataSource
              jdbcUrl: "%s?%s"
              username: %s
              password: %s
          """
              .formatted(n, shards.get(n).url(), settings, USER, PASSWORD));
    }
    return yaml.toString();
  }
}
