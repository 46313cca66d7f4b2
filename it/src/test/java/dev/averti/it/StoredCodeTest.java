package dev.averti.it;

import static dev.averti.it.SchemaFixture.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.Database;
import dev.averti.it.kit.SharedServers;
import dev.averti.it.kit.Users;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Views, routines, triggers and events, and other SQL that Averti does not parse. */
class StoredCodeTest {
  private static final String TABLES =
      """
      tables:
        users: {key: id}
        posts: {key: user_id}
        log: {key: user_id}
        numbered: {key: user_id}
        quick: {key: id}
        tags: {reference: true}
      """;

  private static SchemaFixture shop;

  @BeforeAll
  static void start() throws SQLException {
    shop = new SchemaFixture(TABLES);
    shop.both(
        "CREATE TABLE users (id INT PRIMARY KEY, posts INT DEFAULT 0)",
        "CREATE TABLE posts (user_id INT, tag INT, label VARCHAR(9))",
        "CREATE TABLE log (user_id INT, what VARCHAR(9))",
        "CREATE TABLE numbered (id INT AUTO_INCREMENT PRIMARY KEY, user_id INT)",
        "CREATE TABLE quick (id INT)",
        "CREATE TABLE tags (id INT PRIMARY KEY, label VARCHAR(9))",
        "CREATE TABLE notes (n INT)",
        "INSERT INTO users (id) VALUES (1), (2), (42)",
        "INSERT INTO tags VALUES (1, 'new')",
        "CREATE FUNCTION headcount() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM users)",
        "CREATE FUNCTION retag() RETURNS INT BEGIN UPDATE tags SET label = 'x'; RETURN 1; END",
        "CREATE PROCEDURE give(OUT n INT) SET n = 1");
  }

  @AfterAll
  static void stop() throws SQLException {
    shop.close();
  }

  @Test
  void aViewIsWhereverItsTablesAre() throws SQLException {
    shop.both("CREATE VIEW v AS SELECT $db.users.id FROM $db.users", "SELECT SUM(id) FROM v");
    assertThat(shop.onEachShard("SELECT id FROM v")).containsExactly("1", "2", "42");
    shop.bothFail("CREATE VIEW v AS SELECT 1");
    shop.refuses("RENAME TABLE v TO w", "on every shard");
    shop.refuses("INSERT INTO v VALUES (2)", "Write the tables");
    shop.both(
        "ALTER VIEW v AS SELECT id FROM users LEFT JOIN notes ON n = id", "SELECT SUM(id) FROM v");
    assertThat(shop.onEachShard("SELECT id FROM v"))
        .containsExactly("1", "error 1146", "error 1146");
    shop.both("ALTER VIEW v AS SELECT id FROM tags");
    assertThat(shop.onEachShard("SELECT id FROM v")).containsOnly("1");
    shop.refuses("UPDATE v SET id = 2", "reference table");
    shop.both("DROP VIEW v");
    assertThat(shop.onEachShard("SELECT id FROM v")).containsOnly("error 1146");
    shop.bothFail("DROP VIEW v");
  }

  @Test
  void aRoutineThatReachesAShardedTableNeedsAHint() {
    shop.both(
        "CREATE PROCEDURE find(k INT) BEGIN DO 1; SELECT id, ROW_COUNT() FROM $db.users WHERE id = k; END",
        "SELECT 1 FROM users",
        "/* shard: key=42 */ CALL find(42)",
        "CREATE PROCEDURE note() INSERT INTO notes SELECT id + 100 FROM tags",
        "CALL note()",
        "CREATE PROCEDURE mixed(k INT) SELECT id FROM users, notes WHERE id = k",
        "CREATE PROCEDURE number(k INT) INSERT INTO numbered (user_id) VALUES (k)",
        "CREATE PROCEDURE indexes() CREATE INDEX i ON users (posts)");
    shop.refuses("CALL find(42)", "key=");
    shop.refuses("CALL indexes()", "sharded table users");
    shop.refuses("/* shard: key=42 */ CALL mixed(42)", "only the home shard has");
    shop.refuses("/* shard: key=42 */ CALL number(42)", "AUTO_INCREMENT");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          SELECT headcount()                                           | sharded table users
          /* shard: key=2 */ SELECT retag()                            | one copy
          SET @@sql_select_limit = headcount()                         | sharded table users
          SET @@sql_select_limit = (SELECT COUNT(*) FROM quick)        | sharded table quick
          SHOW TABLES WHERE EXISTS (SELECT 1 FROM users WHERE id = 2)  | sharded table users
          HANDLER users OPEN                                           | sharded table users
          PREPARE s FROM 'SELECT * FROM notes, (tags, users)'          | sharded table users
          PREPARE s FROM 'DELETE t FROM notes JOIN tags t'             | one copy
          PREPARE s FROM 'INSERT LOW_PRIORITY IGNORE INTO tags SET id = 2' | one copy
          PREPARE s FROM @text                                         | cannot see
          SET STATEMENT max_statement_time = 9 FOR UPDATE tags SET id = 2 | one copy
          CREATE TABLE counted AS SELECT headcount()                   | sharded table users
          CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM log LIMIT 1 | runs on each shard
          CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO DELETE FROM tags   | runs on each shard
          """)
  void refusesWhatHomeAloneWouldGetWrong(String sql, String reason) {
    shop.refuses(sql, reason);
  }

  @Test
  void anEventOnShardedRowsRunsOnEachShard() throws SQLException {
    String count = "SELECT COUNT(*) FROM information_schema.events WHERE event_schema = DATABASE()";
    shop.both(
        "CREATE EVENT tidy ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM log WHERE what = 'old'",
        "CREATE EVENT own ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM notes",
        "ALTER EVENT own COMMENT 'c'");
    assertThat(shop.onEachShard(count)).containsExactly("2", "1", "1");
    shop.both("DROP EVENT tidy", "DROP EVENT own");
    assertThat(shop.onEachShard(count)).containsOnly("0");
  }

  @Test
  void theSameStatementFinishesAProgramAndNoOtherDoes() throws SQLException {
    String create = "CREATE FUNCTION two() RETURNS INT DETERMINISTIC RETURN 2";
    shop.cluster.shard(1).execute(create);
    assertThat(shop.failure(shop.sharded, create + " + 1").getErrorCode()).isEqualTo(1304);
    assertThat(shop.onEachShard("SELECT two()")).containsExactly("error 1305", "2", "error 1305");
    shop.both(create);
    assertThat(shop.onEachShard("SELECT two()")).containsOnly("2");
    shop.bothFail(create);
    shop.cluster.shard(0).execute("DROP FUNCTION two");
    shop.both("DROP FUNCTION two");
    assertThat(shop.onEachShard("SELECT two()")).containsOnly("error 1305");
  }

  @Test
  void triggersThatKeepToTheirShardActAsOnOneServer() {
    shop.both(
        """
        CREATE TRIGGER labelled BEFORE INSERT ON posts FOR EACH ROW
          SET NEW.label = (SELECT label FROM tags WHERE id = NEW.tag)""",
        """
        CREATE DEFINER = CURRENT_USER TRIGGER counted AFTER INSERT ON $db.posts FOR EACH ROW BEGIN
          DECLARE had INT;
          SELECT u.posts INTO had FROM users u WHERE u.id = NEW.user_id;
          UPDATE $db.users SET posts = had + 1 WHERE id = NEW.user_id;
          IF (SELECT COUNT(*) FROM users JOIN log ON log.user_id = id WHERE NEW.user_id = id) = 0 THEN
            INSERT INTO log VALUES (NEW.user_id, 'first');
          END IF;
        END""",
        "CREATE TRIGGER gone AFTER DELETE ON posts FOR EACH ROW DELETE FROM log WHERE user_id = OLD.user_id",
        "INSERT INTO posts (user_id, tag) VALUES (1, 1), (42, 1), (42, 2), (2, 1)",
        "DELETE FROM posts WHERE user_id = 2",
        "SELECT * FROM posts ORDER BY user_id, tag",
        "SELECT * FROM users ORDER BY id");
    assertThat(shop.both("SELECT * FROM log ORDER BY user_id"))
        .containsExactly("1, first", "42, first");
    shop.both("DROP TRIGGER labelled", "DROP TRIGGER $db.counted", "DROP TRIGGER IF EXISTS gone");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          posts | UPDATE users SET posts = 0                                   | other shards
          posts | UPDATE users SET posts = 0 WHERE id = NEW.tag                | other shards
          posts | UPDATE users SET posts = 0 WHERE id = NEW.user_id OR id = 1  | other shards
          posts | UPDATE users SET id = 7 WHERE id = NEW.user_id               | sets its shard key
          posts | BEGIN DECLARE a, id INT; DELETE FROM users WHERE id = NEW.user_id; END | other shards
          posts | INSERT INTO log VALUES (NEW.tag, 'x')                        | other shards
          posts | INSERT INTO log SELECT NEW.user_id, 'x' FROM users           | other shards
          posts | INSERT INTO numbered (user_id) VALUES (NEW.user_id)          | AUTO_INCREMENT
          posts | SET NEW.tag = (SELECT COUNT(*) FROM posts)                   | other shards
          posts | SET NEW.tag = headcount()                                    | sharded table users
          posts | INSERT INTO notes VALUES (1)                                 | only the home shard
          posts | UPDATE tags SET label = 'x'                                  | reference table
          posts | SET NEW.tag = 1, `new`.`USER_ID` = 2                         | may set user_id
          posts | CALL give(NEW.user_id)                                       | may set user_id
          tags  | SET NEW.label = UUID()                                       | another value
          tags  | DELETE FROM log WHERE user_id = NEW.id                       | sharded table log
          notes | DELETE FROM log WHERE user_id = NEW.n                        | sharded table log
          """)
  void refusesATriggerThatMayLeaveItsShard(String table, String body, String reason) {
    shop.refuses("CREATE TRIGGER t BEFORE INSERT ON " + table + " FOR EACH ROW " + body, reason);
  }

  @Test
  void refusesAWriteToATableThatHasSuchATrigger() throws SQLException {
    for (int shard = 0; shard < 3; shard++) {
      shop.run(
          shop.sharded,
          "/* shard: on=s%d */ CREATE TRIGGER wide AFTER INSERT ON quick FOR EACH ROW DELETE FROM log"
              .formatted(shard));
    }
    shop.refuses("INSERT INTO quick VALUES (2)", "only its own shard");
    shop.run(shop.sharded, "DROP TRIGGER wide");
    shop.both("INSERT INTO quick VALUES (2)");
  }

  @Test
  void mindsATriggerThatTheUserCannotSee() throws SQLException {
    String user = "writer_" + shop.cluster.name();
    Users.create(
        shop.cluster, user, "SELECT, INSERT, UPDATE, DELETE ON $db.*", "SELECT ON _averti_$db.*");
    shop.both("CREATE TRIGGER unseen BEFORE INSERT ON log FOR EACH ROW SET NEW.what = 'new'");
    String url = shop.cluster.url().replace("user=" + Database.USER, "user=" + user);
    try (Connection writer = DriverManager.getConnection(url + "&nonAtomic=true")) {
      String move = "UPDATE log SET user_id = 3 WHERE user_id = 5";
      shop.run(writer, "INSERT INTO log VALUES (5, 'old')");
      assertThat(shop.failure(writer, move).getMessage()).contains("trigger");
      shop.both("DROP TRIGGER unseen");
      assertThat(outcome(writer, move)).containsExactly("count 1");
      shop.run(writer, "DELETE FROM log WHERE user_id = 3");
    }
  }

  @Test
  void oneShardPassesEverythingThrough() throws SQLException {
    try (SchemaFixture one = new SchemaFixture(SharedServers.newCluster(1), TABLES)) {
      one.both(
          "CREATE TABLE users (id INT, mail INT UNIQUE) ENGINE=MyISAM",
          "CREATE TRIGGER t BEFORE INSERT ON users FOR EACH ROW SET NEW.id = 7",
          "CREATE PROCEDURE p() BEGIN INSERT INTO users (id) VALUES (1), (2); SELECT ROW_COUNT(); END",
          "CALL p()",
          "LOCK TABLES users READ",
          "SELECT id FROM users",
          "UNLOCK TABLES",
          "CHECKSUM TABLE users",
          "RENAME TABLE users TO people",
          "CREATE TEMPORARY TABLE people SELECT 5 AS id");
      assertThat(outcome(one.sharded, "SELECT id FROM people")).containsExactly("5");
    }
  }
}
