package dev.averti.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.ChildJvm;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.SharedServers;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

/** Work that would fill a small heap, were rows or plans kept without bound. */
class BoundedMemoryTest {
  /** Enough that holding them would take several times the heap. */
  private static final int ROWS = Integer.getInteger("rows", 1_200_000);

  @Test
  void aDeepPageAndAnOrderedScan() throws Exception {
    LocalCluster cluster = numbers();
    for (int n = 0; n < cluster.shards().size(); n++) {
      cluster
          .shard(n)
          .execute(
              """
              INSERT INTO numbers
              WITH RECURSIVE few (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM few WHERE n < 999)
              SELECT id, 0 FROM (
                SELECT (a.n * 1000 + b.n) * 10 + c.n AS id FROM few a, few b, few c
                WHERE a.n < %d AND c.n < 10) ids
              WHERE CRC32(id) MOD 4 = %d
              """
                  .formatted(ROWS / 10_000, n));
    }

    assertThat(outputOf(DeepPage.class, cluster)).contains("10 rows from 1000000 to 1000009");
    assertThat(outputOf(OrderedScan.class, cluster)).contains(ROWS + " rows in order");
  }

  static final class OrderedScan {
    private OrderedScan() {}

    public static void main(String[] url) throws SQLException {
      try (Connection connection = DriverManager.getConnection(url[0]);
          Statement statement = connection.createStatement()) {
        statement.setFetchSize(Integer.MIN_VALUE);
        ResultSet rows = statement.executeQuery("SELECT id, n FROM numbers ORDER BY id");
        int count = 0;
        while (rows.next() && rows.getInt(1) == count) {
          count++;
        }
        System.out.println(count + " rows in order");
      }
    }
  }

  static final class DeepPage {
    private DeepPage() {}

    public static void main(String[] url) throws SQLException {
      try (Connection connection = DriverManager.getConnection(url[0]);
          Statement statement = connection.createStatement()) {
        String sql = "SELECT id FROM numbers ORDER BY id LIMIT 1000000, 10";
        var ids = Rows.of(statement.executeQuery(sql)).texts();
        System.out.printf("%d rows from %s to %s%n", ids.size(), ids.get(0), ids.get(9));
      }
    }
  }

  @Test
  void insertsOfEverySize() throws Exception {
    assertThat(outputOf(GrowingInserts.class, numbers())).contains("2001000 rows");
  }

  static final class GrowingInserts {
    private GrowingInserts() {}

    public static void main(String[] url) throws SQLException {
      long inserted = 0;
      try (Connection connection = DriverManager.getConnection(url[0])) {
        for (int rows = 1; rows <= 2000; rows++) {
          String sql = "INSERT INTO numbers VALUES (?, 0)" + ", (?, 0)".repeat(rows - 1);
          try (PreparedStatement insert = connection.prepareStatement(sql)) {
            for (int i = 1; i <= rows; i++) {
              insert.setInt(i, rows);
            }
            inserted += insert.executeUpdate();
          }
        }
      }
      System.out.println(inserted + " rows");
    }
  }

  private static LocalCluster numbers() throws Exception {
    LocalCluster cluster = SharedServers.newCluster(4);
    cluster.writeMap("tables: {numbers: {key: id}}");
    try (Connection connection = cluster.connect();
        Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE numbers (id INT NOT NULL, n INT)");
    }
    return cluster;
  }

  private static String outputOf(Class<?> main, LocalCluster cluster) throws Exception {
    Process jvm = ChildJvm.start(main, cluster.url());
    try {
      // Reading cannot be interrupted by a time-out, so wait first. The output fits the pipe.
      int status = jvm.waitFor();
      String output = new String(jvm.getInputStream().readAllBytes(), UTF_8);
      assertThat(status).as(output).isZero();
      return output;
    } finally {
      jvm.destroyForcibly();
    }
  }
}
