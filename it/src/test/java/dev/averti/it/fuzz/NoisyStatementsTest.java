package dev.averti.it.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.SharedServers;
import dev.averti.support.Literals;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements whose shards depend on how their quotes and comments are read. */
class NoisyStatementsTest {
  private static final String MAP =
      "schemes: {text: {}}\ntables: {t: {key: k}, names: {key: name, scheme: text}}";
  private static final List<String> SETTERS =
      List.of(
          "SET sql_mode = '%s'",
          "SET @@SESSION.sql_mode := '%s'",
          "SET @@local.`sql_mode` = '%s'",
          "SET @@session . sql_mode = '%s'",
          "/*!40101 SET @old = @@sql_mode, SESSION `SQL_MODE` = CONCAT('%s') */",
          "PREPARE setter FROM 'SET sql_mode = ''%s'''; EXECUTE setter");

  /** Of its own, since the tests change its global mode. */
  private static LocalServer server;

  private static LocalCluster cluster;
  private static Database reference;
  private static int drivers;

  @BeforeAll
  static void fill() throws IOException, SQLException {
    server = LocalServer.start();
    cluster =
        LocalCluster.create(
            SharedServers.zooKeeper(), SharedServers.freshName(), Collections.nCopies(4, server));
    reference = server.createDatabase(SharedServers.freshName());
    cluster.writeMap(MAP);
    try (Connection sharded = DriverManager.getConnection(cluster.url() + "&nonAtomic=true");
        Connection plain = reference.connect()) {
      for (Connection side : List.of(sharded, plain)) {
        Statement statement = side.createStatement();
        statement.execute("CREATE TABLE t (k INT PRIMARY KEY, v INT, `ın` INT)");
        statement.execute(
            "INSERT INTO t (k, v) VALUES (0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (10, 1), (12, 2)");
        statement.execute("CREATE TABLE names (name VARBINARY(30) PRIMARY KEY)");
        for (String name :
            "|'|''|\"|\"\"|\\|\\\\|\\'|\\\"|\n|\\n|\0|\\0|\\%|%|\032|\\Z|a|é|?|;|#|*/|/*"
                .split("\\|", -1)) {
          statement.execute("INSERT INTO names VALUES (" + Literals.text(name) + ")");
        }
      }
    }
  }

  @BeforeEach
  void forgetTheGlobalMode() throws SQLException {
    server.executeAsRoot("SET GLOBAL sql_mode = DEFAULT");
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  /** A connection through Averti, and one to a database with all the rows. */
  private record Sides(Connection sharded, Connection plain) implements AutoCloseable {
    /** With a driver that has no connections yet. */
    static Sides open() throws SQLException {
      return new Sides(
          DriverManager.getConnection(
              cluster.url() + "&allowMultiQueries=true&region=r" + drivers++),
          DriverManager.getConnection(
              reference.url() + "?allowMultiQueries=true", Database.USER, Database.PASSWORD));
    }

    Answer agree(String sql) {
      Answer expected = ask(plain, sql, -1);
      Answer actual = ask(sharded, sql, -1);
      assertThat(expected.failure()).as(sql).isNull();
      assertThat(actual).as(sql).isEqualTo(expected);
      return actual;
    }

    void agreeOnNoise(String mode, long[] seeds) {
      List<String> differences = new ArrayList<>();
      int answered = 0;
      for (long seed : seeds) {
        Noise noise = new Noise(31 * seed + mode.hashCode());
        int marks = noise.oneIn(3) ? noise.below(3) : -1;
        String sql = query(noise, marks) + (noise.oneIn(8) ? ";" + query(noise, -1) : "");
        Answer expected = ask(plain, sql, marks);
        Answer actual = ask(sharded, sql, marks);
        answered += actual.failure() == null ? 1 : 0;
        boolean unbound =
            expected.isMiscounted() || (actual.isMiscounted() && noise.madeMarkInComment());
        if (!actual.isRefusal()
            && !unbound
            && !Objects.equals(actual.results(), expected.results())) {
          differences.add(
              Answer.shown(
                  "%d, %d marks: %s GIVES %s, NOT %s"
                      .formatted(seed, marks, sql, actual, expected)));
        }
      }
      assertThat(differences).as(mode).isEmpty();
      assertThat(answered).as(mode).isGreaterThan(seeds.length / 4);
    }

    @Override
    public void close() throws SQLException {
      try (plain) {
        sharded.close();
      }
    }
  }

  @Test
  void followsTheModesThatASessionSets() throws SQLException {
    try (Sides sides = Sides.open()) {
      List<String> modes = Modes.all();
      for (int i = 0; i < modes.size(); i++) {
        sides.agree(SETTERS.get(i % SETTERS.size()).formatted(modes.get(i)));
        sides.agree("SELECT @@sql_mode, k FROM t");
        sides.agreeOnNoise(modes.get(i), Noise.seeds(150));
      }
    }
  }

  @ParameterizedTest
  @MethodSource("dev.averti.it.fuzz.Modes#all")
  void followsTheGlobalMode(String mode) throws SQLException {
    server.executeAsRoot("SET GLOBAL sql_mode = '" + mode + "'");
    try (Sides sides = Sides.open()) {
      sides.agreeOnNoise("global " + mode, Noise.seeds(40));
    }
  }

  @Test
  void keepsItsModeWhenTheGlobalOneChanges() throws SQLException {
    try (Sides sides = Sides.open()) {
      sides.agree("SELECT 1");
      server.executeAsRoot("SET GLOBAL sql_mode = 'ANSI'");
      sides.agree("SELECT \"k\" FROM t");
    }
  }

  @Test
  void aModeHoldsFromTheNextStatementOfTheSameString() throws SQLException {
    try (Sides sides = Sides.open()) {
      sides.agree("SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT '\\', ';' FROM t; SELECT '\\'");
      sides.agree("SET sql_mode = ''; SELECT '\\';' FROM t; SELECT 1");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT /*!99999 a /* b */ c */ COUNT(*) FROM t",
        "SELECT COUNT(*) FROM t WHERE k = 1 --\u007f\n OR k = 2",
        "SELECT COUNT(*) FROM t WHERE ın IS NULL",
        "SELECT COUNT(*) FROM names WHERE name = _cp1251'a'"
      })
  void readsWhatOnceMisledIt(String sql) throws SQLException {
    try (Sides sides = Sides.open()) {
      sides.agree(sql);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT k FROM t WHERE k = 1;; SELECT 2",
        "SELECT COUNT(*) FROM t # \0\n WHERE k > 1",
        "SELECT COUNT(*) + 1.5e FROM t",
        "SELECT k FROM t WHERE AVG()"
      })
  void failsWhereTheServerDoes(String sql) throws SQLException {
    try (Sides sides = Sides.open()) {
      for (Connection side : List.of(sides.plain, sides.sharded)) {
        assertThat(ask(side, sql, -1).failure()).hasFieldOrPropertyWithValue("SQLState", "42000");
      }
    }
  }

  @Test
  void refusesWhatItCannotReadRatherThanAskHome() throws SQLException {
    try (Sides sides = Sides.open()) {
      assertThat(ask(sides.sharded, "SELECT /*!99999 ? */ COUNT(*) FROM t", -1))
          .matches(Answer::isRefusal);
      assertThat(ask(sides.sharded, "SELECT /*!99999 ? */ COUNT(*) FROM t", 1))
          .matches(Answer::isRefusal);
      for (String mode :
          server.isMariaDb() ? List.of("ORACLE", "EMPTY_STRING_IS_NULL") : List.<String>of()) {
        sides.agree("SET sql_mode = " + mode);
        assertThat(ask(sides.sharded, "INSERT INTO names VALUES ('')", -1).failure())
            .hasMessageContaining(mode);
      }
      sides.agree("SET sql_mode = ''");
      sides.agree("SELECT COUNT(*) FROM names");
    }
  }

  /** information_schema prints a body with its escapes undone, and without regard to its mode. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "ANSI_QUOTES | (SELECT COUNT(*) FROM \"t\")",
        "NO_BACKSLASH_ESCAPES | LENGTH('\\') + (SELECT COUNT(*) FROM t) + LENGTH('\\')",
        "NO_BACKSLASH_ESCAPES | LENGTH('''') + (SELECT COUNT(*) FROM t) + LENGTH('''')",
        " | LENGTH('it''s') + (SELECT COUNT(*) FROM t) + LENGTH('it\\'s')",
        " | LENGTH('\\\\') + (SELECT COUNT(*) FROM t) + LENGTH(\"'\\\\\")"
      })
  void seesTheShardedTableInStoredCodeOfAnyMode(String modeAndValue) throws SQLException {
    String[] parts = modeAndValue.split(" \\| ", 2);
    String name = "code" + drivers;
    String function = "CREATE FUNCTION %s(a DECIMAL(3)) RETURNS INT READS SQL DATA RETURN %s";
    String trigger = "CREATE TRIGGER %s BEFORE INSERT ON %1$s FOR EACH ROW SET NEW.n = %s";
    cluster
        .shard(0)
        .execute(
            "SET sql_mode = '" + parts[0] + "'",
            function.formatted(name, parts[1]),
            function.formatted(
                name + "_harmless",
                parts[1].replaceAll("\\(SELECT.*?t\"?\\)", "LENGTH(' FROM t ')")),
            "CREATE TABLE " + name + " (n INT)",
            trigger.formatted(name, parts[1]),
            "CREATE VIEW " + name + "_view AS SELECT " + parts[1] + " n");
    try (Sides sides = Sides.open();
        Connection home = cluster.shard(0).connect()) {
      for (String sql : List.of("SELECT %s(0)", "INSERT INTO %s VALUES (0)")) {
        assertThat(ask(sides.sharded, sql.formatted(name), -1)).as(sql).matches(Answer::isRefusal);
      }
      String harmless = "SELECT " + name + "_harmless(0)";
      assertThat(ask(sides.sharded, harmless, -1)).isEqualTo(ask(home, harmless, -1));
      ask(sides.plain, "SET sql_mode = '" + parts[0] + "'", -1);
      assertThat(ask(sides.sharded, "SELECT n FROM " + name + "_view", -1))
          .isEqualTo(ask(sides.plain, "SELECT " + parts[1], -1));
    }
  }

  private static String query(Noise noise, int marks) {
    boolean names = noise.oneIn(3);
    String table =
        names ? "names" : noise.of("t", "t", "t", "t", "t", "t", "`t`", "`t`", "\"t\"", "[t]");
    String key = names ? "name" : "k";
    List<String> words =
        new ArrayList<>(
            List.of(
                "SELECT", noise.of(key, key, "COUNT(*)", "COUNT(*) + 1"), "FROM", table, "WHERE"));
    words.add(noise.of("", "", "", "NOT ") + condition(noise, names, marks > 0));
    for (int more = Math.max(marks - 1, noise.below(3)); more > 0; more--) {
      String operator = noise.of("OR", "OR", "||", "AND", "&&");
      words.add(noise.versioned(operator + noise.gap() + condition(noise, names, more < marks)));
    }
    words.add(noise.of("", "", "ORDER BY 1"));
    StringBuilder text = new StringBuilder();
    words.forEach(word -> text.append(noise.gap()).append(word));
    return text.toString();
  }

  private static String condition(Noise noise, boolean names, boolean marked) {
    String value =
        marked
            ? "? "
            : names
                ? noise.quoted()
                : noise.of(
                    "1",
                    "2",
                    "3",
                    "1.",
                    "1e1",
                    ".2e1",
                    "0x2",
                    "b'11'",
                    "'4'",
                    "\"v\"",
                    "1--1",
                    "1/*!2*/",
                    "/*!000012*/",
                    "- -5");
    return !marked && noise.oneIn(6)
        ? "'a'" + noise.gap() + "<" + noise.quoted()
        : (names ? "name" : noise.of("k", "k", "k", "`k`", "t.k", "\"k\""))
            + noise.gap()
            + "="
            + noise.gap()
            + value;
  }

  /** Binds so many marks; with a negative number the statement is not prepared. */
  private static Answer ask(Connection connection, String sql, int marks) {
    return Answer.of(
        () -> {
          if (marks < 0) {
            Statement statement = connection.createStatement();
            statement.execute(sql);
            return statement;
          }
          PreparedStatement statement = connection.prepareStatement(sql);
          for (int i = 1; i <= marks; i++) {
            statement.setInt(i, i);
          }
          statement.execute();
          return statement;
        });
  }
}
