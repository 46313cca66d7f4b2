package dev.averti.it;

import static dev.averti.it.Operator.apply;
import static dev.averti.it.Operator.ask;
import static dev.averti.it.Operator.edit;
import static dev.averti.it.Operator.stateOf;
import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.averti.cluster.Steward;
import dev.averti.cluster.Znodes;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.Relay;
import dev.averti.it.kit.Await;
import dev.averti.it.kit.Door;
import dev.averti.it.kit.SharedServers;
import dev.averti.it.kit.Users;
import dev.averti.map.MapReader;
import dev.averti.map.ShardMap;
import dev.averti.pool.ShardUrl;
import java.nio.file.Path;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * User 1 moves from s0 to s1, by hand and step by step. User 42 stays on s0. The tests that wait
 * for a time-out do so side by side.
 */
class FenceTest {
  private static final String TABLES = "tables: {users: {key: id}}\n";
  private static final String BEFORE = TABLES + "schemes: {default: {owners: {s0: 0-1023}}}";
  private static final String AFTER =
      TABLES + "schemes: {default: {owners: {s0: 0-511, s1: 512-1023}}}";
  private static final String READ = "SELECT n FROM users WHERE id = ";
  private static final String WRITE = "UPDATE users SET n = n + 1 WHERE id = ";

  @RegisterExtension final Operator operator = new Operator();
  private final List<AutoCloseable> opened = new ArrayList<>();
  private LocalCluster cluster;

  @BeforeEach
  void createShards() throws SQLException {
    cluster = SharedServers.newCluster(2);
    for (Database shard : cluster.shards()) {
      shard.execute("CREATE TABLE users (id INT PRIMARY KEY, n INT)");
    }
    cluster.shard(0).execute("INSERT INTO users VALUES (1, 0), (42, 0)");
    apply(cluster, cluster.map(BEFORE));
  }

  @AfterEach
  void closeAll() throws Exception {
    for (int i = opened.size() - 1; i >= 0; i--) {
      opened.get(i).close();
    }
  }

  private <T extends AutoCloseable> T keep(T resource) {
    opened.add(resource);
    return resource;
  }

  private Connection connect(String url) throws SQLException {
    operator.startDriver(url);
    return keep(DriverManager.getConnection(url));
  }

  private Connection connect() throws SQLException {
    return connect(cluster.url());
  }

  private Connection begin(String url, String sql) throws SQLException {
    Connection connection = connect(url);
    connection.setAutoCommit(false);
    run(connection, sql);
    return connection;
  }

  private static int run(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
      return statement.getUpdateCount();
    }
  }

  private Znodes znodes() throws SQLException {
    return keep(Znodes.connect(ShardUrl.parse(cluster.url(), null)));
  }

  private ShardMap wanted() throws Exception {
    return MapReader.read(cluster.map(AFTER));
  }

  private Steward announce() throws Exception {
    Steward steward = keep(Steward.take(znodes()));
    steward.announce(wanted());
    return steward;
  }

  private String on(int shard, String sql) throws SQLException {
    try (Connection connection = cluster.shard(shard).connect()) {
      return ask(connection, sql);
    }
  }

  private void copy(int from, int to) throws SQLException {
    cluster.shard(to).execute("REPLACE INTO users VALUES (1, " + on(from, READ + 1) + ")");
  }

  private static void cutOver(Steward steward, Steward.Drain drain) throws Exception {
    // A busy machine can make a driver miss the first short freezes.
    eventually(() -> assertThat(steward.cutOver(drain)).isTrue());
  }

  private void finish(Steward steward) throws SQLException {
    steward.settle();
    cluster.shard(0).execute("DELETE FROM users WHERE id = 1");
    steward.end();
  }

  private void move() throws Exception {
    Steward steward = announce();
    cutOver(steward, () -> copy(0, 1));
    finish(steward);
    opened.remove(steward);
    steward.close();
  }

  @Test
  void aMovingKeyWaitsForItsNewOwnerAndOthersGoOn() throws Exception {
    Connection other = connect();
    Connection held = connect();
    FutureTask<Integer> write = new FutureTask<>(() -> run(held, WRITE + 1));
    Thread writer = new Thread(write);
    Steward steward = announce();
    cutOver(
        steward,
        () -> {
          writer.start();
          assertThat(run(other, WRITE + 42)).isOne();
          Await.untilParked(writer);
          copy(0, 1);
        });
    assertThat(write.get()).isOne();
    assertThat(List.of(on(0, READ + 1), on(1, READ + 1))).containsExactly("0", "1");
    assertThat(ask(other, "SELECT CONCAT(COUNT(*), ' ', SUM(n)) FROM users")).isEqualTo("2 2");
    finish(steward);
    assertThat(ask(other, "SELECT CONCAT(COUNT(*), ' ', SUM(n)) FROM users")).isEqualTo("2 2");
    assertThat(cluster.zooKeeper().read(cluster.path()).orElseThrow()).contains("512-1023");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aTransactionOnAMovingKeyMakesTheCutoverBackOff() throws Exception {
    Steward steward = announce();
    Connection late = begin(cluster.url(), WRITE + 1);
    assertThat(steward.cutOver(() -> copy(0, 1))).isFalse();
    assertThat(steward.obstacle()).contains("long statement or transaction");
    run(late, WRITE + 1);
    late.commit();
    cutOver(steward, () -> copy(0, 1));
    assertThat(on(1, READ + 1)).isEqualTo("2");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aLateCommitOfAnIdleTransactionFails() throws Exception {
    Connection late = begin(cluster.url(), WRITE + 1);
    move();
    assertThat(stateOf(catchThrowable(() -> run(late, READ + 42)))).isEqualTo("40001");
    assertThat(stateOf(catchThrowable(late::commit))).isEqualTo("40001");
    assertThat(ask(late, READ + 1)).isEqualTo("0");
  }

  @Test
  void aTransactionOnOtherKeysOutlivesACutoverButNeverSeesMovedRows() throws Exception {
    Steward steward = announce();
    Connection goesOn = begin(cluster.url(), WRITE + 42);
    Connection keyed = begin(cluster.url(), READ + 42);
    Connection scatters = begin(cluster.url(), READ + 42);
    cutOver(steward, () -> copy(0, 1));
    run(goesOn, WRITE + 42);
    goesOn.commit();
    assertThat(stateOf(catchThrowable(() -> run(keyed, READ + 1)))).isEqualTo("40001");
    run(goesOn, WRITE + 1);
    goesOn.commit();

    // The key is back where the transaction thinks it is, but its snapshot there is of a copy.
    cutOver(steward, () -> copy(1, 0));
    assertThat(stateOf(catchThrowable(() -> run(scatters, "SELECT SUM(n) FROM users"))))
        .isEqualTo("40001");
    assertThat(ask(scatters, "SELECT SUM(n) FROM users")).isEqualTo("3");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aDriverThatIsCutOffIsKilledAndCatchesUpFromAShard() throws Exception {
    Door door = keep(new Door(cluster.zooKeeper().address()));
    String url = cluster.url().replace(cluster.zooKeeper().address(), door.address());
    Connection late = begin(url, WRITE + 1);
    Connection reader = begin(url, "/* shard: on=s1 */ SELECT 1");
    door.shut();
    move();
    assertThat(stateOf(catchThrowable(late::commit))).isIn("40001", "08007");
    // It has no connection to s0 yet, and a new one must not serve its old map.
    assertThat(stateOf(catchThrowable(() -> run(reader, WRITE + 1)))).isIn("40001", "08001");
    Connection fresh = connect(url);
    eventually(() -> assertThat(ask(fresh, READ + 1)).isEqualTo("0"));
    run(fresh, WRITE + 1);
    assertThat(on(1, READ + 1)).isEqualTo("1");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aDriverThawsWhatAStalledStewardFroze() throws Exception {
    Connection connection = connect();
    Steward stalled = announce();
    assertThatThrownBy(
            () -> {
              while (!stalled.cutOver(() -> run(connection, WRITE + 1))) {}
            })
        .hasMessageContaining("Someone else has changed the map");
    assertThat(on(0, READ + 1)).isEqualTo("1");
    eventually(
        () ->
            assertThatThrownBy(() -> stalled.connect(stalled.map().home()).close())
                .hasMessageContaining("later map"));
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void theNextStewardFencesTheLast() throws Exception {
    Znodes session = znodes();
    Steward last = Steward.take(session);
    last.announce(wanted());
    Connection copier = last.connect(wanted().shards().get(1));
    session.close();
    keep(Steward.take(znodes()));
    assertThat(copier.isValid(0)).isFalse();
    assertThatThrownBy(() -> last.connect(wanted().home())).hasMessageContaining("later map");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aShardFromBeforeAMoveIsRefusedAndNoEditHidesThat() throws Exception {
    move();
    operator.stopDrivers();
    cluster
        .shard(1)
        .execute(
            "DELETE FROM users",
            "UPDATE _averti_" + cluster.shard(1).name() + "._identity SET epoch = 1");
    apply(cluster, cluster.map(AFTER).replaceFirst("\"}", "\", weight: 2}"));
    Connection connection = connect();
    assertThatThrownBy(() -> run(connection, READ + 1)).hasMessageContaining("as after a restore");
    assertThat(ask(connection, READ + 42)).isEqualTo("0");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aZooKeeperFromBeforeAMoveMisleadsNoDriver() throws Exception {
    String active = cluster.path() + "/active";
    String backup = cluster.zooKeeper().read(active).orElseThrow();
    move();
    cluster.zooKeeper().write(active, backup);
    assertThat(run(connect(), WRITE + 1)).isOne();
    assertThat(on(1, READ + 1)).isEqualTo("1");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void startsFromAnOldMapCacheWhileZooKeeperIsDown(@TempDir Path folder) throws Exception {
    Door door = keep(new Door(cluster.zooKeeper().address()));
    Path file = folder.resolve("new/map.yaml");
    String uncached = cluster.url().replace(cluster.zooKeeper().address(), door.address());
    String url = uncached + "&mapCache=" + file;
    operator.startDriver(url);
    eventually(() -> assertThat(file).exists());
    operator.stopDrivers();
    move();
    door.shut();
    assertThat(run(connect(url + "&zookeeperTimeout=200"), WRITE + 1)).isOne();
    assertThat(on(1, READ + 1)).isEqualTo("1");
    assertThatThrownBy(
            () -> connect(url.replace(cluster.path(), "/other") + "&zookeeperTimeout=200"))
        .hasMessageContaining("did not answer");
  }

  @Test
  void refusesToFenceUsersThatItCannotSee() throws Exception {
    String user = cluster.name() + "_reports";
    Users.create(cluster, user, "SELECT ON *.*");
    assertThat(ask(connect(cluster.url().replace("user=app", "user=" + user)), READ + 1))
        .isEqualTo("0");
    assertThatThrownBy(this::announce).hasMessageContainingAll(user, "PROCESS");
    assertThat(znodes().active().map().move()).isNull();
  }

  @Test
  void refusesToFenceWhereAnotherDefinerHidesConnections() throws Exception {
    Database shard = cluster.shard(0);
    shard
        .server()
        .executeAsRoot(
            "CREATE TRIGGER `%s`.waits BEFORE UPDATE ON `%1$s`.users FOR EACH ROW DO GET_LOCK('%1$s', 60)"
                .formatted(shard.name()));
    Connection holder = keep(shard.connect());
    Connection writer = keep(shard.connect());
    ask(holder, "SELECT GET_LOCK('%s', 0)".formatted(shard.name()));
    String listed =
        "SELECT COUNT(*) FROM information_schema.processlist WHERE id = "
            + ask(writer, "SELECT CONNECTION_ID()");
    FutureTask<Integer> write = new FutureTask<>(() -> run(writer, WRITE + 1));
    new Thread(write).start();
    eventually(() -> assertThat(ask(holder, listed)).isEqualTo("0"));
    assertThatThrownBy(this::announce).hasMessageContainingAll("root", "PROCESS");
    holder.close();
    assertThat(write.get()).isOne();
  }

  @Test
  void refusesToFenceWhereItCannotSeeWhoDefinedATrigger() throws Exception {
    run(connect(), "CREATE TRIGGER quiet BEFORE UPDATE ON users FOR EACH ROW DO 0");
    Database home = cluster.shard(0);
    home.server().executeAsRoot("REVOKE TRIGGER ON " + home.name() + ".* FROM " + Database.USER);
    try (Steward steward = Steward.take(znodes())) {
      assertThatThrownBy(() -> steward.announce(wanted()))
          .hasMessageContainingAll("'quiet'", "PROCESS");
    }

    home.server().executeAsRoot("DROP TRIGGER " + home.name() + ".quiet");
    assertThat(announce().map().move()).isNotNull();
  }

  @Test
  void refusesWhatWouldGoRoundTheFilters() throws Exception {
    Connection unwrapped = connect(cluster.url() + "&maxPoolSize=5");
    unwrapped
        .createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)
        .executeQuery("SELECT 1");
    Connection prepared = connect();
    run(prepared, "PREPARE s FROM 'SELECT 1'");
    Connection connection = connect();
    announce();
    assertThat(unwrapped.isClosed()).isTrue();
    assertThat(prepared.isClosed()).isTrue();
    for (String sql :
        List.of(
            "ALTER TABLE users ADD m INT",
            "TRUNCATE users",
            "/* shard: on=s0 */ " + WRITE + 1,
            "CREATE VIEW v AS SELECT id FROM users")) {
      assertThatThrownBy(() -> run(connection, sql), sql)
          .hasMessageContaining("While rows are moving");
    }
    run(connection, "CREATE TABLE notes (id INT)");
    assertThat(run(connection, "INSERT INTO notes VALUES (1)")).isOne();
    assertThat(edit(cluster, cluster.map(""))).contains("rejected: Rows are being moved");
  }

  @Test
  void anEditWaitsForARowThatIsNotYetWritten() throws Exception {
    cluster.shard(0).execute("DELETE FROM users WHERE id = 1");
    Connection late = begin(cluster.url(), READ + 42);
    cluster.writeMap(AFTER);
    Znodes znodes = znodes();
    eventually(() -> assertThat(znodes.active().map().move()).isNotNull());
    run(late, "INSERT INTO users VALUES (1, 7)");
    late.commit();
    assertThat(Operator.verdict(cluster)).contains("rejected: ", "shardctl apply URL FILE --move");
    assertThat(ask(late, READ + 1)).isEqualTo("7");
    run(late, "DELETE FROM users WHERE id = 1");
    late.commit();
    assertThat(edit(cluster, cluster.map(AFTER))).startsWith("adopted");
    Connection connection = connect();
    eventually(() -> assertThat(run(connection, "INSERT IGNORE INTO users VALUES (1, 8)")).isOne());
    assertThat(on(1, READ + 1)).isEqualTo("8");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aShardFailsOverInMidMove() throws Exception {
    Connection connection = connect();
    Steward steward = announce();
    Door door = keep(new Door(":" + cluster.shard(1).server().port()));
    String edited =
        cluster
            .map(BEFORE)
            .replace("127.0.0.1:" + cluster.shard(1).server().port(), door.address());
    assertThat(edit(cluster, edited)).startsWith("adopted");
    assertThatThrownBy(() -> steward.cutOver(() -> {})).hasMessageContaining("Someone else");
    opened.remove(steward);
    steward.close();
    Steward next = keep(Steward.take(znodes()));
    cutOver(next, () -> copy(0, 1));
    assertThat(next.map().shard("s1").url()).contains(door.address());
    assertThat(ask(connection, READ + 1)).isEqualTo("0");
  }

  private void createRoutine() throws SQLException {
    run(
        connect(),
        "CREATE PROCEDURE pay(k INT, OUT total INT) BEGIN SELECT 1; UPDATE users SET n = n + 1 WHERE id = k; SELECT n INTO total FROM users WHERE id = k; END");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aCallHoldsUpACutoverAndThenFollowsItsKey() throws Exception {
    createRoutine();
    Connection connection = connect();
    CallableStatement pay = connection.prepareCall("/* shard: key=1 */ CALL pay(?, ?)");
    pay.setInt(1, 1);
    pay.registerOutParameter(2, Types.INTEGER);
    Steward steward = announce();
    connection.setAutoCommit(false);
    pay.execute();
    assertThat(steward.cutOver(() -> copy(0, 1))).isFalse();
    connection.setAutoCommit(true);
    cutOver(steward, () -> copy(0, 1));
    pay.execute();
    assertThat(pay.getInt(2)).isEqualTo(2);
    assertThat(List.of(on(0, READ + 1), on(1, READ + 1))).containsExactly("1", "2");
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aStreamedWriteHoldsUpACutoverUntilItIsClosed() throws Exception {
    createRoutine();
    Steward steward = announce();
    try (Statement statement = connect().createStatement()) {
      statement.setFetchSize(Integer.MIN_VALUE);
      statement.execute("/* shard: key=1 */ CALL pay(1, @total)");
      assertThat(steward.cutOver(() -> copy(0, 1))).isFalse();
      // Connector/J cannot close a routine's streamed rows unless they have all been read.
      ResultSet rows = statement.getResultSet();
      assertThat(List.of(rows.next(), rows.next())).containsExactly(true, false);
      rows.close();
    }
    cutOver(steward, () -> copy(0, 1));
    assertThat(on(1, READ + 1)).isEqualTo("1");
  }

  @Test
  void anOpenCursorOutlivesAChangeOfTheShardsOrderAndItsShardsDeparture() throws Exception {
    move();
    Connection connection = connect(cluster.url() + "&useCursorFetch=true");
    Statement reader = connection.createStatement();
    reader.setFetchSize(1);
    ResultSet cursor = reader.executeQuery(READ + 1);
    String[] lines = cluster.map(AFTER + "\nhome: s0").split("\n", 4);
    apply(cluster, String.join("\n", lines[0], lines[2], lines[1], lines[3]));
    try (Statement batch = connection.createStatement()) {
      batch.addBatch(WRITE + 1);
      batch.addBatch(WRITE + 42);
      assertThat(batch.executeBatch()).containsExactly(1, 1);
    }

    Steward steward = keep(Steward.take(znodes()));
    steward.announce(MapReader.read(String.join("\n", lines[0], lines[1], BEFORE)));
    cutOver(steward, () -> copy(1, 0));
    steward.settle();
    steward.end();
    assertThat(ask(connection, READ + 1)).isEqualTo("1");
    assertThat(cursor.next()).isTrue();
    assertThat(cursor.getInt(1)).isZero();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aScanThatDeadlocksWithTheMoverRunsAgain() throws Exception {
    Connection connection = connect();
    Steward steward = announce();
    cutOver(steward, () -> copy(0, 1));
    // A purge that has written more than the scan, so that the server sacrifices the scan.
    Connection purge = keep(cluster.shard(0).connect());
    purge.setAutoCommit(false);
    run(purge, "INSERT INTO users VALUES (100, 0), (101, 0), (102, 0), (103, 0), (104, 0)");
    FutureTask<Integer> scan =
        new FutureTask<>(() -> run(connection, "UPDATE users SET n = 5 WHERE id + 0 = 42"));
    new Thread(scan).start();
    try (Connection root = cluster.shard(0).server().connectAsRoot()) {
      String waits =
          "SELECT COUNT(*) FROM information_schema.processlist WHERE time > 0 AND info LIKE 'UPDATE users%' AND db = '"
              + cluster.name()
              + "'";
      eventually(() -> assertThat(ask(root, waits)).isEqualTo("1"));
    }
    run(purge, "DELETE FROM users WHERE id = 1");
    purge.rollback();
    assertThat(scan.get()).isOne();
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aSilentDriversLocksDoNotKeepOthersBusyForEver() throws Exception {
    Door door = keep(new Door(cluster.zooKeeper().address()));
    Steward steward = announce();
    begin(cluster.url().replace(cluster.zooKeeper().address(), door.address()), WRITE + 1);
    door.shut();
    Connection live = begin(cluster.url(), READ + 1);
    FutureTask<Integer> waiting =
        new FutureTask<>(
            () -> {
              int count = run(live, WRITE + 1);
              live.commit();
              return count;
            });
    new Thread(waiting).start();
    cutOver(steward, () -> copy(0, 1));
    assertThat(waiting.get()).isOne();
    assertThat(on(1, READ + 1)).isEqualTo("1");
  }

  @Test
  void aKeyedStatementIsOneRoundTripThroughout() throws Exception {
    Relay relay = keep(new Relay(cluster, BEFORE));
    Connection connection = connect(relay.url("counted"));
    List<String> sent = new CopyOnWriteArrayList<>();
    // The driver's other connections look for a newer map now and then.
    Set<Object> serving = ConcurrentHashMap.newKeySet();
    relay.listenToCommands(
        (pipe, command) -> {
          if (command.contains(READ)) {
            serving.add(pipe);
          }
          if (serving.contains(pipe) && !command.equals(Relay.PING)) {
            sent.add(command.replaceFirst("^\\p{Cntrl}+", ""));
          }
        });
    Steward steward =
        keep(Steward.take(keep(Znodes.connect(ShardUrl.parse(relay.url("steward"), null)))));
    assertThat(sentFor(connection, sent)).containsExactly(READ + 1, READ + 42);
    steward.announce(wanted().withUrlsOf(steward.map()));
    assertThat(sentFor(connection, sent)).hasSize(2).endsWith(READ + 42);
  }

  /** What the shards get for a read of each user, apart from the checks of definitions. */
  private static List<String> sentFor(Connection connection, List<String> sent)
      throws SQLException {
    run(connection, READ + 1);
    sent.clear();
    run(connection, READ + 1);
    run(connection, READ + 42);
    return sent.stream()
        .filter(sql -> !sql.matches("(?is).*(information_schema|SHOW CREATE|_triggers).*"))
        .toList();
  }
}
