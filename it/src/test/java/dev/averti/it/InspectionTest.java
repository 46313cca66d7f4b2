package dev.averti.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.catalog.MapInspection;
import dev.averti.examples.local.Database;
import dev.averti.map.ShardMap;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Of two shards, s0 owns the key 42 and s1 the key 1. */
class InspectionTest {
  private static final String TABLES = "tables: {t: {key: k}, u: {key: k}, r: {reference: true}}";

  private CatalogFixture shards;
  private Database s0;
  private Database s1;

  @BeforeEach
  void start() throws Exception {
    shards = new CatalogFixture(2);
    s0 = shards.cluster.shard(0);
    s1 = shards.cluster.shard(1);
  }

  @AfterEach
  void stop() {
    shards.close();
  }

  private List<String> problems() throws Exception {
    return shards.inspect(TABLES, null).problems();
  }

  private void assertProblem(String... parts) throws Exception {
    assertThat(problems()).singleElement().asString().contains(parts);
  }

  @Test
  void tablesNeedNotExistYet() throws Exception {
    assertThat(shards.inspect(TABLES, null))
        .isEqualTo(new MapInspection(shards.map(TABLES).withOwnersDealt(), List.of(), List.of()));
  }

  @Test
  void adoptsRowsOnlyWhereTheMapPlacesThem() throws Exception {
    shards.onAll("CREATE TABLE t (k INT)");
    s0.execute("INSERT INTO t VALUES (42), (NULL)");
    s1.execute("INSERT INTO t VALUES (1)");
    assertThat(problems()).isEmpty();
    s1.execute("INSERT INTO t VALUES (NULL)");
    assertProblem("Table 't' has rows on s1");
  }

  @Test
  void aNewSchemeStartsOnTheOneShardWithItsRows() throws Exception {
    s0.execute("CREATE TABLE t (k VARCHAR(9))", "INSERT INTO t VALUES ('a'), ('b'), ('c'), ('d')");
    MapInspection inspection = shards.inspect(TABLES, null);
    assertThat(inspection.problems()).isEmpty();
    assertThat(inspection.map().schemes().get("default").share(0)).isEqualTo(1);
    assertThat(inspection.notes()).singleElement().asString().contains("on s0", "rebalance");
  }

  @Test
  void everyHolderNeedsTheSameDefinition() throws Exception {
    s0.execute("CREATE TABLE t (k INT, a INT)");
    assertProblem("on s0 but not on s1");
    s1.execute("CREATE TABLE t (k INT)");
    assertProblem("differs between s0 and s1 in column 'a'");
  }

  @Test
  void keysMustAgree() throws Exception {
    shards.onAll("CREATE TABLE t (k INT)", "CREATE TABLE u (k DATE)");
    assertProblem("u.k is date", "t.k is int");
  }

  @Test
  void reportsEveryConstraintThatWouldBeLost() throws Exception {
    shards.onAll("CREATE TABLE t (k INT PRIMARY KEY, email INT UNIQUE)");
    s0.execute("CREATE TABLE h (k INT, CONSTRAINT fk FOREIGN KEY (k) REFERENCES t (k))");
    assertThat(problems())
        .satisfiesExactly(
            unique -> assertThat(unique).contains("Unique key 'email' of table 't'"),
            link -> assertThat(link).contains("Foreign key 'fk' of table 'h'"));
  }

  @Test
  void referenceCopiesMustBeEqual() throws Exception {
    shards.onAll(
        "CREATE TABLE r (a VARCHAR(9), f FLOAT, at TIMESTAMP NULL, j JSON, g POINT)",
        "INSERT INTO r VALUES ('pen', 0.1, '2026-01-31', '[1]', POINT(1, 2))");
    assertThat(problems()).isEmpty();
    s1.execute("UPDATE r SET a = 'PEN'");
    assertProblem("Reference table 'r' has other rows on s1");
  }

  @Test
  void homeTablesHaveNoRowsElsewhere() throws Exception {
    shards.onAll("CREATE TABLE h (k INT)");
    assertThat(problems()).isEmpty();
    s1.execute("INSERT INTO h VALUES (1)");
    assertProblem("Table 'h' has rows on s1");
  }

  @Test
  void anEditIsJudgedOnWhatItChanges() throws Exception {
    ShardMap active = shards.map("tables: {t: {key: k}}").withOwnersDealt();
    shards.onAll("CREATE TABLE t (k INT)", "CREATE TABLE u (k INT)");
    s0.execute("INSERT INTO t VALUES (1)", "INSERT INTO u VALUES (1)");
    assertThat(shards.inspect("tables: {t: {key: k}}", active).problems()).isEmpty();
    assertThat(shards.inspect(TABLES, active).problems())
        .singleElement()
        .asString()
        .contains("Table 'u' has rows on s0");
  }

  @Test
  void listsStoredCodeThatNeedsMoreThanOneShard() throws Exception {
    shards.onAll("CREATE TABLE t (k INT)", "CREATE TABLE r (k INT)");
    s0.execute(
        "CREATE TABLE audit (k INT)",
        "CREATE VIEW sharded AS SELECT k FROM t",
        "CREATE VIEW local AS SELECT k FROM r",
        "CREATE PROCEDURE purge_all() DELETE FROM t");
    String logs = "CREATE TRIGGER logs AFTER DELETE ON t FOR EACH ROW INSERT INTO audit VALUES (1)";
    s0.execute(logs);
    assertProblem("differs between s0 and s1 in its triggers");
    s1.execute(logs);
    assertThat(shards.inspect(TABLES, null).notes())
        .satisfiesExactly(
            view -> assertThat(view).startsWith("View 'sharded' names table 't'"),
            routine -> assertThat(routine).startsWith("Routine 'purge_all' names table 't'"),
            trigger -> assertThat(trigger).startsWith("Trigger 'logs' names table 'audit'"));
  }
}
