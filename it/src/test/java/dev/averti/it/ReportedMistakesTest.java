package dev.averti.it;

import static dev.averti.it.kit.Await.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.Fixture;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.Session;
import dev.averti.it.kit.SharedServers;
import dev.averti.it.kit.Twin;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The mistakes reported of other sharding layers that a case file cannot express. */
class ReportedMistakesTest {
  @Test
  void twoStatementsInOneStringBothRunOrNeither() throws Exception {
    String first = "UPDATE users SET name = 'x' WHERE id = 1; ";
    try (Twin twin = new Twin(Fixture.named("blog"));
        Session allowed = twin.open("&allowMultiQueries=true");
        Session forbidden = twin.open()) {
      forbidden.check(first + "DELETE FROM users WHERE id = 2", "error 1064");
      twin.assertSameContents();
      allowed.check(first + "UPDATE users SET name = 'y' WHERE id = 2");
      twin.assertSameContents();
      allowed.check(first + "UPDATE posts SET score = 0 WHERE user_id = 1");
      twin.assertSameContents();
    }
  }

  /** Multiplied out, the first has a billion terms; read recursively, the second is too deep. */
  @Test
  void manyOrsDoNotBlowUp() throws Exception {
    String pairs =
        IntStream.range(100, 130)
            .mapToObj(n -> "(user_id = 1 OR user_id = " + n + ")")
            .collect(joining(" AND "));
    String chain =
        IntStream.range(2, 5002).mapToObj(n -> "user_id = " + n).collect(joining(" OR "));
    try (Twin twin = new Twin(Fixture.named("blog"));
        Session session = twin.open()) {
      session.check(
          "SELECT id FROM posts WHERE " + pairs + " ORDER BY id", "gives 11 | 12", "shards 1");
      session.check("SELECT id FROM posts WHERE " + chain + " ORDER BY id", "gives 21 | 22");
    }
  }

  @Test
  void labelsMatchValuesAfterTheSchemaIsChangedOutside() throws Exception {
    String alter = "ALTER TABLE posts ADD title VARCHAR(8) DEFAULT 'new' AFTER id";
    try (Twin twin = new Twin(Fixture.named("blog"));
        Session session = twin.open()) {
      readWithStars(session);

      twin.reference().execute(alter);
      for (Database shard : twin.cluster().shards()) {
        shard.execute(alter);
      }

      readWithStars(session);
      // The key is now the third value, and the second would lead to another shard.
      session.check("INSERT INTO posts VALUES (31, '1', 2, NULL, 'live', 5)");
      session.check("SELECT COUNT(*) FROM posts WHERE user_id = 2", "gives 3");
    }
  }

  private static void readWithStars(Session session) throws Exception {
    session.check("SELECT * FROM posts ORDER BY score DESC, id");
    session.check("SELECT * FROM posts WHERE id > ? ORDER BY 4, 1", "with 0");
    session.check("SELECT * FROM posts a JOIN posts b ON a.score = b.score ORDER BY a.id, b.id");
  }

  @Test
  void oppositeUpdatesEndInARollback() throws Exception {
    try (Twin twin = new Twin(Fixture.named("blog"));
        Connection first = DriverManager.getConnection(twin.cluster().url() + "&sagaHook=atomic");
        Connection second =
            DriverManager.getConnection(twin.cluster().url() + "&sagaHook=atomic")) {
      for (Connection connection : List.of(first, second)) {
        connection.setAutoCommit(false);
        // Only Averti can end the wait before the test's own time is up.
        connection.createStatement().execute("SET innodb_lock_wait_timeout = 3600");
      }
      assertThat(List.of(rename(first, 1), rename(second, 2))).containsOnly("done");

      CompletableFuture<String> other =
          CompletableFuture.supplyAsync(() -> rename(second, 1), task -> new Thread(task).start());

      assertThat(List.of(rename(first, 2), other.get()))
          .contains("40001")
          .isSubsetOf("40001", "done");
    }
  }

  private static String rename(Connection connection, int user) {
    try (Statement statement = connection.createStatement()) {
      statement.execute("UPDATE users SET name = 'new' WHERE id = " + user);
      return "done";
    } catch (SQLException e) {
      return e.getSQLState();
    }
  }

  @Test
  void anApplicationStartsWhileAShardIsDead() throws Exception {
    try (LocalServer doomed = LocalServer.start()) {
      LocalServer live = SharedServers.shardServer(0);
      LocalCluster cluster =
          LocalCluster.create(
              SharedServers.zooKeeper(),
              SharedServers.freshName(),
              List.of(live, doomed, live, live));
      cluster.writeMap("tables: {users: {key: id}}");
      try (Connection connection = cluster.connect();
          Statement statement = connection.createStatement()) {
        statement.execute("CREATE TABLE users (id BIGINT PRIMARY KEY AUTO_INCREMENT, name TEXT)");
        statement.execute("INSERT INTO users VALUES (1, 'apple')");
        statement.execute("INSERT INTO users VALUES (2, 'Berry')");
      }
      doomed.stop();

      // Another URL is another driver, which knows nothing yet.
      try (Connection connection = DriverManager.getConnection(cluster.url() + "&maxPoolSize=2");
          Statement statement = connection.createStatement()) {
        assertThat(rename(connection, 1)).isEqualTo("done");
        assertThat(Rows.of(statement.executeQuery("SELECT name FROM users WHERE id = 1")).texts())
            .containsExactly("new");
        assertThatThrownBy(() -> statement.executeQuery("SELECT name FROM users WHERE id = 2"))
            .isInstanceOf(SQLTransientConnectionException.class)
            .hasFieldOrPropertyWithValue("SQLState", "08001")
            .hasMessageContaining("Shard s1");
      }
    }
  }

  /** An edit alone moves no rows, so it must lose to the transaction. FenceTest has real moves. */
  @Test
  void aRejectedChangeOfOwnersSparesAnOpenTransaction() throws Exception {
    Fixture blog = Fixture.named("blog");
    try (Twin twin = new Twin(blog);
        Session session = twin.open()) {
      LocalCluster cluster = twin.cluster();
      session.check("begin()");
      session.check("UPDATE users SET name = 'late' WHERE id = 1");

      String allOnHome = "schemes:\n  default: {type: hash, owners: {s0: \"0-1023\"}}\n";
      cluster.writeMap(blog.map().replace("schemes:\n", allOnHome));
      eventually(
          () ->
              assertThat(cluster.zooKeeper().read(cluster.path() + "/status").orElseThrow())
                  .startsWith("rejected: "));

      session.check("commit()");
      session.check("SELECT name FROM users WHERE id = 1", "gives late");
      twin.assertSameContents();
    }
  }

  @Test
  void stateSetByARoutineStaysWithTheConnection() throws Exception {
    LocalCluster cluster = SharedServers.newCluster(1);
    cluster.writeMap("");
    try (Connection connection = cluster.connect();
        Connection other = cluster.connect();
        Statement statement = connection.createStatement()) {
      statement.execute("CREATE PROCEDURE p(OUT n INT) SET n = 7");

      statement.execute("CALL p(@n)");

      assertThat(Rows.of(other.createStatement().executeQuery("SELECT @n")).texts())
          .containsExactly("NULL");
      assertThat(Rows.of(statement.executeQuery("SELECT @n")).texts()).containsExactly("7");
    }
  }
}
