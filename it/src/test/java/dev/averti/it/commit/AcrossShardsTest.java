package dev.averti.it.commit;

import static dev.averti.it.commit.Books.ATOMIC;
import static dev.averti.it.commit.Books.SAGA;
import static dev.averti.it.commit.Books.add;
import static dev.averti.it.commit.Books.execute;
import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.api.CrossShardTransactionException;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.SharedServers;
import dev.averti.it.kit.Users;
import dev.averti.support.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transactions on several shards, while nothing crashes. */
class AcrossShardsTest {
  private Books books;
  private int a;
  private int b;
  private int c;

  private void open(String moreTables, String... schema) throws Exception {
    LocalCluster cluster = SharedServers.newCluster(3);
    for (Database shard : cluster.shards()) {
      shard.execute(schema);
    }
    books = new Books(cluster, moreTables);
    a = books.account(0, 0);
    b = books.account(1, 0);
    c = books.account(2, 0);
  }

  @AfterEach
  void close() throws SQLException {
    books.close();
  }

  private static long read(Connection connection, int account, String lock) throws SQLException {
    String sql = "SELECT cents FROM accounts WHERE id = " + account + lock;
    return Queries.all(connection, sql, row -> row.getLong(1)).get(0) - Books.OPENING;
  }

  private String all(String assignment) {
    return "UPDATE accounts SET " + assignment + " WHERE id IN (" + a + ", " + b + ", " + c + ")";
  }

  private List<String> listen() {
    List<String> heard = new CopyOnWriteArrayList<>();
    books.relay.listen(heard::add);
    return heard;
  }

  @ParameterizedTest
  @ValueSource(strings = {ATOMIC, "saga"})
  void savepointsReachEveryShardAndAFailedStatementUndoesOnlyItself(String hook) throws Exception {
    open("");
    Connection connection = books.connect("app", hook.equals("saga") ? SAGA : hook);
    Savepoint start = connection.setSavepoint();
    add(connection, a, 100);
    add(connection, b, 100);
    connection.rollback(start);
    add(connection, a, 1);
    Savepoint outer = connection.setSavepoint();
    add(connection, c, 200);
    Savepoint inner = connection.setSavepoint();
    execute(connection, all("cents = cents + 400"));
    connection.rollback(inner);
    assertThat(read(connection, c, "")).isEqualTo(200);
    connection.rollback(outer);
    assertThatThrownBy(() -> connection.rollback(inner))
        .hasFieldOrPropertyWithValue("errorCode", 1305);
    add(connection, b, 2);

    assertThatThrownBy(() -> execute(connection, all("cents = IF(id = " + c + ", NULL, 0)")))
        .hasFieldOrPropertyWithValue("errorCode", 1048);

    add(connection, c, 4);
    connection.commit();
    assertThat(books.changes(a, b, c)).containsExactly(1L, 2L, 4L);

    connection.setAutoCommit(true);
    assertThatThrownBy(() -> execute(connection, all("cents = IF(id = " + c + ", NULL, 0)")))
        .hasFieldOrPropertyWithValue("errorCode", 1048);
    assertThat(books.changes(a, b, c)).containsExactly(1L, 2L, 4L);
  }

  @Test
  void theFirstShardMayOnlyHaveReadAndOneWriterNeedsNoPrepare() throws Exception {
    open("");
    Connection connection = books.connect("app", ATOMIC);
    List<String> heard = listen();
    read(connection, a, "");
    add(connection, b, 1);
    connection.commit();
    assertThat(heard)
        .anyMatch(sql -> sql.endsWith("ONE PHASE"))
        .noneMatch(sql -> sql.contains("PREPARE"));

    read(connection, a, "");
    add(connection, b, -3);
    add(connection, c, 2);
    connection.commit();
    add(connection, a, 0);
    read(connection, b, " FOR UPDATE");
    connection.commit();

    assertThat(books.changes(a, b, c)).containsExactly(0L, -2L, 2L);
    books.audit();
  }

  /** What one connection sent during a transaction, by its server's general log. */
  private List<String> logged(Connection connection) throws SQLException {
    String own = "SELECT CONNECTION_ID() FROM accounts WHERE id = " + b;
    String id = Queries.all(connection, own, row -> row.getString(1)).get(0);
    connection.commit();
    LocalServer server = books.cluster.shard(1).server();
    server.executeAsRoot(
        "TRUNCATE mysql.general_log", "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON");
    try {
      read(connection, b, " FOR UPDATE");
      add(connection, b, 1);
      connection.commit();
    } finally {
      server.executeAsRoot("SET GLOBAL general_log = OFF, GLOBAL log_output = 'FILE'");
    }
    try (Connection root = server.connectAsRoot()) {
      String sql = "SELECT argument FROM mysql.general_log WHERE thread_id = " + id;
      return Queries.all(root, sql, row -> row.getString(1));
    }
  }

  @Test
  void oneShardIsSentTheSameWithAHookAsWithout() throws Exception {
    open("");
    List<List<String>> sent = new ArrayList<>();
    for (String hook : List.of("", ATOMIC, SAGA)) {
      sent.add(logged(books.connect("app", "&maxPoolSize=1" + hook)));
    }
    assertThat(sent.get(0)).hasSize(3).isEqualTo(sent.get(1)).isEqualTo(sent.get(2));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLockCycleEndsInARollback(boolean serializable) throws Exception {
    open("");
    List<Connection> both = List.of(books.connect("app", ATOMIC), books.connect("app", ATOMIC));
    int[] accounts = {a, b};
    List<CompletableFuture<String>> outcomes = new ArrayList<>();
    for (int n = 0; n < 2; n++) {
      // Only Averti can end the wait before the test's own time is up.
      execute(both.get(n), "SET innodb_lock_wait_timeout = 3600");
      if (serializable) {
        both.get(n).setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      }
      add(both.get(n), accounts[n], 1);
    }
    for (int n = 0; n < 2; n++) {
      Connection connection = both.get(n);
      int other = accounts[1 - n];
      outcomes.add(
          CompletableFuture.supplyAsync(
              () -> {
                try {
                  read(connection, other, serializable ? "" : " FOR UPDATE");
                  connection.commit();
                  return "done";
                } catch (SQLException e) {
                  return e.getSQLState() + " " + e.getErrorCode();
                }
              },
              task -> new Thread(task).start()));
    }

    List<String> ends = outcomes.stream().map(CompletableFuture::join).toList();

    assertThat(ends).contains("40001 1213").isSubsetOf("40001 1213", "done");
    assertThat(books.changes(a, b))
        .isEqualTo(ends.stream().map(end -> end.equals("done") ? 1L : 0L).toList());
  }

  @Test
  void theNonAtomicHintLastsForOneStatement() throws Exception {
    open("");
    String hinted = "/* shard: non-atomic */ " + all("cents = cents + 1");
    Connection plain = books.connect("app", "");
    execute(plain, hinted);
    assertThatThrownBy(() -> add(plain, b, 10)).isInstanceOf(CrossShardTransactionException.class);
    plain.commit();
    assertThatThrownBy(() -> execute(plain, all("cents = 0")))
        .isInstanceOf(CrossShardTransactionException.class);
    plain.rollback();

    Connection atomic = books.connect("app", ATOMIC);
    List<String> heard = listen();
    atomic.setAutoCommit(true);
    execute(atomic, hinted);
    assertThat(heard).noneMatch(sql -> sql.startsWith("XA PREPARE"));
    atomic.setAutoCommit(false);
    execute(atomic, hinted);
    atomic.commit();
    assertThat(heard).filteredOn(sql -> sql.startsWith("XA PREPARE")).hasSize(2);
    assertThat(books.changes(a, b, c)).containsOnly(3L);
  }

  @Test
  void aReferenceTableCommitsAtomicallyWithOneShardsRows() throws Exception {
    open("  rates: {reference: true}\n", "CREATE TABLE rates (id INT PRIMARY KEY)");
    Connection connection = books.connect("app", "");
    for (String statement : List.of(Steps.PREPARE, Steps.SECOND_PHASE)) {
      add(connection, b, 1);
      execute(connection, "INSERT INTO rates VALUES (7)");
      assertThatThrownBy(() -> add(connection, c, 1))
          .isInstanceOf(CrossShardTransactionException.class);
      var cut = books.relay.cut("app", Steps.before(statement), server -> {});
      if (statement.equals(Steps.PREPARE)) {
        assertThatThrownBy(connection::commit).hasFieldOrPropertyWithValue("SQLState", "40001");
      } else {
        connection.commit();
      }
      cut.get();
    }
    assertThat(books.everywhere("SELECT id FROM rates")).containsExactly("7", "7", "7");
    assertThat(books.changes(b, c)).containsExactly(1L, 0L);
  }

  @Test
  void aRefusedWriteThatMyIsamCouldNotUndoIsReported() throws Exception {
    open("");
    books.cluster.shard(0).execute("CREATE TABLE notes (id INT) ENGINE MyISAM");
    Connection plain = books.connect("app", "");
    add(plain, b, 1);
    assertThatThrownBy(() -> execute(plain, "INSERT INTO notes VALUES (1)"))
        .hasMessageContaining("could not undo");
  }

  @Test
  void anAtomicCommitNeedsTheGrantToRecoverIt() throws Exception {
    open("");
    String user = "'" + books.cluster.name() + "'@'%'";
    Users.create(
        books.cluster,
        user,
        "SELECT, UPDATE ON $db.*",
        "SELECT, INSERT, UPDATE, DELETE ON _averti_$db.*");
    books.connect("owner", "");
    Connection connection = books.connect("app", ATOMIC + "&user=" + books.cluster.name());
    List<String> heard = listen();
    if (!books.cluster.shard(1).server().isMariaDb()) {
      add(connection, a, -1);
      add(connection, b, 1);
      assertThatThrownBy(connection::commit).hasMessageContaining("GRANT XA_RECOVER_ADMIN");
      assertThat(heard).noneMatch(sql -> sql.startsWith("XA PREPARE"));
      books.cluster.shard(1).server().executeAsRoot("GRANT XA_RECOVER_ADMIN ON *.* TO " + user);
    }
    add(connection, a, -1);
    add(connection, b, 1);
    connection.commit();
    assertThat(books.changes(a, b)).containsExactly(-1L, 1L);
    books.audit();
  }

  @Test
  void recoveryRunsOnlyWhereItCanBeNeededAndLeavesOthersBranchesAlone() throws Exception {
    open("");
    List<String> heard = listen();
    Connection plain = books.connect("app", "");
    add(plain, a, 0);
    plain.commit();
    // A new connection asks once, in case the server has just crashed.
    assertThat(heard)
        .filteredOn(sql -> sql.contains("XA ") || sql.matches("SELECT.*_commits.*"))
        .isSubsetOf("XA RECOVER");

    Connection atomic = books.connect("app", ATOMIC);
    add(atomic, a, 1);
    add(atomic, b, -1);
    atomic.rollback();
    // The same branch, as another map with the same shard names would call it.
    String foreign =
        heard.stream()
            .filter(sql -> sql.startsWith("XA START"))
            .findFirst()
            .orElseThrow()
            .replaceFirst("XA START '\\w+", "'" + "0".repeat(16));
    Database shard = books.cluster.shard(1);
    shard.execute(
        "XA START " + foreign,
        "UPDATE accounts SET cents = cents + 1 WHERE id = " + b,
        "XA END " + foreign,
        "XA PREPARE " + foreign);
    try {
      add(atomic, a, 1);
      add(atomic, books.account(1, 1), -1);
      atomic.commit();
      eventually(() -> assertThat(books.everywhere("SELECT id FROM $own._commits")).isEmpty());
      assertThat(books.prepared()).hasSize(1);
    } finally {
      shard.execute("XA ROLLBACK " + foreign);
    }
  }
}
