package dev.averti.it.reads;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.averti.it.kit.Session;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Large statements are planned with about linear work, which shows in the memory allocated. */
class GrowthTest {
  @RegisterExtension static final Shop SHOP = new Shop();

  private static final String MERGED = "SELECT id FROM orders o WHERE ";
  private static final String GATHERED =
      "SELECT o.id FROM orders o JOIN reviews r ON r.id = o.customer_id WHERE ";

  /** A statement made of one piece, in which %d counts up, many times over. */
  record Shape(String start, String piece, String separator, int size) {
    String sql(int pieces) {
      return start + repeat(pieces, i -> piece.replace("%d", "" + i), separator);
    }
  }

  static final List<Shape> SHAPES =
      List.of(
          new Shape(MERGED, "(o.customer_id = %d OR o.id > %d)", " AND ", 30),
          new Shape(GATHERED, "(o.customer_id = %d OR r.stars < 9 + %d)", " AND ", 30),
          new Shape(MERGED, "o.customer_id = %d", " OR ", 5000),
          new Shape(GATHERED, "(o.customer_id = %d AND r.stars > IFNULL(@least, 0))", " OR ", 5000),
          new Shape(GATHERED, "o.customer_id NOT IN (-%d, 0)", " AND ", 2000),
          new Shape("", "SELECT id FROM orders WHERE customer_id = %d", " UNION ALL ", 400),
          new Shape("", "SELECT MAX(id) FROM orders WHERE customer_id = %d", " UNION ", 200));

  private static String repeat(int times, IntFunction<String> piece, String separator) {
    return IntStream.rangeClosed(1, times).mapToObj(piece).collect(joining(separator));
  }

  @ParameterizedTest
  @FieldSource("SHAPES")
  void fiveTimesTheTextTakesAboutFiveTimesTheWork(Shape shape) throws Exception {
    try (Connection connection = SHOP.connect("");
        Session session = SHOP.twin().open()) {
      session.check(shape.sql(shape.size));
      long small = allocatedToPlan(connection, shape.sql(shape.size / 5));
      long large = allocatedToPlan(connection, shape.sql(shape.size + 1));

      assertThat(large).isLessThan(8 * small);
    }
  }

  private static long allocatedToPlan(Connection connection, String sql) throws SQLException {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    Shop.rows(connection, "EXPLAIN SHARDS " + sql);
    return threads.getCurrentThreadAllocatedBytes() - before;
  }

  @Test
  void deepNestingIsAnsweredOrRefusedWithoutOverflowingTheStack() throws Exception {
    try (Connection connection = SHOP.connect("");
        Session session = SHOP.twin().open()) {
      session.check(
          GATHERED + "(o.id > 0 AND (o.id < 0 OR ".repeat(40) + "r.id = 1" + "))".repeat(40));
      session.check("SELECT * FROM (".repeat(30) + "SELECT id FROM orders" + ") d".repeat(30));
      session.check(MERGED + "(".repeat(1000) + "id = 101" + ")".repeat(1000), "refused");
      String absurd = MERGED + "ABS(".repeat(50_000) + "id" + ")".repeat(50_000);
      assertThatThrownBy(() -> Shop.rows(connection, absurd)).isInstanceOf(SQLException.class);
    }
  }

  @Test
  void ctesThatDoubleAtEachLevelAreRefusedOnceTheyAreTooMany() throws Exception {
    IntFunction<String> levels =
        depth ->
            "WITH c0 AS (SELECT id FROM customers), "
                + repeat(
                    depth,
                    i ->
                        "c%d AS (SELECT a.id FROM c%d a JOIN c%2$d b ON a.id = b.id)"
                            .formatted(i, i - 1),
                    ", ")
                + " SELECT id FROM c"
                + depth;
    try (Session session = SHOP.twin().open()) {
      session.check(levels.apply(3));
      session.check(levels.apply(11), "refused");
      session.check(levels.apply(60), "refused");
    }
  }
}
