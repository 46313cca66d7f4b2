package dev.averti.cluster;

import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.zookeeper.KeeperException.InvalidACLException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;

/**
 * Who may use a map's znodes, besides the session that says so, which becomes an operator.
 *
 * @param operators may write the wanted map
 * @param drivers may read that, and write Averti's own znodes
 * @param readable whether anyone may read the maps
 */
public record Protection(List<Id> operators, List<Id> drivers, boolean readable) {
  /** Whether anyone may write the map in force, though this session has an identity to close it. */
  public static boolean isLacking(Znodes znodes) throws SQLException {
    Acls acls = znodes.ensemble.acls;
    return znodes.ensemble.call(() -> Acls.isOpen(acls.inForce()) && acls.owner() != null);
  }

  /** Closes znodes that a user has just made to its session's other identities. */
  static void closeNewMap(Znodes znodes) throws SQLException {
    if (znodes.url().zookeeperUser() != null) {
      new Protection(List.of(), List.of(), true).apply(znodes);
    }
  }

  /** Replaces the ACL of every znode of the map, and returns the wanted map's. */
  public List<ACL> apply(Znodes znodes) throws SQLException {
    Steward.requireActive(znodes);
    Ensemble ensemble = znodes.ensemble;
    String map = znodes.url().path();
    try {
      return ensemble.call(
          () -> {
            // First, since the znodes that are made meanwhile take theirs from it.
            String active = ensemble.child("active");
            ACL session = Objects.requireNonNullElse(ensemble.acls.owner(), Acls.OWNER);
            set(ensemble, session, active);
            ACL owner = user(ensemble, active).orElse(session);
            set(ensemble, owner, active);
            znodes.makeFolders();
            set(ensemble, owner, map);
            return ensemble.client.getACL().forPath(map);
          });
    } catch (SQLException e) {
      throw e.getCause() instanceof InvalidACLException
          ? Errors.misconfigured(
              "ZooKeeper takes no such ACL. Log in with a zookeeperUser, a certificate or SASL, and give each identity as ZooKeeper writes it, such as digest:app:HASH.",
              e.getCause())
          : e;
    }
  }

  /**
   * ZooKeeper spells {@link Acls#OWNER} out as every identity of the session. Where there is a
   * user, only that is meant, and not a certificate which applications may share.
   */
  private static Optional<ACL> user(Ensemble ensemble, String spelt) throws Exception {
    String user = ensemble.url.zookeeperUser();
    return ensemble.client.getACL().forPath(spelt).stream()
        .filter(
            entry ->
                user != null
                    && entry.getId().getScheme().equals("digest")
                    && entry.getId().getId().startsWith(user + ":"))
        .findFirst();
  }

  private void set(Ensemble ensemble, ACL owner, String path) throws Exception {
    List<ACL> acl = new ArrayList<>(List.of(owner));
    operators.forEach(id -> acl.add(new ACL(Perms.ALL, id)));
    int driverRights = path.equals(ensemble.url.path()) ? Perms.READ : Perms.ALL;
    drivers.forEach(id -> acl.add(new ACL(driverRights, id)));
    if (readable) {
      acl.add(Acls.ANYONE_READS);
    }
    try {
      ensemble.client.setACL().withACL(ensemble.acls.suited(path, acl)).forPath(path);
      for (String child : ensemble.client.getChildren().forPath(path)) {
        set(ensemble, owner, path + "/" + child);
      }
    } catch (NoNodeException e) {
      // Its session has ended.
    }
  }
}
