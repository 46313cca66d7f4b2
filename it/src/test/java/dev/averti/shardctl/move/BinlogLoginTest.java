package dev.averti.shardctl.move;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mysql.cj.conf.PropertyKey;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.SharedServers;
import dev.averti.it.kit.Users;
import dev.averti.map.MapReader;
import dev.averti.map.Shard;
import dev.averti.pool.Connector;
import dev.averti.pool.ShardPool;
import dev.averti.pool.ShardUrl;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Logins without TLS. MySQL asks for the password itself whenever it has no hash of it in its
 * cache. MariaDB never does.
 */
class BinlogLoginTest {
  private static final String ALLOW = "allowPublicKeyRetrieval=true";

  private final LocalCluster cluster = SharedServers.newCluster(1);
  private final LocalServer server = cluster.shard(0).server();
  private final String user = cluster.name();

  BinlogLoginTest() throws Exception {
    Users.create(cluster, user, "ALL ON $db.*", "REPLICATION SLAVE, REPLICATION CLIENT ON *.*");
  }

  private Site connect(String inMap, String inUrl) throws Exception {
    String map = "shards: {s0: {url: '%s?%s'}}".formatted(cluster.shard(0).url(), inMap);
    Shard shard = MapReader.read(map).home();
    String url = "%s&user=%s&sslMode=DISABLED&%s".formatted(cluster.url(), user, inUrl);
    try (ShardPool pool = new ShardPool(new Connector(ShardUrl.parse(url, null), null), shard)) {
      var connection = pool.open();
      return new Site(shard, pool.server(), connection);
    }
  }

  private void emptyCache() throws SQLException {
    server.executeAsRoot("ALTER USER %s IDENTIFIED BY '%s'".formatted(user, Database.PASSWORD));
  }

  private void follow(Site site) throws SQLException {
    try (Binlog binlog = new Binlog(site, List.of(), Position.of(site))) {
      cluster.shard(0).execute("CREATE TABLE t (id INT KEY)", "DROP TABLE t");
      assertThat(binlog.take(Position.of(site)).complete()).isTrue();
    }
  }

  @Test
  void onlyTheApplicationCanLetItsPasswordGoUnderAServersKey() throws Exception {
    try (Site allowed = connect("", ALLOW);
        Site wary = connect(ALLOW, "")) {
      assertThat(
              wary.session()
                  .getPropertySet()
                  .getBooleanProperty(PropertyKey.allowPublicKeyRetrieval)
                  .getValue())
          .isFalse();
      follow(wary);
      emptyCache();
      if (!server.isMariaDb()) {
        assertThatThrownBy(() -> follow(wary)).hasMessageContainingAll("binlog", ALLOW);
        assertThatThrownBy(() -> connect(ALLOW, "")).hasMessageContainingAll("Shard s0", ALLOW);
      }
      follow(allowed);
    }
  }
}
