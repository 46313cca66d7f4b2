package dev.averti.examples.local;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The shards s0, s1 and so on, and the place in ZooKeeper for their map. */
public record LocalCluster(LocalZooKeeper zooKeeper, String name, List<Database> shards) {
  /**
   * Creates an empty database on each server, and no map yet. The home shard's has the cluster's
   * name and the others differ, so a server may be listed more than once.
   */
  public static LocalCluster create(
      LocalZooKeeper zooKeeper, String name, List<LocalServer> servers) throws SQLException {
    List<Database> shards = new ArrayList<>();
    for (LocalServer server : servers) {
      shards.add(server.createDatabase(shards.isEmpty() ? name : name + "_s" + shards.size()));
    }
    return new LocalCluster(zooKeeper, name, List.copyOf(shards));
  }

  public Database shard(int number) {
    return shards.get(number);
  }

  /** The znode that holds the wanted map. */
  public String path() {
    return "/shards/" + name;
  }

  /** The driver's URL, with user and password; add parameters with {@code &}. */
  public String url() {
    return "jdbc:shard://%s%s?user=%s&password=%s"
        .formatted(zooKeeper.address(), path(), Database.USER, Database.PASSWORD);
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(url());
  }

  /** A whole map in YAML: these shards, and then the rest, such as {@code tables:}. */
  public String map(String rest) {
    return IntStream.range(0, shards.size())
        .mapToObj(n -> "  s%d: {url: \"%s\"}\n".formatted(n, shard(n).url()))
        .collect(joining("", "shards:\n", rest));
  }

  /** Makes {@link #map} the wanted map, as zkCli.sh would. A driver then adopts or rejects it. */
  public void writeMap(String rest) throws IOException {
    zooKeeper.write(path(), map(rest));
  }
}
