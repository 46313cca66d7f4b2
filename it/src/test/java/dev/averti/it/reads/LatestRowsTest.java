package dev.averti.it.reads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.support.SqlSupplier;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The query inside a write sees rows that were committed after its transaction's snapshot. */
class LatestRowsTest {
  @RegisterExtension static final Shop SHOP = new Shop();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM customers c WHERE id IN (SELECT customer_id FROM orders WHERE status = 'late')",
        "SELECT id FROM customers c WHERE id = 11 AND (SELECT COUNT(*) FROM orders WHERE customer_id = 11)",
        "SELECT customer_id FROM orders WHERE status = 'late' UNION ALL SELECT id FROM notes WHERE id < 0",
        "SELECT customer_id FROM orders WHERE customer_id = 11 UNION SELECT id FROM notes WHERE customer_id = 11 ORDER BY 1 LIMIT 5",
        "SELECT MAX(id) + 0 FROM customers c WHERE id IN (SELECT customer_id FROM orders WHERE status = 'late')"
      })
  void inEverySelectOfIt(String query) throws SQLException {
    assertThat(inserted(query, () -> SHOP.connect("")))
        .isEqualTo(inserted(query, SHOP.twin().reference()::connect))
        .containsExactly("11");
  }

  private static List<String> inserted(String query, SqlSupplier<Connection> side)
      throws SQLException {
    try (Connection writer = side.get();
        Connection other = side.get()) {
      writer.setAutoCommit(false);
      Shop.rows(writer, "SELECT COUNT(*) FROM orders");
      other
          .createStatement()
          .execute("INSERT INTO orders (id, customer_id, status) VALUES (7, 11, 'late')");
      try {
        writer.createStatement().execute("INSERT INTO audit (customer_id) " + query);
        return Shop.rows(writer, "SELECT customer_id FROM audit WHERE action IS NULL");
      } finally {
        writer.rollback();
        other.createStatement().execute("DELETE FROM orders WHERE customer_id = 11");
      }
    }
  }
}
