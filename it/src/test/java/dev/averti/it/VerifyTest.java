package dev.averti.it;

import static dev.averti.it.Operator.shardctl;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.it.Operator.Run;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each fault is planted past the driver, found, and taken out again. */
class VerifyTest {
  private static SchemaFixture shop;

  @BeforeAll
  static void start() throws SQLException {
    shop = new SchemaFixture("tables: {posts: {key: user_id}, tags: {reference: true}}");
    for (String sql :
        List.of(
            "CREATE TABLE posts (id INT AUTO_INCREMENT PRIMARY KEY, user_id INT, n INT)",
            "CREATE TABLE tags (id INT PRIMARY KEY, label VARCHAR(9))",
            "CREATE TABLE notes (n INT)",
            "CREATE VIEW seen AS SELECT id FROM $db.posts",
            "CREATE TRIGGER t BEFORE INSERT ON posts FOR EACH ROW SET NEW.n = (SELECT MAX(id) FROM $db.tags)",
            "CREATE FUNCTION one() RETURNS INT READS SQL DATA RETURN (SELECT MAX(id) FROM $db.tags)",
            "INSERT INTO posts (user_id) VALUES (1), (2), (42)",
            "INSERT INTO tags VALUES (1, 'new')")) {
      shop.run(shop.sharded, sql);
    }
  }

  @AfterAll
  static void stop() throws SQLException {
    shop.close();
  }

  @Test
  void findsNothingWrongWithWhatTheDriverMade() {
    Run run = shardctl("", "verify", shop.cluster.url());
    assertThat(run.out().strip())
        .as(run.err())
        .isEqualTo("checked 2 mapped tables on 3 shards: ok");
    assertThat(run.status()).isZero();
    assertThat(shardctl("", "verify", shop.cluster.url(), "--json").out().strip())
        .isEqualTo("{\"epoch\":1,\"ok\":true,\"faults\":[]}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          rows        | has rows on s1      | 1   | UPDATE posts SET user_id = 42 | UPDATE posts SET user_id = 2
          rows        | leaves it on home   | 2   | CREATE TABLE notes SELECT 1 n | DROP TABLE notes
          copies      | other rows on s2    | 2   | UPDATE tags SET label = 'NEW' | UPDATE tags SET label = 'new'
          schema      | column 'extra'      | 1   | ALTER TABLE posts ADD extra INT | ALTER TABLE posts DROP extra
          schema      | KEY `by_n`          | 2   | CREATE INDEX by_n ON posts (n) | DROP INDEX by_n ON posts
          schema      | but not on s1       | 1   | RENAME TABLE tags TO old; DELETE FROM old | RENAME TABLE old TO tags; INSERT INTO tags VALUES (1, 'new')
          schema      | InnoDB              | 1   | ALTER TABLE tags ENGINE=MyISAM | ALTER TABLE tags ENGINE=InnoDB
          schema      | its triggers        | 1   | CREATE TRIGGER u AFTER DELETE ON posts FOR EACH ROW DO 1 | DROP TRIGGER u
          schema      | procedure 'p'       | 0   | CREATE PROCEDURE p() DO 1 | DROP PROCEDURE p
          schema      | view 'seen'         | 2   | ALTER VIEW seen AS SELECT n AS id FROM posts | ALTER VIEW seen AS SELECT id FROM posts
          constraints | Unique key 'uq'     | 012 | CREATE UNIQUE INDEX uq ON posts (n) | DROP INDEX uq ON posts
          constraints | only its own shard  | 0   | CREATE TRIGGER u AFTER DELETE ON notes FOR EACH ROW DELETE FROM posts | DROP TRIGGER u
          ids         | id 1 on both s0 and s1 | 1 | INSERT INTO posts VALUES (1, 2, 0) | DELETE FROM posts WHERE id = 1
          counters    | has the id 900000   | 1   | INSERT INTO posts VALUES (900000, 2, 0) | DELETE FROM posts WHERE id = 900000
          """)
  void finds(String check, String message, String shards, String plant, String mend)
      throws SQLException {
    run(shards, plant);
    try {
      Run run = shardctl("", "verify", shop.cluster.url(), "--json");
      assertThat(run.out())
          .as(run.err())
          .contains("\"ok\":false", message)
          .containsOnlyOnce("\"check\":")
          .contains("\"check\":\"" + check);
      assertThat(run.status()).isEqualTo(1);
    } finally {
      run(shards, mend);
    }
  }

  private static void run(String shards, String statements) throws SQLException {
    for (int shard : shards.chars().toArray()) {
      shop.cluster.shard(shard - '0').execute(statements.split("; ", -1));
    }
  }
}
