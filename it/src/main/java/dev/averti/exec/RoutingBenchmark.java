package dev.averti.exec;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.averti.cluster.Cluster;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.examples.local.LocalZooKeeper;
import dev.averti.plan.Read;
import dev.averti.pool.ShardUrl;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Random;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * From a prepared statement's text and bound key to its shard: finding the plan, checking that it
 * is current, and placing the key. It is in this package to reach those steps without the others.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(value = 1, jvmArgsAppend = "-Djmh.shutdownTimeout=0")
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class RoutingBenchmark {
  private static final int KEYS = 1 << 14;

  @Param({"BIGINT", "VARCHAR(20)"})
  public String keyType;

  private final Object[] keys = new Object[KEYS];
  private final Parameters parameters = new Parameters(1);
  private final Request request =
      new Request(
          "SELECT name FROM users WHERE id = ?",
          parameters,
          new Options(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_READ_ONLY),
          Request.Expect.ROWS);
  private Executor executor;
  private Execution values;
  private int next;

  @Setup
  public void start() throws IOException, SQLException {
    LocalServer server = LocalServer.start(1).get(0);
    LocalCluster cluster =
        LocalCluster.create(LocalZooKeeper.start(), "routing", Collections.nCopies(4, server));
    for (Database shard : cluster.shards()) {
      shard.execute("CREATE TABLE users (id " + keyType + " PRIMARY KEY, name TEXT)");
    }
    cluster.writeMap("tables: {users: {key: id}}");
    Random random = new Random(1);
    for (int i = 0; i < KEYS; i++) {
      long number = random.nextInt(100_000_000);
      keys[i] = keyType.equals("BIGINT") ? (Object) number : "user" + number;
    }
    executor =
        new Executor(
            Cluster.acquire(ShardUrl.parse(cluster.url(), null)),
            unused -> {
              throw new IllegalStateException("There is no saga hook to give a connection.");
            });
    bind();
    values = executor.start(request, new Cancellation());
    executor.parameterCount(request.sql());
    if (route() < 0) {
      throw new IllegalStateException("The key does not give a shard.");
    }
  }

  private void bind() {
    parameters.set(0, keys[next++ & (KEYS - 1)], (statement, index) -> {});
  }

  @Benchmark
  public int route() throws SQLException {
    bind();
    return ((Read) executor.planning.plan(request).plan().action()).route().shardOfKey(values);
  }
}
