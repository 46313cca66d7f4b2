package dev.averti.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import org.junit.jupiter.api.Test;

/** A gather finishes outside the transaction, where a stored function would miss or outlive it. */
class StoredFunctionTest {
  @Test
  void whatAFunctionReadsOrWritesStaysInTheTransaction() throws Exception {
    Sides sides = new Sides(4);
    sides.reset();
    try (Connection connection = sides.sharded("")) {
      Transcript t = new Transcript(connection);
      t.sql(
          "CREATE FUNCTION noted() RETURNS INT READS SQL DATA RETURN (SELECT COUNT(*) FROM notes)",
          "CREATE FUNCTION note() RETURNS INT DETERMINISTIC BEGIN INSERT INTO notes () VALUES (); RETURN 1; END",
          "BEGIN");
      t.lines.clear();
      t.sql(
          "SELECT SUM(noted()) n FROM items",
          "SELECT note() FROM items",
          "INSERT INTO notes () VALUES ()",
          "SELECT SUM(noted()) n FROM items",
          "ROLLBACK",
          "SELECT COUNT(*) FROM notes");
      assertThat(t.lines.get(0)).contains("[[0]]");
      assertThat(t.lines.get(1)).endsWith("42000 1235");
      assertThat(t.lines.get(3)).endsWith("42000 1235");
      assertThat(t.lines.get(5)).contains("[[0]]");
    }
  }
}
