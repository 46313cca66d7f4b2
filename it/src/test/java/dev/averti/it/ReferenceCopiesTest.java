package dev.averti.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.SharedServers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes whose values no second server would repeat, so that a twin cannot judge them. */
class ReferenceCopiesTest {
  private static LocalCluster cluster;

  @BeforeAll
  static void createTables() throws Exception {
    cluster = SharedServers.newCluster(3);
    cluster.writeMap("tables:\n  tags: {reference: true}\n  codes: {reference: true}\n");
    try (Connection connection = cluster.connect()) {
      for (String sql :
          List.of(
              "CREATE TABLE tags (id INT PRIMARY KEY AUTO_INCREMENT, label VARCHAR(60), weight DOUBLE,"
                  + " changed TIMESTAMP(6) DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6))",
              "CREATE TABLE codes (id INT PRIMARY KEY AUTO_INCREMENT, code CHAR(36) DEFAULT (UUID()), n INT)",
              "INSERT INTO tags (id) VALUES (1), (2), (3)",
              "INSERT INTO codes (id) VALUES (1), (2), (3)")) {
        connection.createStatement().execute(sql);
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          2 | INSERT INTO tags (label, weight) VALUES (NOW(6), RAND()), (UUID(), RAND())
          1 | INSERT INTO tags (label) VALUES (CONCAT(SYSDATE(6), CONNECTION_ID(), @@port))
          3 | INSERT INTO tags (label) SELECT UUID() FROM tags WHERE id <= 3
          2 | INSERT INTO tags (id) VALUES (1) ON DUPLICATE KEY UPDATE label = UUID()
          2 | REPLACE INTO tags (id, label) VALUES (2, UUID())
          1 | UPDATE tags SET label = 'plain' WHERE id = 1
          2 | UPDATE tags SET label = NOW(6) WHERE id < 3
          3 | UPDATE tags SET label = UUID(), weight = RAND() WHERE id <= 3
          1 | UPDATE tags SET label = DATABASE() WHERE id = 3
          1 | UPDATE tags SET weight = -1 ORDER BY RAND() LIMIT 1
          2 | INSERT INTO codes (n) VALUES (1), (2)
          2 | REPLACE INTO codes (id, n) VALUES (1, 1)
          1 | DELETE FROM codes WHERE id > 1 ORDER BY RAND() LIMIT 1
          1 | UPDATE codes SET code = DEFAULT WHERE id = 1
          """)
  void everyCopyIsTheSameAndIsCountedOnce(int count, String write) throws SQLException {
    List<String> before = rows(cluster.shard(0));

    try (Connection connection = cluster.connect()) {
      assertThat(connection.createStatement().executeUpdate(write)).isEqualTo(count);
    }

    List<String> after = rows(cluster.shard(0));
    assertThat(after).isNotEqualTo(before);
    for (Database shard : cluster.shards()) {
      assertThat(rows(shard)).isEqualTo(after);
    }
  }

  private static List<String> rows(Database shard) throws SQLException {
    String sql =
        "SELECT CONCAT_WS(' ', id, label, weight, changed) FROM tags"
            + " UNION ALL SELECT CONCAT_WS(' ', id, code, n) FROM codes ORDER BY 1";
    try (Connection direct = shard.connect()) {
      return Rows.of(direct.createStatement().executeQuery(sql)).texts();
    }
  }
}
