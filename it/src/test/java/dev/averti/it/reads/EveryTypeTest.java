package dev.averti.it.reads;

import dev.averti.it.kit.Session;
import java.util.List;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each type, as a column and as a computed value, through each way of crossing shards. */
class EveryTypeTest {
  @RegisterExtension static final Shop SHOP = new Shop();

  private static final List<String> QUERIES =
      List.of(
          "SELECT id FROM samples ORDER BY $, id",
          "SELECT MIN($), MAX($) FROM samples",
          "SELECT COUNT(*), MIN(id) FROM samples GROUP BY $",
          "SELECT MIN($), MAX($) FROM samples HAVING COUNT(*) > 1",
          "SELECT COUNT(DISTINCT $) FROM samples",
          "SELECT COUNT(*), MIN(id) FROM samples GROUP BY $ HAVING COUNT(*) < 9",
          "SELECT id FROM (SELECT id, $ v FROM samples) s WHERE v = (SELECT MAX($) FROM samples)");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "exact", "padded", "sharp", "swedish", "raw", "big", "flag", "bits", "single", "wide",
        "span", "yr", "stamp", "colours", "story"
      })
  void givesOneServersAnswer(String column) throws Exception {
    SoftAssertions softly = new SoftAssertions();
    try (Session session = SHOP.twin().open()) {
      session.check("SET time_zone = '+09:00'");
      for (String value : List.of(column, "IF(id > 0, " + column + ", NULL)")) {
        for (String query : QUERIES) {
          softly
              .assertThatCode(() -> session.check(query.replace("$", value), "any-spelling"))
              .doesNotThrowAnyException();
        }
      }
    }
    softly.assertAll();
  }
}
