package dev.averti.it.kit;

import static dev.averti.it.kit.Comparison.IN_ANY_ORDER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.examples.local.Database;
import dev.averti.it.kit.Call.Client;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every case relies on these verdicts, so they are checked on a real server's outcomes. */
class ComparisonTest {
  private static Client client;

  @BeforeAll
  static void connect() throws SQLException {
    Database database = SharedServers.referenceServer().createDatabase(SharedServers.freshName());
    database.execute(
        "CREATE TABLE t (i INT, big BIGINT, one DECIMAL(5,1), two DECIMAL(5,2), s VARCHAR(5))",
        "INSERT INTO t VALUES (1, 1, 1, 1, 'é'), (2, 2, 2, 2, 'b')");
    client = new Client(database.connect());
  }

  @AfterAll
  static void disconnect() throws SQLException {
    client.close();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          value         | SELECT i FROM t WHERE i = 1      | SELECT i FROM t WHERE i = 2
          missing row   | SELECT i FROM t LIMIT 1          | SELECT i FROM t
          repeated row  | SELECT 1 FROM t                  | SELECT 1 FROM t LIMIT 1
          label         | SELECT i AS a FROM t             | SELECT i AS A FROM t
          extra column  | SELECT i, i FROM t               | SELECT i FROM t
          type          | SELECT i v FROM t LIMIT 0        | SELECT big v FROM t LIMIT 0
          scale         | SELECT one v FROM t LIMIT 0      | SELECT two v FROM t LIMIT 0
          NULL          | SELECT IF(1, NULL, 'NULL') v     | SELECT IF(0, NULL, 'NULL') v
          letter case   | SELECT 'a' v                     | SELECT 'A' v
          bytes         | SELECT x'FE' v                   | SELECT x'FF' v
          double        | SELECT 1.00000001e0 v            | SELECT 1.00000002e0 v
          microseconds  | SELECT TIME '01:00:00.000001' v  | SELECT TIME '01:00:00.000002' v
          count         | UPDATE t SET i = i               | UPDATE t SET i = i LIMIT 1
          error         | SELECT nothing FROM t            | SELECT i FROM nowhere
          error or rows | SELECT nothing FROM t            | SELECT i FROM t
          rows or error | SELECT i FROM t                  | SELECT nothing FROM t
          """)
  void noticesADifferenceIn(String what, String one, String other) {
    assertSame(IN_ANY_ORDER, one, one);
    assertThatThrownBy(() -> assertSame(IN_ANY_ORDER, one, other), what)
        .isInstanceOf(AssertionError.class);
  }

  @Test
  void orderCountsOnlyWhereItIsDetermined() {
    String up = "SELECT i FROM t ORDER BY i";
    assertThatCode(() -> assertSame(IN_ANY_ORDER, up, up + " DESC")).doesNotThrowAnyException();
    assertThatThrownBy(() -> assertSame(comparisonFor(up), up, up + " DESC"))
        .isInstanceOf(AssertionError.class);

    assertThat(comparisonFor("(SELECT 1) UNION (SELECT 2) ORDER BY 1").ordered()).isTrue();
    assertThat(comparisonFor("SELECT 'ORDER BY', RANK() OVER (ORDER BY i)").ordered()).isFalse();
  }

  @Test
  void anySpellingForgivesOnlyCaseAccentsAndPads() {
    Comparison lenient = new Comparison(false, true);
    assertSame(lenient, "SELECT 'É ' v", "SELECT 'e' v");
    assertThatThrownBy(() -> assertSame(lenient, "SELECT 'a' v", "SELECT 'e' v"))
        .isInstanceOf(AssertionError.class);
  }

  @Test
  void aServersOwnErrorIsNoRefusal() {
    String unsupported = "SELECT 1 FROM t WHERE i IN (SELECT i FROM t LIMIT 1)";
    Outcome outcome = Call.plain(unsupported).outcomeOn(client);

    assertThat(((Outcome.Failure) outcome).exception().getErrorCode()).isEqualTo(1235);
    assertThat(outcome.isRefusal()).isFalse();
  }

  private static Comparison comparisonFor(String sql) {
    return new Step(sql, List.of()).comparison();
  }

  private static void assertSame(Comparison comparison, String one, String other) {
    comparison.assertSame(Call.plain(one).outcomeOn(client), Call.plain(other).outcomeOn(client));
  }
}
