package dev.averti.cluster;

import static org.apache.zookeeper.ZooDefs.Ids.ANYONE_ID_UNSAFE;

import dev.averti.pool.ShardUrl;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.zookeeper.KeeperException.ConnectionLossException;
import org.apache.zookeeper.KeeperException.NoAuthException;
import org.apache.zookeeper.KeeperException.NoNodeException;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.ClientInfo;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * Says who may use a new znode. ZooKeeper passes no ACL on to a child, so each is given that of the
 * map in force: what one user makes, the map's other users can then use, and nobody else.
 */
final class Acls implements ACLProvider {
  /** Carries a failure through Curator, whose interface allows none. */
  private static final class Unknown extends RuntimeException {
    private static final long serialVersionUID = 1;

    final Exception failure;

    Unknown(Exception failure) {
      super(failure);
      this.failure = failure;
    }
  }

  static final ACL ANYONE_READS = new ACL(Perms.READ, ANYONE_ID_UNSAFE);
  static final ACL OWNER = new ACL(Perms.ALL, Ids.AUTH_IDS);

  private final ShardUrl url;
  private final Callable<ZooKeeper> session;

  /** It asks ZooKeeper's own client, since Curator's requests cannot nest. */
  Acls(ShardUrl url, Callable<ZooKeeper> session) {
    this.url = url;
    this.session = session;
  }

  /** Runs a request that may ask for an ACL, and throws the failure to read one as its own. */
  static <T extends @Nullable Object> T unwrapping(Callable<T> request) throws Exception {
    try {
      return request.call();
    } catch (Unknown e) {
      throw e.failure;
    }
  }

  /**
   * The entry that makes this session an operator; null if it has no identity. A SASL login goes
   * before a certificate, which applications may share.
   */
  @Nullable ACL owner() throws Exception {
    if (url.zookeeperUser() != null) {
      return OWNER;
    }
    List<ClientInfo> identities = session.call().whoAmI();
    if (identities == null) {
      // This request alone reports no failure.
      throw new ConnectionLossException();
    }
    for (ClientInfo identity : identities) {
      if (identity.getAuthScheme().equals("sasl")) {
        return new ACL(Perms.ALL, new Id("sasl", identity.getUser()));
      }
    }
    return identities.stream().allMatch(each -> each.getAuthScheme().equals("ip")) ? null : OWNER;
  }

  /** That of a new map, and of its parents. */
  private List<ACL> ofNewMap() throws Exception {
    ACL owner = owner();
    return owner == null ? Ids.OPEN_ACL_UNSAFE : new ArrayList<>(List.of(owner, ANYONE_READS));
  }

  @Override
  public List<ACL> getDefaultAcl() {
    return getAclForPath(url.path());
  }

  @Override
  public List<ACL> getAclForPath(String path) {
    try {
      return path.startsWith(url.path() + "/") ? suited(path, copyable(inForce())) : ofNewMap();
    } catch (Exception e) {
      throw new Unknown(e);
    }
  }

  /** Reports of heat hold users' keys. ZooKeeper's client cannot take an immutable list. */
  List<ACL> suited(String path, List<ACL> acl) {
    List<ACL> suited = new ArrayList<>(acl);
    if ((path + "/").startsWith(url.path() + "/top/")) {
      suited.remove(ANYONE_READS);
    }
    return suited;
  }

  /** That of the active map, or else of the wanted one. */
  List<ACL> inForce() throws Exception {
    for (String path : List.of(url.path() + "/active", url.path())) {
      try {
        return session.call().getACL(path, new Stat());
      } catch (NoNodeException e) {
        // It is about to be made.
      }
    }
    return ofNewMap();
  }

  /**
   * Digests are hidden from a user who may not change the ACL, and a copy would shut theirs out.
   */
  private static List<ACL> copyable(List<ACL> acl) throws NoAuthException {
    List<ACL> shown = acl.stream().filter(entry -> !isHidden(entry)).toList();
    if (shown.size() < acl.size() && !isOpen(shown)) {
      throw new NoAuthException();
    }
    return shown;
  }

  private static boolean isHidden(ACL entry) {
    return entry.getId().getScheme().equals("digest") && entry.getId().getId().endsWith(":x");
  }

  static boolean isOpen(List<ACL> acl) {
    return acl.stream().anyMatch(entry -> entry.getId().equals(ANYONE_ID_UNSAFE) && writes(entry));
  }

  /** Whether some may read and not write, whose drivers cannot register. */
  boolean admitsReaders() throws Exception {
    return !inForce().stream().allMatch(Acls::writes);
  }

  /** ZooKeeper takes any password, and a wrong one must not pass for the right to read only. */
  boolean isReader() throws Exception {
    String user = url.zookeeperUser();
    return user == null
        || inForce().stream()
            .anyMatch(entry -> entry.getId().getId().startsWith(user + ":") && !writes(entry));
  }

  private static boolean writes(ACL entry) {
    return (entry.getPerms() & Perms.WRITE) != 0;
  }
}
