package dev.averti.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.averti.cluster.Ensemble.Node;
import dev.averti.cluster.Znodes.Registration;
import dev.averti.support.Errors;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Who uses a map: the drivers that are running, and every database user that one has had. */
final class Registry {
  private static final Logger LOG = LoggerFactory.getLogger(Registry.class);
  private static final Pattern LINE =
      Pattern.compile("epoch (\\d{1,18}), (busy, )?(.*)", Pattern.DOTALL);

  /** A user's name may be empty, or anything else that a znode's may not. */
  private static final String USER = "user=";

  /** Left by a repair of ZooKeeper: a driver that is paused or cut off has not registered again. */
  static final String UNKNOWN_USERS = "users/unknown";

  private final Ensemble ensemble;
  private final AtomicBoolean warned = new AtomicBoolean();

  Registry(Ensemble ensemble) {
    this.ensemble = ensemble;
  }

  List<Registration> drivers() throws SQLException {
    return drivers(ids(), null);
  }

  List<String> ids() throws SQLException {
    return ensemble.children("drivers");
  }

  /** Those of these that are still there. The watcher hears once of each one's next change. */
  List<Registration> drivers(List<String> ids, @Nullable Watcher watcher) throws SQLException {
    List<Registration> drivers = new ArrayList<>();
    Iterator<@Nullable Node> nodes =
        ensemble
            .read(ids.stream().map(id -> ensemble.child("drivers/" + id)).toList(), watcher)
            .iterator();
    for (String id : ids) {
      Node node = nodes.next();
      Matcher line = LINE.matcher(node == null ? "" : node.text());
      if (line.matches()) {
        drivers.add(
            new Registration(
                id, Long.parseLong(line.group(1)), line.group(2) != null, line.group(3)));
      }
    }
    return drivers;
  }

  /** Describes a user other than this one that a driver may have; null if there is none. */
  @Nullable String userOtherThan(String user) throws SQLException {
    List<String> names = ensemble.children("users");
    return names.stream()
        .filter(name -> name.startsWith(USER))
        .map(name -> URLDecoder.decode(name.substring(USER.length()), UTF_8))
        .filter(name -> !name.equals(user))
        .map(name -> "user '" + name + "'")
        .findFirst()
        .orElse(
            names.contains(ZKPaths.getNodeFromPath("/" + UNKNOWN_USERS))
                ? "any users that ZooKeeper has forgotten (name them all with shardctl repair --users)"
                : null);
  }

  /** Records users, and that no others are missing. */
  void recordAll(List<String> users) throws SQLException {
    ensemble.call(
        () -> {
          for (String user : users) {
            ensemble.mkdirs(ensemble.child(record(user)));
          }
          ensemble.client.delete().quietly().forPath(ensemble.child(UNKNOWN_USERS));
          return true;
        });
  }

  /** The znode that says that a driver has had this user. */
  static String record(String user) {
    return "users/" + USER + URLEncoder.encode(user, UTF_8);
  }

  /** Does nothing for a driver that may only read, which a fence takes for one that is cut off. */
  void register(Registration driver) throws SQLException {
    try {
      write(driver);
    } catch (SQLException e) {
      if (!Ensemble.isDenial(e) || !ensemble.call(ensemble.acls::isReader)) {
        throw e;
      }
      String path = ensemble.url.path();
      if (ensemble.read(ensemble.child(record(ensemble.url.user()))) == null) {
        throw Errors.misconfigured(
            "This driver may only read %s, where its MySQL user is not recorded, so a move could miss its connections. Allow its zookeeperUser, certificate or SASL login with shardctl protect --driver, or name every MySQL user with shardctl repair --users."
                .formatted(path),
            e);
      } else if (!warned.getAndSet(true)) {
        LOG.warn(
            "This driver may only read {}, so it adopts no edit, and a move will end its connections. Allow its zookeeperUser, certificate or SASL login with shardctl protect --driver.",
            path);
      }
    }
  }

  private void write(Registration driver) throws SQLException {
    CuratorFramework client = ensemble.client;
    String path = ensemble.child("drivers/" + driver.id());
    byte[] line =
        ("epoch " + driver.epoch() + (driver.busy() ? ", busy, " : ", ") + driver.description())
            .getBytes(UTF_8);
    ensemble.call(
        () -> {
          var session = client.getZookeeperClient().getZooKeeper();
          try {
            if (client.setData().forPath(path, line).getEphemeralOwner()
                == session.getSessionId()) {
              return path;
            }
          } catch (KeeperException.NoNodeException e) {
            // It is the driver's first word in this session.
          }
          // What an expired session left would vanish under us.
          client.delete().quietly().forPath(path);
          // This comes first because it fails if the map is gone, which mkdirs would make anew.
          client.create().withMode(CreateMode.EPHEMERAL).forPath(path, line);
          ensemble.mkdirs(ensemble.child(record(ensemble.url.user())));
          return path;
        });
  }
}
