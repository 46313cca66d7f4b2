package dev.averti.it;

import static dev.averti.it.Operator.apply;
import static dev.averti.it.Operator.ask;
import static dev.averti.it.Operator.shardctl;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.LocalCluster;
import dev.averti.it.Operator.Run;
import dev.averti.it.kit.SharedServers;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The commands that go through the driver. User 1 lives on s1, and user 42 on s0. */
class ShardctlSqlTest {
  private LocalCluster cluster;

  @BeforeEach
  void loadAScript() throws SQLException {
    cluster = SharedServers.newCluster(2);
    apply(cluster, cluster.map("tables: {users: {key: id}}"));
    String script =
        """
        \uFEFF-- a comment; with a semicolon
        CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20), token VARBINARY(4));\r
        INSERT INTO users VALUES (1, 'É;lise', x'00ff');
        DELIMITER //
        INSERT INTO users VALUES (42, '{d}', NULL)//
        """;
    Run run = shardctl(script, "sql", cluster.url());
    assertThat(run.out()).as(run.err()).isEqualToIgnoringNewLines("ran 3 statements");
  }

  private Run sql(String statements) {
    return shardctl("", "sql", cluster.url(), statements);
  }

  @Test
  void rowsLandOnTheirShardsAndPrintAsATable() throws SQLException {
    try (Connection shard = cluster.shard(1).connect()) {
      assertThat(ask(shard, "SELECT GROUP_CONCAT(name) FROM users")).isEqualTo("É;lise");
    }
    assertThat(sql("SELECT * FROM users").out().lines())
        .containsExactly(
            "id  name    token",
            "--  ------  ------",
            "42  {d}     NULL",
            " 1  É;lise  0x00ff",
            "(2 rows)");
    assertThat(sql("DELETE FROM users WHERE id = 1").out()).startsWith("1 row affected");
    assertThat(shardctl("", "status", cluster.url()).out()).contains("No driver is connected");
  }

  @Test
  void printsJson() {
    String statements =
        "SELECT id, id, name, 1.50 AS n FROM users WHERE id = 1;"
            + " DELETE FROM users WHERE id = 1; SELECT id FROM users WHERE id = 1";
    assertThat(shardctl("", "sql", cluster.url(), statements, "--json").out().lines())
        .containsExactly(
            "[{\"id\":1,\"id_2\":1,\"name\":\"É;lise\",\"n\":1.50}]", "{\"affected\":1}", "[]");
  }

  @Test
  void printsValuesAsTheServerHasThem() {
    String statements =
        "CREATE TABLE kinds (y YEAR, t TINYINT(1), z INT(4) ZEROFILL, f FLOAT, d DATE);"
            + " INSERT INTO kinds VALUES (2020, 7, 7, 1.1, '2020-02-03'); SELECT * FROM kinds";
    assertThat(shardctl("", "sql", cluster.url(), statements, "--json").out())
        .contains("[{\"y\":2020,\"t\":7,\"z\":7,\"f\":1.1,\"d\":\"2020-02-03\"}]");
  }

  @Test
  void theFirstErrorStopsAScriptAndNamesItsLine() {
    String script = "DO 1;\n\nINSERT INTO users (id) VALUES (1);\nDELETE FROM users WHERE id = 1;";
    Run run = shardctl(script, "sql", cluster.url());
    assertThat(run.status()).isEqualTo(1);
    assertThat(run.err()).contains("error 1062 (23000) at line 3");
    assertThat(sql("SELECT id FROM users WHERE id = 1").out()).contains("(1 row)");
  }

  @Test
  void refusesAScriptThatIsNotUtf8() {
    byte[] script = "INSERT INTO users (id, name) VALUES (2, 'É');".getBytes(ISO_8859_1);
    assertThat(shardctl(script, "sql", cluster.url()).err()).contains("not UTF-8", "0 statements");
  }

  @Test
  void explainNamesTheShardAndRunsNothing() {
    Run run = shardctl("", "explain", cluster.url(), "DELETE FROM users WHERE id = 1");
    assertThat(run.out()).as(run.err()).contains("step", "shard", "s1").doesNotContain("s0");
    assertThat(sql("SELECT id FROM users WHERE id = 1").out()).contains("(1 row)");
  }
}
