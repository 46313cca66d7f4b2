package dev.averti.it.kit;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import java.sql.SQLException;

/** MySQL users with other grants than {@link Database#USER}'s, and the same password. */
public final class Users {
  private Users() {}

  /**
   * Creates one on every shard's server.
   *
   * @param grants such as {@code SELECT ON $db.*}, where {@code $db} is each shard's database
   */
  public static void create(LocalCluster cluster, String user, String... grants)
      throws SQLException {
    for (Database shard : cluster.shards()) {
      shard
          .server()
          .executeAsRoot(
              "CREATE USER IF NOT EXISTS %s IDENTIFIED BY '%s'".formatted(user, Database.PASSWORD));
      for (String grant : grants) {
        shard.server().executeAsRoot("GRANT " + grant.replace("$db", shard.name()) + " TO " + user);
      }
    }
  }
}
