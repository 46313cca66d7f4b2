package dev.averti.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.it.jdbc.OnBothMaps.Maps;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Session state follows its logical connection from shard to shard, and never reaches another. */
class SessionStateTest {
  private static void onTwoShards(Transcript t, String expressions) {
    t.sql(
        "SELECT " + expressions + " FROM items WHERE id = 1",
        "SELECT " + expressions + " FROM items WHERE id = 2");
  }

  @OnBothMaps
  void userVariablesKeepTheirTypes(Sides sides) throws Exception {
    sides.compare(
        t -> {
          t.sql(
              "SET @i = -5, @u = 18446744073709551615, @d = 1.50, @f = 1e-3, @b = x'00ff', @`odd ``name` = NULL",
              "SET @s := _latin1 x'e9' COLLATE latin1_bin, @q = 'it''s \\\\', @once = UUID()");
          onTwoShards(t, "@i, @u, @d, @f, @b, @`odd ``name`, @s, COLLATION(@s), @q, @never");
          t.sql(
              "SELECT COUNT(DISTINCT @once) FROM items",
              "SELECT name INTO @name FROM items WHERE id = 1",
              "SELECT @stock := stock FROM items WHERE id = 2",
              "SELECT SUM(stock) INTO @sum FROM items",
              "SET @most = (SELECT MAX(stock) FROM items)",
              "SET @i = @i + 1");
          onTwoShards(t, "@name, @stock, @sum, @most, @i");
        });
  }

  @OnBothMaps
  void serverVariablesApplyOnEveryShard(Sides sides) throws Exception {
    sides.compare(
        t -> {
          t.sql(
              "SET @old = @@sql_mode, time_zone = '+05:30', SESSION sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT', @@div_precision_increment = 7");
          onTwoShards(t, "FROM_UNIXTIME(0), \"name\" || '\\', stock / 3");
          t.sql(
              "SELECT name FROM \"items\" WHERE \"id\" = 2",
              "SET sql_mode = @old, time_zone = DEFAULT, no_such_variable = 1");
          t.sql("SET sql_mode = @old, time_zone = DEFAULT");
          try (PreparedStatement set =
              t.connection.prepareStatement("SET foreign_key_checks = ?, sql_safe_updates = ?")) {
            set.setInt(1, 0);
            set.setInt(2, 1);
            t.see("prepared", set::execute);
          }
          onTwoShards(t, "\"name\", @@foreign_key_checks, @@sql_safe_updates, @@time_zone");
          t.sql("SET timestamp = 1700000000.5", "SET NAMES utf8mb4 COLLATE utf8mb4_bin");
          onTwoShards(t, "NOW(1), 'a' = 'A'");
          t.sql(
              "SET timestamp = DEFAULT",
              "SET sql_select_limit = 3",
              "SELECT id FROM items ORDER BY id",
              "SELECT id FROM items ORDER BY id LIMIT 5");
          onTwoShards(t, "YEAR(NOW()) > 2023");
        });
  }

  @OnBothMaps
  void whatTheLastStatementLeft(Sides sides) throws Exception {
    sides.compare(
        t -> {
          for (String insert :
              List.of(
                  "INSERT INTO notes (body) VALUES ('a'), ('b')",
                  "INSERT INTO notes VALUES (10, 'c')",
                  "INSERT INTO notes VALUES (20, 'd'), (NULL, 'e')",
                  "INSERT INTO notes VALUES (0, 'f')",
                  "INSERT INTO notes (body) VALUES ('a') ON DUPLICATE KEY UPDATE body = 'z'",
                  "INSERT INTO notes (body) VALUES ('b') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)",
                  "INSERT IGNORE INTO notes (body) VALUES ('b')",
                  "INSERT INTO notes SELECT 40, 'g'",
                  "UPDATE items SET stock = LAST_INSERT_ID(stock + 1) WHERE id = 1")) {
            t.see(insert, () -> t.connection.createStatement().executeUpdate(insert));
            t.sql("SELECT ROW_COUNT()");
            onTwoShards(t, "LAST_INSERT_ID()");
          }
          t.sql(
              "SELECT id FROM items WHERE id > 3 ORDER BY id",
              "SELECT FOUND_ROWS() + 0",
              "SELECT SQL_CALC_FOUND_ROWS id FROM items ORDER BY id LIMIT 2",
              "SELECT FOUND_ROWS()",
              "SELECT SQL_CALC_FOUND_ROWS id FROM items WHERE id = 2 LIMIT 0",
              "SELECT FOUND_ROWS()");
        });
  }

  @OnBothMaps
  void whatCannotBeReplayedKeepsItsConnection(Sides sides) throws Exception {
    sides.compare(
        t -> {
          t.sql(
              "SELECT GET_LOCK('mine', 0)",
              "CREATE TEMPORARY TABLE scratch (n INT)",
              "INSERT INTO scratch VALUES (1), (2)");
          t.connection.setAutoCommit(false);
          t.sql("INSERT INTO scratch VALUES (3)", "SELECT name FROM items WHERE id = 2");
          t.connection.rollback();
          t.connection.setAutoCommit(true);
          t.sql(
              "SELECT SUM(n) FROM scratch",
              "SELECT IS_USED_LOCK('mine') = CONNECTION_ID()",
              "PREPARE next FROM 'SELECT ? + 1 AS n'",
              "SET @n = 2",
              "EXECUTE next USING @n",
              "LOCK TABLES notes WRITE",
              "INSERT INTO notes (body) VALUES ('locked')",
              "UNLOCK TABLES",
              "SELECT RELEASE_LOCK('mine')");
        });
  }

  @OnBothMaps
  void theCurrentDatabase(Sides sides) throws Exception {
    sides.compare(
        t -> {
          String own = t.connection.getCatalog();
          onTwoShards(t, "DATABASE(), " + own + ".items.name");
          t.run("unknown", () -> t.connection.setCatalog("no_such_database"));
          t.connection.setCatalog("information_schema");
          t.see("catalog", t.connection::getCatalog);
          t.sql(
              "SELECT DATABASE()",
              "SELECT COUNT(*) > 0 FROM tables",
              "SELECT * FROM items",
              "SELECT DATABASE(), name FROM " + own + ".items WHERE id = 2");
          t.sql("USE " + own, "SELECT COUNT(*) FROM items");
        });
  }

  @Test
  void onOneShardATriggerMaySetVariables() throws Exception {
    Maps.one()
        .compare(
            t ->
                t.sql(
                    "CREATE TRIGGER total BEFORE INSERT ON items FOR EACH ROW SET @total = IFNULL(@total, 0) + NEW.stock",
                    "INSERT INTO items VALUES (20, 'a', 5), (21, 'b', 6)",
                    "SELECT @total",
                    "DROP TRIGGER total"));
  }

  /** With one physical connection to each shard, the two logical ones take turns on the same. */
  @OnBothMaps
  void nothingLeaksToAnotherConnection(Sides sides) throws Exception {
    sides.reset();
    String expressions =
        "@secret + 0e0 AS secret, @@time_zone, @@sql_mode, @@autocommit, LAST_INSERT_ID(), DATABASE(), CONNECTION_ID()";
    try (Connection first = sides.sharded("&maxPoolSize=1");
        Connection second = sides.sharded("&maxPoolSize=1")) {
      Transcript before = new Transcript(second);
      onTwoShards(before, expressions);
      Transcript other = new Transcript(first);
      other.sql(
          "SET @secret = 1, time_zone = '+03:00', sql_mode = ''",
          "INSERT INTO notes (body) VALUES ('a')");
      first.setAutoCommit(false);
      first.setReadOnly(true);
      first.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      onTwoShards(other, expressions);
      first.commit();
      Transcript after = new Transcript(second);
      onTwoShards(after, expressions);
      assertThat(after.lines).isEqualTo(before.lines).noneMatch(line -> line.contains("Exception"));
      assertThat(other.lines)
          .filteredOn(line -> line.contains("[[1.0], [+03:00], [], [0], [1]"))
          .hasSize(2);
      assertThat(second.createStatement().executeUpdate("UPDATE items SET stock = 0 WHERE id = 2"))
          .isEqualTo(1);

      first.setAutoCommit(true);
      first.setReadOnly(false);
      other.sql("INSERT INTO items (name, id) VALUES (@half := 'done', 2)");
      assertThat(other.lines.get(other.lines.size() - 1)).endsWith(" 1062");
      Transcript afterFailure = new Transcript(second);
      onTwoShards(afterFailure, "@half IS NULL");
      assertThat(afterFailure.lines).allMatch(line -> line.contains("[[1]]"));

      other.sql("SELECT GET_LOCK('left', 0)", "CREATE TEMPORARY TABLE left_behind (n INT)");
      first.close();
      after.sql("SELECT GET_LOCK('left', 30) held", "SELECT * FROM left_behind");
      assertThat(after.lines.get(2)).contains("[[1]]");
      assertThat(after.lines.get(3)).contains(" 1146");
    }
  }
}
