package dev.averti.it;

import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.averti.catalog.ShardCatalog;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.SharedServers;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.Definition.ForeignKey;
import dev.averti.schema.Definition.UniqueKey;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CatalogTest {
  private static final String TABLES = "tables: {t: {key: k}, u: {key: k}}";

  private CatalogFixture shards;
  private ShardCatalog catalog;

  @BeforeEach
  void start() throws Exception {
    use(new CatalogFixture(2));
  }

  @AfterEach
  void stop() {
    shards.close();
  }

  private void use(CatalogFixture next) throws Exception {
    if (shards != null) {
      shards.close();
    }
    shards = next;
    catalog = next.catalog(TABLES);
  }

  private Definition definition(String table) throws SQLException {
    return catalog.definition(catalog.map().database(), table);
  }

  @Test
  void describesColumnsAlikeOnEitherServer() throws Exception {
    shards.onAll(
        """
        CREATE TABLE t (
          k INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
          quoted VARCHAR(9) DEFAULT 'it''s\\\\',
          word VARCHAR(4) DEFAULT 'NULL',
          raw BINARY(2) DEFAULT 'a',
          amount INT DEFAULT -1 INVISIBLE,
          twice INT AS (amount * 2),
          seen DATETIME(3) DEFAULT NOW(3) ON UPDATE NOW(3))""");
    Definition table = definition("t");
    assertThat(table.columns())
        .extracting(Column::type, Column::size, Column::constantDefault, Column::computedDefault)
        .containsExactly(
            tuple("int", 0L, null, false),
            tuple("varchar", 9L, "it's\\", false),
            tuple("varchar", 4L, "NULL", false),
            tuple("binary", 2L, null, true),
            tuple("int", 0L, "-1", false),
            tuple("int", 0L, null, false),
            tuple("datetime", 3L, null, true));
    assertThat(table.autoIncrement()).matches(k -> k.unsigned() && !k.nullable());
    assertThat(table.columns())
        .filteredOn(Column::generated)
        .containsExactly(table.column("twice"));
    assertThat(table.columns())
        .filteredOn(c -> !c.visible())
        .containsExactly(table.column("amount"));
    assertThat(table.column("seen").updatesItself()).isTrue();
  }

  @Test
  void describesConstraintsViewsAndRoutines() throws Exception {
    shards.onAll(
        "CREATE TABLE u (k INT PRIMARY KEY)",
        """
        CREATE TABLE t (k INT, name VARCHAR(9), UNIQUE KEY uq (name(3), k),
          CONSTRAINT fk FOREIGN KEY (k) REFERENCES u (k) ON DELETE CASCADE ON UPDATE RESTRICT)""",
        "CREATE VIEW v AS SELECT k FROM t",
        "CREATE PROCEDURE p() DELETE FROM t");
    assertThat(definition("t").uniqueKeys()).containsExactly(new UniqueKey("uq", List.of("k"), 2));
    assertThat(definition("t").foreignKeys())
        .containsExactly(
            new ForeignKey("fk", List.of("k"), null, "u", List.of("k"), "RESTRICT", "CASCADE"));
    assertThat(definition("v").view()).contains("`t`");
    assertThat(catalog.routine(catalog.map().database(), "P")).isEqualTo("DELETE FROM t");
    assertThat(catalog.routine(catalog.map().database(), "q")).isNull();
  }

  @Test
  void neverRemembersThatATableIsMissing() throws Exception {
    assertThat(definition("t")).isNull();
    shards.onAll("CREATE TABLE t (k INT)");
    assertThat(definition("t")).isNotNull();
  }

  @Test
  void keepsAnEqualDefinitionAndNoticesAChangedOne() throws Exception {
    shards.onAll("CREATE TABLE t (k INT AUTO_INCREMENT PRIMARY KEY)");
    Definition first = definition("t");
    shards.onAll("INSERT INTO t VALUES (7)", "ALTER TABLE t COMMENT 'no matter'");
    catalog.forget();
    assertThat(definition("t")).isSameAs(first);

    shards.onAll("ALTER TABLE t ADD a INT");
    eventually(() -> assertThat(definition("t").columns()).hasSize(2));
    shards.onAll("ALTER TABLE t ADD b INT");
    catalog.forget();
    assertThat(definition("t").columns()).hasSize(3);
  }

  @Test
  void noticesANewTrigger() throws Exception {
    shards.onAll("CREATE TABLE t (k INT)");
    assertThat(definition("t").triggers()).isEmpty();
    for (var shard : shards.cluster.shards()) {
      shard
          .server()
          .executeAsRoot(
              "USE " + shard.name(), "CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW DO 1");
    }
    eventually(() -> assertThat(definition("t").triggers()).containsExactly("DO 1"));
  }

  @Test
  void refusesKeysThatDisagreeWithinAScheme() throws Exception {
    shards.onAll("CREATE TABLE t (k INT)", "CREATE TABLE u (k VARCHAR(9))");
    assertThatThrownBy(() -> CatalogFixture.key(catalog, "u")).hasMessageContaining("must agree");
  }

  /** Shards in use hold this number, so it must never be edited. */
  @Test
  void recordsWeightsAndRefusesAServerWithOthers() throws Exception {
    shards.onAll("CREATE TABLE t (k VARCHAR(9) COLLATE utf8mb4_general_ci)");
    CatalogFixture.key(catalog, "t");
    for (var shard : shards.cluster.shards()) {
      shard.execute(
          "UPDATE _averti_"
              + shard.name()
              + "._collations SET fingerprint = 1 WHERE fingerprint = 2870209705");
    }
    assertThatThrownBy(() -> CatalogFixture.key(shards.catalog(TABLES), "t"))
        .hasMessageContainingAll("utf8mb4_general_ci", "the server that placed its rows");
  }

  @Test
  void matchesNamesAsTheServersDo() throws Exception {
    assertThat(catalog.mapped("T")).isNull();
    // MySQL fixes this setting when its data folder is made.
    assumeTrue(SharedServers.shardServer(0).isMariaDb());
    try (LocalServer folding = LocalServer.start("--lower-case-table-names=1")) {
      use(new CatalogFixture(cluster(folding, folding), ""));
      shards.onAll("CREATE TABLE T (k INT)");
      assertThat(catalog.mapped("T")).isSameAs(catalog.mapped("t")).isNotNull();
      assertThat(definition("T")).isSameAs(definition("t")).isNotNull();
      assertThatThrownBy(() -> shards.catalog("tables: {t: {key: k}, T: {key: k}}").mapped("t"))
          .hasMessageContaining("take for one table");
    }
  }

  @Test
  void aDeadOrSilentHomeFailsOnlyWhatNeedsIt() throws Exception {
    try (LocalServer home = LocalServer.start()) {
      LocalCluster cluster = cluster(home, SharedServers.shardServer(1));
      use(new CatalogFixture(cluster, ""));
      shards.onAll("CREATE TABLE t (k VARCHAR(9))", "CREATE TABLE h (k INT)");
      Definition known = definition("h");
      home.stop();

      assertThat(CatalogFixture.key(catalog, "t").shardMatching("a")).isBetween(0, 1);
      // By the time that t's change is seen, h has gone stale too.
      cluster.shard(1).execute("ALTER TABLE t ADD a INT");
      eventually(() -> assertThat(definition("t").columns()).hasSize(2));
      assertThat(definition("h")).isSameAs(known);
      assertThatThrownBy(() -> definition("other"))
          .isInstanceOf(SQLTransientConnectionException.class);

      // This port accepts connections and never answers, and no time-out would end the wait.
      try (ServerSocket silent =
              new ServerSocket(home.port(), 50, InetAddress.getLoopbackAddress());
          CatalogFixture cold = new CatalogFixture(cluster, "&connectTimeout=0")) {
        assertThat(CatalogFixture.key(cold.catalog(TABLES), "t").shardMatching("a"))
            .isBetween(0, 1);
      }
    }
  }

  private static LocalCluster cluster(LocalServer... servers) throws SQLException {
    return LocalCluster.create(
        SharedServers.zooKeeper(), SharedServers.freshName(), List.of(servers));
  }
}
