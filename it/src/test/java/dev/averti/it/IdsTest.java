package dev.averti.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.sql.Statement.RETURN_GENERATED_KEYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.cluster.Cluster;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalZooKeeper;
import dev.averti.ids.Snowflakes;
import dev.averti.it.kit.ChildJvm;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.SharedServers;
import dev.averti.pool.ShardUrl;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What ids.cases cannot express: several drivers, clocks, outages and the ends of a type. */
class IdsTest {
  private static final int IDS = Integer.getInteger("ids", 20_000);
  private static final int JVMS = 4;
  private static final int ROWS_PER_STATEMENT = 100;

  private static LocalCluster cluster(String settings, String idType) throws Exception {
    return withTable(SharedServers.newCluster(4), settings, idType);
  }

  private static LocalCluster withTable(LocalCluster cluster, String settings, String idType)
      throws Exception {
    cluster.writeMap("tables:\n  t: {" + settings + "}\n");
    try (Connection connection = cluster.connect()) {
      execute(connection, "CREATE TABLE t (id " + idType + " PRIMARY KEY AUTO_INCREMENT, k INT)");
    }
    return cluster;
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static String value(Connection connection, String sql) throws SQLException {
    return Rows.of(connection.createStatement().executeQuery(sql)).texts().get(0);
  }

  private static List<String> insert(Connection connection, int key, int rows) throws SQLException {
    String values = String.join(",", Collections.nCopies(rows, "(" + key + ")"));
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate("INSERT INTO t (k) VALUES " + values, RETURN_GENERATED_KEYS);
      return Rows.of(statement.getGeneratedKeys()).texts();
    }
  }

  /** Inserts rows until it is killed, and prints each statement's ids as one line. */
  static final class Inserter {
    private Inserter() {}

    public static void main(String[] arguments) throws SQLException {
      try (Connection connection = DriverManager.getConnection(arguments[0])) {
        for (int key = 0; !System.out.checkError(); key++) {
          System.out.println(
              "ids " + String.join(" ", insert(connection, key, ROWS_PER_STATEMENT)));
        }
      }
    }
  }

  /** Has a JVM make so many ids, and kills it in the middle of whatever it does next. */
  private static long[] idsOfAJvm(LocalCluster cluster, int count) throws Exception {
    Process jvm = ChildJvm.start(Inserter.class, cluster.url());
    try {
      BufferedReader lines = new BufferedReader(new InputStreamReader(jvm.getInputStream(), UTF_8));
      LongStream.Builder ids = LongStream.builder();
      for (int read = 0; read < count; ) {
        String line = lines.readLine();
        assertThat(line).as("the JVM's output").isNotNull().doesNotContain("Exception");
        if (line.startsWith("ids ")) {
          List.of(line.substring(4).split(" ", -1)).forEach(id -> ids.add(Long.parseLong(id)));
          read += ROWS_PER_STATEMENT;
        }
      }
      return ids.build().toArray();
    } finally {
      jvm.destroyForcibly().waitFor();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"sequence", "snowflake"})
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void jvmsThatAreKilledAndReplacedMakeNoIdTwice(String kind) throws Exception {
    LocalCluster cluster = cluster("key: k, ids: " + kind, "BIGINT");
    Callable<long[]> whole = () -> idsOfAJvm(cluster, IDS / JVMS);
    Callable<long[]> half = () -> idsOfAJvm(cluster, IDS / JVMS / 2);
    ExecutorService threads = Executors.newFixedThreadPool(JVMS);
    LongStream.Builder reported = LongStream.builder();
    try {
      for (Future<long[]> ids : threads.invokeAll(List.of(half, whole, whole, whole, half))) {
        assertThat(ids.get()).isSorted();
        LongStream.of(ids.get()).forEach(reported);
      }
    } finally {
      threads.shutdownNow();
    }

    LongStream.Builder rows = LongStream.builder();
    for (Database shard : cluster.shards()) {
      try (Connection direct = shard.connect()) {
        ResultSet ids = direct.createStatement().executeQuery("SELECT id FROM t");
        while (ids.next()) {
          rows.add(ids.getLong(1));
        }
      }
    }
    long[] stored = rows.build().sorted().toArray();
    assertThat(LongStream.of(stored).distinct().count()).isEqualTo(stored.length);
    assertThat(
            reported.build().distinct().filter(id -> Arrays.binarySearch(stored, id) >= 0).count())
        .isEqualTo(IDS);
  }

  @Test
  void aSteadyLoadSeldomVisitsHome() throws Exception {
    LocalCluster cluster = cluster("key: k", "BIGINT");
    try (Connection connection = cluster.connect();
        Connection home = cluster.shard(0).connect()) {
      List<String> tokens = new ArrayList<>();
      for (int i = 0; i < 300; i++) {
        assertThat(insert(connection, i, 1)).containsExactly(String.valueOf(i + 1));
        tokens.add(value(home, "SELECT token FROM _averti_" + cluster.name() + "._sequences"));
      }

      assertThat(tokens.stream().distinct()).hasSizeLessThan(100);
    }
  }

  /** The update stands for a driver in another JVM that is given an id, and inserts it. */
  @Test
  void anIdThatAnotherDriverWasGivenIsADuplicateAndIsPassed() throws Exception {
    LocalCluster cluster = cluster("key: k", "BIGINT");
    try (Connection connection = cluster.connect()) {
      insert(connection, 1, 100);
      insert(connection, 1, 1);
      cluster
          .shard(0)
          .execute(
              "UPDATE _averti_" + cluster.name() + "._sequences SET mark = 9000, token = 1",
              "INSERT INTO t VALUES (105, 4), (9000, 4)");

      assertThatThrownBy(() -> execute(connection, "INSERT INTO t VALUES (105, 1)"))
          .hasMessageContaining("Duplicate entry '105'");
      assertThat(insert(connection, 1, 1)).containsExactly("9001");
    }
  }

  @Test
  void truncateDoesNotReuseIdsThatAnotherDriverMayHold() throws Exception {
    LocalCluster cluster = cluster("key: k", "BIGINT");
    try (Connection connection = cluster.connect()) {
      cluster
          .shard(0)
          .execute(
              "UPDATE _averti_"
                  + cluster.name()
                  + "._sequences SET mark = 50, token = 1, visited = '2099-01-01'");

      execute(connection, "TRUNCATE t");

      assertThat(insert(connection, 1, 1)).containsExactly("51");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"sequence", "snowflake"})
  void idsStartAboveRowsThatWereWrittenPastAverti(String kind) throws Exception {
    LocalCluster cluster = cluster("key: k, ids: " + kind, "BIGINT");
    cluster.shard(2).execute("INSERT INTO t VALUES (8000000000000000000, 5)");
    try (Connection connection = cluster.connect()) {
      assertThat(Long.parseLong(insert(connection, 1, 1).get(0)))
          .isGreaterThan(8000000000000000000L);
    }
  }

  @Test
  void aSmallTypeIsUsedToItsEndAndThenRefused() throws Exception {
    try (Connection connection = cluster("key: k", "TINYINT").connect()) {
      for (int id = 1; id <= 127; id++) {
        assertThat(insert(connection, id, 1)).containsExactly(String.valueOf(id));
      }

      assertThatThrownBy(() -> insert(connection, 1, 1))
          .isInstanceOf(SQLFeatureNotSupportedException.class)
          .hasMessageContaining("no ids left");
      execute(connection, "ALTER TABLE t MODIFY id INT AUTO_INCREMENT");
      assertThat(insert(connection, 1, 1)).containsExactly("128");
    }
  }

  @Test
  void unsignedIdsGoPastTheHighestLong() throws Exception {
    try (Connection connection = cluster("key: id", "BIGINT UNSIGNED").connect()) {
      execute(connection, "INSERT INTO t VALUES (18446744073709551000, 1)");

      assertThat(insert(connection, 1, 1)).containsExactly("18446744073709551001");
      assertThat(
              value(
                  connection,
                  "SELECT LAST_INSERT_ID(), COUNT(*) FROM t WHERE id = 18446744073709551001"))
          .isEqualTo("18446744073709551001, 1");
    }
  }

  @Test
  void generatedShardKeysKeepATransactionWithNoHookOnOneShard() throws Exception {
    try (Connection connection = cluster("key: id", "BIGINT").connect();
        PreparedStatement batch = connection.prepareStatement("INSERT INTO t (k) VALUES (0)")) {
      connection.setAutoCommit(false);
      for (int i = 0; i < 10; i++) {
        batch.addBatch();
      }
      batch.executeBatch();
      List<String> ids = insert(connection, 7, 10);
      connection.commit();

      assertThat(
              value(
                  connection,
                  "SELECT COUNT(*) FROM t WHERE k = 7 AND id IN (" + String.join(",", ids) + ")"))
          .isEqualTo("10");
      assertThat(value(connection, "SELECT COUNT(*) FROM t")).isEqualTo("20");
    }
  }

  @Test
  void snowflakesTellTheTimeAndNeedNoZooKeeper() throws Exception {
    try (LocalZooKeeper zooKeeper = LocalZooKeeper.start()) {
      LocalCluster cluster =
          withTable(
              LocalCluster.create(
                  zooKeeper,
                  SharedServers.freshName(),
                  List.of(SharedServers.shardServer(0), SharedServers.shardServer(1))),
              "key: id, ids: snowflake",
              "BIGINT");
      try (Connection connection = cluster.connect()) {
        zooKeeper.stop();
        long before = System.currentTimeMillis();

        String id = insert(connection, 1, 1).get(0);

        assertThat((Long.parseLong(id) >> 22) + Snowflakes.EPOCH_MILLIS)
            .isBetween(before, System.currentTimeMillis());
        assertThat(value(connection, "SELECT id FROM t WHERE id = LAST_INSERT_ID()")).isEqualTo(id);
      }
    }
  }

  @Test
  void snowflakesNeedABigint() throws Exception {
    try (Connection connection = cluster("key: k, ids: snowflake", "INT").connect()) {
      assertThatThrownBy(() -> insert(connection, 1, 1)).hasMessageContaining("need a BIGINT");
    }
  }

  /** There are more generators than workers, so each worker's lease is handed on. */
  @Test
  void snowflakesStayUniqueWhenClocksStandStillStepBackOrLeap() throws Exception {
    Cluster cluster =
        Cluster.acquire(ShardUrl.parse(cluster("key: k", "BIGINT").url(), new Properties()));
    try {
      long start = 1_800_000_000_000L;
      AtomicLong clock = new AtomicLong(start);
      Snowflakes paused = new Snowflakes("t", clock::get);
      List<Long> own = new ArrayList<>(List.of(paused.next(cluster.topology(), () -> 0L)));
      List<Long> others = new ArrayList<>();
      for (int i = 0; i < 1030; i++) {
        others.add(new Snowflakes("t", clock::get).next(cluster.topology(), () -> 0L));
      }
      for (long time : new long[] {start, start - 3_600_000, start + 60_000, start}) {
        clock.set(time);
        for (int i = 0; i < 5000; i++) {
          own.add(paused.next(cluster.topology(), () -> 0L));
        }
      }

      assertThat(own).isSorted();
      own.addAll(others);
      assertThat(own.stream().distinct().count()).isEqualTo(own.size());
    } finally {
      cluster.release();
    }
  }
}
