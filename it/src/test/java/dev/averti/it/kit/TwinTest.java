package dev.averti.it.kit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each check that a case can ask for does fail when it should. */
class TwinTest {
  private static Twin twin;

  @BeforeAll
  static void create() throws IOException, SQLException {
    twin = new Twin(Fixture.named("blog"));
  }

  @AfterEach
  void restore() throws SQLException {
    twin.restore();
    twin.assertSameContents();
  }

  @AfterAll
  static void close() throws IOException, SQLException {
    twin.close();
  }

  @ParameterizedTest(name = "{0} > {1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SELECT id FROM users                   | shards 3    | shards reached
          SELECT id FROM users WHERE id = 1      | shards 0    | shards reached
          SELECT id FROM users WHERE id = 1      | gives 2     | the case's value
          SELECT id FROM users WHERE id = 1      | error 1054  | The case is wrong
          SELECT typo FROM users WHERE id = 1    | shards 1    | The case is wrong
          SELECT typo FROM users WHERE id = 1    | refused     | a refusal
          DELETE FROM users WHERE id = 1         | cross-shard | a cross-shard refusal
          SELECT id FROM users                   | shard 1     | Unknown note
          """)
  void failsAnUnmetNote(String sql, String note, String message) {
    assertThatThrownBy(() -> run(sql + "\n> " + note)).hasMessageContaining(message);
  }

  @Test
  void noticesAWrongAnswer() throws SQLException {
    twin.cluster().shard(3).execute("UPDATE users SET name = 'other'");

    assertThatThrownBy(() -> run("SELECT name FROM users WHERE id = 1"))
        .hasMessageContainingAll("other", "apple");
  }

  @Test
  void noticesARowOnTwoShardsAfterAWrite() throws SQLException {
    twin.cluster().shard(0).execute("INSERT INTO users VALUES (1, 'apple', 'DE', 'plus')");

    assertThatThrownBy(() -> run("DELETE FROM users WHERE id = 2"))
        .hasMessageContaining("rows of users");
  }

  @Test
  void noticesACopyThatDiffers() throws SQLException {
    twin.cluster().shard(2).execute("DELETE FROM tags WHERE id = 1");

    assertThatThrownBy(twin::assertSameContents).hasMessageContaining("copies of tags");
  }

  private static void run(String steps) throws IOException, SQLException {
    twin.run(Case.parse("= a case\n" + steps).get(0));
  }
}
