package dev.averti.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.averti.cluster.Ensemble.Lock;
import dev.averti.cluster.Ensemble.Node;
import dev.averti.map.MapWriter;
import dev.averti.map.ShardMap;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * The znodes of one map.
 *
 * <pre>
 * PATH            the wanted map, which users edit
 *   active        the map in force
 *   status        the verdict on the wanted map, if it was written no earlier than that
 *   id            which map this is; each shard's identity row has it too
 *   history/EPOCH the latest placements that were in force
 *   drivers/ID    ephemeral: a running driver and its epoch
 *   users/        the database users that drivers have had; "unknown" if some may be missing
 *   top/ID/       ephemerals of those who watch a driver, into which it reports
 *   lock          held while an edit is judged
 *   steward       held while owners are changed
 * </pre>
 */
public final class Znodes implements AutoCloseable {
  /** A map that was in force from some time. */
  public record Version(Instant since, ShardMap map) {}

  /**
   * A running driver, and the epoch that it uses.
   *
   * @param busy whether it still has work under way that a fence for that epoch must wait for
   */
  public record Registration(String id, long epoch, boolean busy, String description) {}

  /** The wanted map, and the verdict on it if it has one. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Wanted(byte[] text, int version, @Nullable Verdict status) {
    boolean isSettled() {
      return status != null && status.isFinal();
    }
  }

  private static final Pattern ID = Pattern.compile("[\\p{XDigit}-]{36}");

  /** Made with the first map, since a driver need have no right to add to the map's own znode. */
  private static final List<String> FOLDERS =
      List.of("history", "drivers", "users", "top", "lock", "steward");

  private static final int KEPT_VERSIONS = 100;
  private static final int MOST_REQUEST_BYTES = 1_000_000;

  final Ensemble ensemble;
  final Registry registry;
  private final ShardUrl url;
  private final CuratorFramework client;

  /** It may not be connected yet. */
  Znodes(ShardUrl url) throws SQLException {
    this.url = url;
    ensemble = new Ensemble(url);
    registry = new Registry(ensemble);
    client = ensemble.client;
  }

  public static Znodes connect(ShardUrl url) throws SQLException {
    Preload.start();
    Znodes znodes = new Znodes(url);
    try {
      znodes.ensemble.awaitConnection();
      return znodes;
    } catch (SQLException | RuntimeException e) {
      znodes.close();
      throw e;
    }
  }

  public ShardUrl url() {
    return url;
  }

  /** Null until a map has been adopted. */
  public @Nullable Active active() throws SQLException {
    return active(null);
  }

  private @Nullable Active active(@Nullable Watcher watcher) throws SQLException {
    List<@Nullable Node> nodes = ensemble.read(List.of(child("active"), child("id")), watcher);
    Node active = nodes.get(0);
    Node id = nodes.get(1);
    if (active == null || id == null) {
      return null;
    }
    if (!ID.matcher(id.text()).matches()) {
      throw Active.damaged(url.path(), "its child 'id' has been written over.");
    }
    ShardMap map = Active.compile(active.text(), child("active"));
    return new Active(id.text(), map, active.stat().getVersion());
  }

  @Nullable Wanted wanted() throws SQLException {
    List<@Nullable Node> nodes = ensemble.read(List.of(url.path(), child("status")), null);
    Node wanted = nodes.get(0);
    Node status = nodes.get(1);
    if (wanted == null) {
      return null;
    }
    return new Wanted(wanted.data(), wanted.stat().getVersion(), verdict(wanted.stat(), status));
  }

  private static @Nullable Verdict verdict(Stat wanted, @Nullable Node status) {
    return status != null && status.stat().getMzxid() >= wanted.getMzxid()
        ? new Verdict(status.text())
        : null;
  }

  /** The verdict on the wanted map; null if it has none yet. */
  public @Nullable Verdict status() throws SQLException {
    Wanted wanted = wanted();
    return wanted == null ? null : wanted.status;
  }

  /** Oldest first. */
  public List<Version> history() throws SQLException {
    List<Version> versions = new ArrayList<>();
    for (String name : ensemble.children("history")) {
      String path = child("history/" + name);
      Node node = ensemble.read(path);
      if (node != null) {
        Instant since = Instant.ofEpochMilli(node.stat().getCtime());
        versions.add(new Version(since, Active.compile(node.text(), path)));
      }
    }
    return versions;
  }

  public List<Registration> drivers() throws SQLException {
    return registry.drivers();
  }

  /** As {@link #active}, and tells the watcher, once, of the next change. */
  @Nullable Active watchActive(Watcher watcher) throws SQLException {
    Active active = active(watcher);
    if (active != null) {
      return active;
    }
    watch(child("active"), watcher);
    watch(child("id"), watcher);
    return active(null);
  }

  /**
   * Does not read the wanted map, which may be large. Tells the watcher, once, of the next edit.
   */
  boolean awaitsVerdict(Watcher watcher) throws SQLException {
    Stat wanted = watch(url.path(), watcher);
    if (wanted == null) {
      return false;
    }
    Verdict status = verdict(wanted, ensemble.read(child("status")));
    return status == null || !status.isFinal();
  }

  /** Unlike a read, this also watches a znode that is missing. */
  private @Nullable Stat watch(String path, Watcher watcher) throws SQLException {
    return ensemble.<@Nullable Stat>call(
        () -> client.checkExists().usingWatcher(watcher).forPath(path));
  }

  void onConnectionChange(Runnable listener) {
    client.getConnectionStateListenable().addListener((ignored, state) -> listener.run());
  }

  Lock lock(long waitMillis) throws SQLException {
    return ensemble.lock("lock", waitMillis, "Another driver or shardctl is judging an edit");
  }

  /** Records a verdict, unless the wanted map has changed again. */
  void reject(Wanted wanted, Verdict status) throws SQLException {
    ensemble.commit(() -> List.of(unchanged(wanted), ensemble.put("status", status.line())));
  }

  /**
   * Commits a wanted map. Returns false, having changed nothing, if the wanted or the active map is
   * no longer the one that was read.
   *
   * @param wanted null if there is no znode yet
   * @param text what to write as the wanted map, or null to leave that as it is
   * @param next the map to put in force; its epoch is that of {@code before} if it is the same
   */
  boolean adopt(
      @Nullable Wanted wanted,
      byte @Nullable [] text,
      @Nullable Active before,
      String id,
      ShardMap next)
      throws SQLException {
    byte[] stored = stored(next, text == null ? 0 : text.length);
    return ensemble.commit(
        () -> {
          var op = client.transactionOp();
          List<CuratorOp> ops = new ArrayList<>();
          if (wanted == null) {
            ensemble.mkdirs(ZKPaths.getPathAndNode(url.path()).getPath());
            ops.add(op.create().forPath(url.path(), text));
          } else if (text == null) {
            ops.add(unchanged(wanted));
          } else {
            ops.add(op.setData().withVersion(wanted.version).forPath(url.path(), text));
          }
          ops.add(ensemble.put("status", Verdict.adopted(next.epoch()).line()));
          if (before == null) {
            ops.add(ensemble.put("id", id));
            for (String folder : FOLDERS) {
              ops.add(ensemble.put(folder, ""));
            }
            if (ensemble.acls.owner() != null) {
              // So that the application's drivers may start without that identity.
              ops.add(ensemble.put(Registry.record(url.user()), ""));
            }
          }
          ops.addAll(activate(before, next, stored));
          return ops;
        });
  }

  /** Commits a step of a move. Returns null if the active map is no longer the one given. */
  @Nullable Active advance(Active before, ShardMap next) throws SQLException {
    byte[] stored = stored(next, 0);
    return ensemble.commit(() -> activate(before, next, stored)) ? before.then(next) : null;
  }

  /**
   * Replaces what a restore or a loss has left. Returns false if the active znode is no longer the
   * one given.
   */
  boolean reinstate(@Nullable Node old, String id, ShardMap map) throws SQLException {
    byte[] wanted = MapWriter.editable(map).getBytes(UTF_8);
    byte[] stored = stored(map, wanted.length);
    return ensemble.commit(
        () -> {
          ensemble.mkdirs(child(Registry.UNKNOWN_USERS));
          // Running drivers see an empty map appear, and race to make this with their verdict.
          ensemble.mkdirs(child("status"));
          makeFolders();
          var op = client.transactionOp();
          return List.of(
              op.setData().forPath(url.path(), wanted),
              ensemble.put("status", Verdict.adopted(map.epoch()).line()),
              ensemble.put("id", id),
              old == null
                  ? op.create().forPath(child("active"), stored)
                  : op.setData()
                      .withVersion(old.stat().getVersion())
                      .forPath(child("active"), stored),
              remember(map));
        });
  }

  void makeFolders() throws Exception {
    for (String folder : FOLDERS) {
      ensemble.mkdirs(child(folder));
    }
  }

  private CuratorOp remember(ShardMap map) throws Exception {
    return ensemble.put(
        String.format(Locale.ROOT, "history/%010d", map.epoch()),
        MapWriter.stored(map.placement().withEpoch(map.epoch())));
  }

  /** Does all the work of a step but its commit, so that the step itself is quick. */
  void rehearse(Active before, ShardMap next) throws SQLException {
    byte[] stored = stored(next, 0);
    ensemble.call(() -> activate(before, next, stored));
  }

  /** Asked of the quorum, where a read could be answered by a server that is behind. */
  boolean isInForce(Active active) throws SQLException {
    return ensemble.commit(() -> activate(active, active.map(), new byte[0]));
  }

  /** The compare-and-set in these is the commit point of every change. */
  private List<CuratorOp> activate(@Nullable Active before, ShardMap next, byte[] stored)
      throws Exception {
    var op = client.transactionOp();
    String path = child("active");
    if (before != null && before.epoch() == next.epoch()) {
      return List.of(op.check().withVersion(before.version()).forPath(path));
    }
    List<CuratorOp> ops = new ArrayList<>();
    ops.add(
        before == null
            ? op.create().forPath(path, stored)
            : op.setData().withVersion(before.version()).forPath(path, stored));
    if (before == null || !before.map().placement().equals(next.placement())) {

      List<String> kept = ensemble.children("history");
      ops.add(remember(next));
      if (kept.size() >= KEPT_VERSIONS) {
        ops.add(op.delete().forPath(child("history/" + kept.get(0))));
      }
    }
    return ops;
  }

  private static byte[] stored(ShardMap map, int moreBytes) throws SQLException {
    byte[] stored = MapWriter.stored(map).getBytes(UTF_8);
    if (2 * stored.length + moreBytes > MOST_REQUEST_BYTES) {
      throw Errors.refused("The map is too large for ZooKeeper. List fewer tables or partitions.");
    }
    return stored;
  }

  private CuratorOp unchanged(Wanted wanted) throws Exception {
    return client.transactionOp().check().withVersion(wanted.version).forPath(url.path());
  }

  private String child(String name) {
    return ensemble.child(name);
  }

  @Override
  public void close() {
    ensemble.close();
  }
}
