package dev.averti.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.averti.pool.ShardUrl;
import dev.averti.support.Errors;
import dev.averti.support.Threads;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.AsyncCallback.DataCallback;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/** One ZooKeeper session, whose failures are SQLExceptions. */
final class Ensemble implements AutoCloseable {
  /** A lock, which its own thread must close. */
  interface Lock extends AutoCloseable {
    @Override
    void close() throws SQLException;
  }

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Node(byte[] data, Stat stat) {
    String text() {
      return new String(data, UTF_8);
    }
  }

  private static final int SESSION_MILLIS = 10_000;
  private static final int CLOSE_MILLIS = 1_000;

  final ShardUrl url;
  final CuratorFramework client;
  final Acls acls;

  /** Begins to connect, and goes on trying until it is closed. */
  Ensemble(ShardUrl url) throws SQLException {
    this.url = url;
    acls = new Acls(url, this::session);
    client =
        CuratorFrameworkFactory.builder()
            .connectString(url.ensemble())
            .ensembleTracker(false)
            .zookeeperFactory(Login.sessions(url))
            .aclProvider(acls)
            .sessionTimeoutMs(Math.max(SESSION_MILLIS, url.zookeeperTimeoutMillis()))
            .connectionTimeoutMs(url.zookeeperTimeoutMillis())
            .retryPolicy(new RetryNTimes(0, 0))
            .defaultData(new byte[0])
            .threadFactory(Threads.named("zookeeper"))
            // Curator never ends the thread that it would make for this.
            .runSafeService(Threads.scheduler("zookeeper"))
            .waitForShutdownTimeoutMs(CLOSE_MILLIS)
            .build();
    client.start();
  }

  void awaitConnection() throws SQLException {
    int millis = url.zookeeperTimeoutMillis();
    if (!call(() -> client.blockUntilConnected(millis, MILLISECONDS))) {
      throw Errors.unreachable(
          "ZooKeeper at %s did not answer in %d ms. Start it, or correct the URL's hosts and ports.%s"
              .formatted(
                  url.ensemble(),
                  millis,
                  url.zookeeperTls()
                      ? " With TLS, each side must trust the other's certificate, and the server's must name its host."
                      : ""),
          null);
    }
  }

  boolean isConnected() {
    return client.getZookeeperClient().isConnected();
  }

  /** The path of a znode under the map's. */
  String child(String name) {
    return url.path() + "/" + name;
  }

  @Nullable Node read(String path) throws SQLException {
    return read(List.of(path), null).get(0);
  }

  /**
   * Reads znodes in this order, in one round trip. The watcher hears once of the next change to
   * each that is there.
   */
  List<@Nullable Node> read(List<String> paths, @Nullable Watcher watcher) throws SQLException {
    return call(
        () -> {
          List<Reply> replies = new ArrayList<>();
          for (String path : paths) {
            Reply reply = new Reply();
            replies.add(reply);
            session().getData(path, watcher, reply, null);
          }
          List<@Nullable Node> nodes = new ArrayList<>();
          for (Reply reply : replies) {
            nodes.add(reply.await());
          }
          return nodes;
        });
  }

  private static final class Reply implements DataCallback {
    private final CountDownLatch arrived = new CountDownLatch(1);
    private @Nullable Node node;
    private @Nullable KeeperException failure;

    @Override
    public void processResult(int code, String path, Object unused, byte[] data, Stat stat) {
      if (code == Code.OK.intValue()) {
        node = new Node(data == null ? new byte[0] : data, stat);
      } else if (code != Code.NONODE.intValue()) {
        failure = KeeperException.create(Code.get(code), path);
      }
      arrived.countDown();
    }

    /** The client answers every request, if only to say that it has lost its connection. */
    @Nullable Node await() throws InterruptedException, KeeperException {
      arrived.await();
      if (failure != null) {
        throw failure;
      }
      return node;
    }
  }

  /** In order; none if the znode is missing. */
  List<String> children(String name) throws SQLException {
    return call(
        () -> {
          try {
            return client.getChildren().forPath(child(name)).stream().sorted().toList();
          } catch (KeeperException.NoNodeException e) {
            return List.of();
          }
        });
  }

  private ZooKeeper session() throws Exception {
    return client.getZookeeperClient().getZooKeeper();
  }

  /** Makes a lasting znode, with its parents, unless it is there. */
  void mkdirs(String path) throws Exception {
    ZKPaths.mkdirs(session(), path, true, acls);
  }

  CuratorOp put(String name, String text) throws Exception {
    byte[] data = text.getBytes(UTF_8);
    return client.checkExists().forPath(child(name)) == null
        ? client.transactionOp().create().forPath(child(name), data)
        : client.transactionOp().setData().forPath(child(name), data);
  }

  /** Does all or none, and says which. */
  boolean commit(Callable<List<CuratorOp>> ops) throws SQLException {
    return call(
        () -> {
          try {
            client.transaction().forOperations(ops.call());
            return true;
          } catch (KeeperException.BadVersionException | KeeperException.NodeExistsException e) {
            return false;
          }
        });
  }

  /** {@code holder} says who has it and what for, should the wait be in vain. */
  Lock lock(String name, long waitMillis, String holder) throws SQLException {
    InterProcessMutex mutex = new InterProcessMutex(client, child(name));
    Callable<Boolean> acquire =
        () -> {
          // Curator's own folder would vanish when empty, and a driver may lack the right to make
          // it again.
          mkdirs(child(name));
          return mutex.acquire(waitMillis, MILLISECONDS);
        };
    if (!call(acquire)) {
      throw Errors.unreachable(
          "%s of %s, and did not finish in %d ms. Try again."
              .formatted(holder, url.path(), waitMillis),
          null);
    }
    return () ->
        call(
            () -> {
              mutex.release();
              return true;
            });
  }

  <T extends @Nullable Object> T call(Callable<T> operation) throws SQLException {
    try {
      return Acls.unwrapping(operation);
    } catch (KeeperException.NoAuthException
        | KeeperException.AuthFailedException
        | KeeperException.SessionClosedRequireAuthException e) {
      throw Errors.misconfigured(
          "ZooKeeper denies access to %s. Check zookeeperUser and zookeeperPassword, or the certificate or SASL login; or have an operator allow them with shardctl protect."
              .formatted(url.path()),
          e);
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw Errors.unreachable(
          "A request to ZooKeeper at %s failed: %s. Check that it is up and has a quorum."
              .formatted(url.ensemble(), e),
          e);
    }
  }

  static boolean isDenial(SQLException e) {
    return e.getCause() instanceof KeeperException.NoAuthException;
  }

  @Override
  public void close() {
    client.close();
  }
}
