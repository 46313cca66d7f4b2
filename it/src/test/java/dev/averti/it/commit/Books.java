package dev.averti.it.commit;

import static dev.averti.it.kit.Await.eventually;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.cluster.Cluster;
import dev.averti.examples.Bank;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.Relay;
import dev.averti.it.kit.SharedServers;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Queries;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/** The example's bank behind a relay, and its audit, which goes past the driver. */
final class Books implements AutoCloseable {
  static final String ATOMIC = "&sagaHook=atomic";
  static final String SAGA = "&sagaHook=" + Bank.Reversal.class.getName();
  static final int ACCOUNTS = 600;
  static final long OPENING = 1000;

  final LocalCluster cluster;
  final Relay relay;
  private final List<Connection> connections = new CopyOnWriteArrayList<>();
  private final List<Cluster> drivers = new CopyOnWriteArrayList<>();

  Books(int shards) throws IOException, SQLException {
    this(SharedServers.newCluster(shards), "");
  }

  /** The further lines of the map's tables may name tables that the caller has created. */
  Books(LocalCluster cluster, String moreTables) throws IOException, SQLException {
    this.cluster = cluster;
    for (int n = 0; n < cluster.shards().size(); n++) {
      cluster.shard(n).execute(Bank.SCHEMA.toArray(String[]::new));
      cluster
          .shard(n)
          .execute(
              accountsOn(n)
                  .mapToObj(id -> "(" + id + ", " + OPENING + ")")
                  .collect(Collectors.joining(",", "INSERT INTO accounts VALUES ", "")));
    }
    relay = new Relay(cluster, "tables:\n" + Bank.TABLES + moreTables);
  }

  private IntStream accountsOn(int shard) {
    return IntStream.range(0, ACCOUNTS)
        .filter(
            id -> {
              CRC32 crc = new CRC32();
              crc.update(Integer.toString(id).getBytes(US_ASCII));
              return crc.getValue() % 1024 % cluster.shards().size() == shard;
            });
  }

  /** The id of a shard's nth account. */
  int account(int shard, int nth) {
    return accountsOn(shard).skip(nth).findFirst().orElseThrow();
  }

  /** A connection with autocommit off. Each client has a driver of its own. */
  Connection connect(String client, String parameters) throws SQLException {
    String url = relay.url(client) + parameters;
    drivers.add(Cluster.acquire(ShardUrl.parse(url, null)));
    Connection connection = DriverManager.getConnection(url);
    connections.add(connection);
    connection.setAutoCommit(false);
    return connection;
  }

  /** Ends every connection and driver, and with them all recovery. */
  void stopDrivers() throws SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
    drivers.forEach(Cluster::release);
    drivers.forEach(Cluster::closeIfUnused);
    connections.clear();
    drivers.clear();
  }

  static int execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return statement.executeUpdate(sql);
    }
  }

  static int add(Connection connection, int account, long cents) throws SQLException {
    return execute(
        connection, "UPDATE accounts SET cents = cents + " + cents + " WHERE id = " + account);
  }

  /** The first column of a query, from every shard in turn. $own is Averti's database. */
  List<String> everywhere(String sql) throws SQLException {
    List<String> values = new ArrayList<>();
    for (Database shard : cluster.shards()) {
      try (Connection direct = shard.connect()) {
        String own = sql.replace("$own", "_averti_" + shard.name());
        values.addAll(Queries.all(direct, own, row -> row.getString(1)));
      }
    }
    return values;
  }

  /** How far each of these accounts is from its opening balance. */
  List<Long> changes(int... accounts) throws SQLException {
    List<Long> changes = new ArrayList<>();
    for (int account : accounts) {
      String cents = everywhere("SELECT cents FROM accounts WHERE id = " + account).get(0);
      changes.add(Long.parseLong(cents) - OPENING);
    }
    return changes;
  }

  /** The names of the branches that are prepared on the shards' servers. */
  List<String> prepared() throws SQLException {
    List<String> names = new ArrayList<>();
    for (Database shard : cluster.shards()) {
      try (Connection direct = shard.connect()) {
        names.addAll(Queries.all(direct, "XA RECOVER", row -> row.getString(4)));
      }
    }
    return names;
  }

  /** Waits until nothing is left of any commit, and then checks that the books balance. */
  void audit() throws Exception {
    eventually(
        () -> {
          assertThat(prepared()).isEmpty();
          assertThat(everywhere("SELECT kind FROM $own._commits")).isEmpty();
        });
    assertThat(
            everywhere("SELECT SUM(cents) FROM accounts").stream().mapToLong(Long::parseLong).sum())
        .isEqualTo(ACCOUNTS * OPENING);
  }

  @Override
  public void close() throws SQLException {
    stopDrivers();
    relay.close();
  }
}
