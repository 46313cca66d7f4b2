package dev.averti.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.Database;
import dev.averti.it.kit.Fixture;
import dev.averti.it.kit.Session;
import dev.averti.it.kit.Twin;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** TIMESTAMP values that cross shards in a time zone whose clocks go back. */
class RepeatedHourTest {
  /** 2024-10-27 01:00 UTC, when local time goes from 03:00 back to 02:00. */
  private static final long BACK = 1_729_990_800;

  private static final Fixture EVENTS =
      new Fixture(
          "tables: {events: {key: id}}",
          "CREATE TABLE events (id BIGINT PRIMARY KEY, at TIMESTAMP NULL);");

  private static void addZone(Database database) throws SQLException {
    database
        .server()
        .executeAsRoot(
            "REPLACE INTO mysql.time_zone VALUES (9000, 'N')",
            "REPLACE INTO mysql.time_zone_name VALUES ('Averti/Test', 9000)",
            "REPLACE INTO mysql.time_zone_transition_type VALUES (9000, 0, 3600, 0, 'W'), (9000, 1, 7200, 1, 'S')",
            "REPLACE INTO mysql.time_zone_transition VALUES (9000, 1711846800, 1), (9000, "
                + BACK
                + ", 0)");
  }

  @Test
  void anInstantStaysTheSameOrTheWriteIsRefused() throws Exception {
    try (Twin twin = new Twin(EVENTS);
        Session session = twin.open()) {
      assertThat(twin.cluster().shards()).allSatisfy(RepeatedHourTest::addZone);
      addZone(twin.reference());
      session.check("SET time_zone = '+00:00'");
      session.check("INSERT INTO events VALUES (1, FROM_UNIXTIME(" + (BACK + 1800) + "))");
      session.check("INSERT INTO events VALUES (2, FROM_UNIXTIME(" + (BACK - 1800) + "))");
      session.check("INSERT INTO events VALUES (3, FROM_UNIXTIME(" + (BACK + 86400) + "))");
      session.check("SET time_zone = 'Averti/Test'");
      String instants = "SELECT id, UNIX_TIMESTAMP(at), COUNT(*) OVER () FROM events ORDER BY id";
      session.check(instants);
      session.check("INSERT INTO events SELECT 10, at FROM events WHERE id = 3");
      session.check("INSERT INTO events SELECT 11, at FROM events WHERE id = 1", "refused");
      session.check(
          "UPDATE events a JOIN events b ON b.id = 1 SET a.at = b.at WHERE a.id = 2", "refused");
      session.check("UPDATE events a JOIN events b ON b.id = 2 SET a.at = b.at WHERE a.id = 1");
      session.check(instants);
    }
  }
}
