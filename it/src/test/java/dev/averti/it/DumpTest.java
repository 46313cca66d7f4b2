package dev.averti.it;

import static dev.averti.it.Operator.shardctl;
import static dev.averti.it.SchemaFixture.outcome;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.it.Operator.Run;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Dumps in the forms that mysqldump and mariadb-dump write. Each character here is one byte. */
class DumpTest {
  private static final String DUMP =
      """
      /*M!999999\\- enable the sandbox mode */
      -- MySQL dump
      /*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
      /*!50503 SET NAMES utf8mb4 */;
      /*!40103 SET TIME_ZONE='+00:00' */;
      /*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
      /*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
      SET @MYSQLDUMP_TEMP_LOG_BIN = @@SESSION.SQL_LOG_BIN;
      SET @@SESSION.SQL_LOG_BIN= 0;
      SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ '00000000-0000-0000-0000-000000000001:1-9';

      --
      -- Current Database: `legacy`
      --
      CREATE DATABASE /*!32312 IF NOT EXISTS*/ `legacy` /*!40100 DEFAULT CHARACTER SET utf8mb4 */;
      USE `legacy`;

      DROP TABLE IF EXISTS `active`;
      /*!50001 DROP VIEW IF EXISTS `active`*/;
      /*!50001 CREATE VIEW `active` AS SELECT
       1 AS `id`*/;

      DROP TABLE IF EXISTS `posts`;
      CREATE TABLE `posts` (
        `id` int NOT NULL AUTO_INCREMENT,
        `user_id` int DEFAULT NULL,
        `body` text,
        `data` blob,
        PRIMARY KEY (`id`),
        CONSTRAINT `author` FOREIGN KEY (`user_id`) REFERENCES `users` (`id`)
      ) ENGINE=InnoDB AUTO_INCREMENT=50 DEFAULT CHARSET=utf8mb4;
      LOCK TABLES `posts` WRITE;
      /*!40000 ALTER TABLE `posts` DISABLE KEYS */;
      INSERT INTO `posts` VALUES (0,1,'a;\r
      b',_binary '\377\\0\\'\\\\\200'),(7,2,'\303\251\\r\\n','\376;\\n'),
      (9,42,'-- c',0x00FF);
      /*!40000 ALTER TABLE `posts` ENABLE KEYS */;
      UNLOCK TABLES;
      DELIMITER ;;
      /*!50003 CREATE*/ /*!50017 DEFINER=`app`@`%`*/ /*!50003 TRIGGER `counted` AFTER INSERT ON `posts` FOR EACH ROW BEGIN
        UPDATE users SET posts = posts + 1 WHERE id = NEW.user_id;
      END */;;
      DELIMITER ;

      DROP TABLE IF EXISTS `users`;
      CREATE TABLE `users` (`id` int NOT NULL, `posts` int, PRIMARY KEY (`id`)) ENGINE=InnoDB;
      INSERT INTO `users` VALUES (1,1),(2,1),(42,1);
      DROP TABLE IF EXISTS `tags`;
      CREATE TABLE `tags` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE=InnoDB;
      INSERT INTO `tags` VALUES (1),(2);

      /*!50003 DROP FUNCTION IF EXISTS `slash` */;
      /*!50003 SET sql_mode              = 'NO_BACKSLASH_ESCAPES' */ ;
      DELIMITER ;;
      CREATE DEFINER=`app`@`%` FUNCTION `slash`() RETURNS char(1) DETERMINISTIC
      BEGIN RETURN '\\'; END ;;
      DELIMITER ;
      /*!50003 SET sql_mode              = '' */ ;

      USE `legacy`;
      /*!50001 DROP VIEW IF EXISTS `active`*/;
      /*!50001 CREATE ALGORITHM=UNDEFINED */
      /*!50013 DEFINER=`app`@`%` SQL SECURITY DEFINER */
      /*!50001 VIEW `active` AS select `users`.`id` AS `id` from `users` */;
      SET @@SESSION.SQL_LOG_BIN = @MYSQLDUMP_TEMP_LOG_BIN;
      /*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
      /*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
      -- Dump completed
      """;

  private SchemaFixture shop;

  @BeforeEach
  void start() throws SQLException {
    shop =
        new SchemaFixture(
            "tables: {users: {key: id}, posts: {key: user_id}, tags: {reference: true}}");
  }

  @AfterEach
  void stop() throws SQLException {
    shop.close();
  }

  private Run load(String dump) {
    return shardctl(dump.getBytes(ISO_8859_1), "sql", shop.cluster.url() + "&nonAtomic=true");
  }

  @Test
  void aDumpLoadsIntoTheShards() throws SQLException {
    Run run = load(DUMP);
    assertThat(run.status()).as(run.err()).isZero();
    assertThat(run.err()).contains("loading the database `legacy` into", "MB, 8 rows");
    assertThat(shop.onEachShard("SELECT id, HEX(body), HEX(data) FROM posts"))
        .containsExactly("0, 613B0D0A62, FF00275C80", "7, C3A90D0A, FE3B0A", "9, 2D2D2063, 00FF");
    assertThat(shop.onEachShard("SELECT COUNT(*), slash() FROM tags")).containsOnly("2, \\");
    assertThat(outcome(shop.sharded, "SELECT SUM(id) FROM active")).containsExactly("45");
    shop.run(shop.sharded, "INSERT INTO posts (user_id) VALUES (42)");
    assertThat(
            outcome(
                shop.sharded, "SELECT MAX(id) >= 50, (SELECT SUM(posts) FROM users) FROM posts"))
        .containsExactly("1, 4");
    assertThat(shardctl("", "verify", shop.cluster.url()).out()).contains(": ok");
  }

  @Test
  void textKeepsItsCharacterSet() {
    Run run =
        load(
            """
            /*!40101 SET NAMES latin1 */;
            CREATE TABLE users (id INT, name VARCHAR(9) CHARSET utf8mb4, data BLOB);
            INSERT INTO users VALUES (2, '\351', '\351'), (42, '\303\251', '');
            """);
    assertThat(run.status()).as(run.err()).isZero();
    assertThat(outcome(shop.sharded, "SELECT name, HEX(data) FROM users ORDER BY id"))
        .containsExactly("é, E9", "Ã©, ");
  }

  @Test
  void refusesADumpOfSeveralDatabases() {
    String create = "CREATE DATABASE /*!32312 IF NOT EXISTS*/ `%s`;\n";
    assertThat(load(create.formatted("a") + create.formatted("b")).err())
        .contains("line 2", "second database");
    assertThat(load("/*!40000 DROP DATABASE IF EXISTS `a`*/;").err())
        .contains("--add-drop-database");
  }
}
