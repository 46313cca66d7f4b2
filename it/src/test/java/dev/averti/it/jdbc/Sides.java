package dev.averti.it.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.kit.SharedServers;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/**
 * A cluster and a plain database with the same name and tables. {@code items} and {@code kinds} are
 * sharded by id, so that 1 and 2 are apart and away from home; {@code notes} is a home table.
 */
final class Sides {
  interface Program {
    void run(Transcript transcript) throws Exception;
  }

  private static final List<String> SCHEMA =
      List.of(
          "CREATE TABLE items (id BIGINT PRIMARY KEY, name VARCHAR(20), stock INT NOT NULL DEFAULT 0)",
          "CREATE TABLE notes (id INT PRIMARY KEY AUTO_INCREMENT, body VARCHAR(20) UNIQUE)",
          """
          CREATE TABLE kinds (id BIGINT PRIMARY KEY, tiny TINYINT(1), whole INT, exact DECIMAL(10, 3),
            approximate DOUBLE, words VARCHAR(200), raw VARBINARY(200), day DATE, moment DATETIME(3),
            instant TIMESTAMP(3) NULL, clock TIME, long_text TEXT, bits BIT(9), missing INT)
          """);

  final LocalCluster cluster;
  private final Database plain;

  Sides(int shards) throws IOException, SQLException {
    cluster = SharedServers.newCluster(shards);
    plain = SharedServers.referenceServer().createDatabase(cluster.name());
    cluster.writeMap(shards == 1 ? "" : "tables: {items: {key: id}, kinds: {key: id}}");
    for (Connection side : List.of(cluster.connect(), plain.connect())) {
      try (side;
          Statement statement = side.createStatement()) {
        for (String sql : SCHEMA) {
          statement.execute(sql);
        }
      }
    }
  }

  Connection sharded(String parameters) throws SQLException {
    return DriverManager.getConnection(cluster.url() + parameters);
  }

  private Connection plain(String parameters) throws SQLException {
    return DriverManager.getConnection(
        plain.url() + parameters.replaceFirst("&", "?"), Database.USER, Database.PASSWORD);
  }

  /** Gives the cluster its first rows again. */
  void reset() throws SQLException {
    reset(cluster.connect());
  }

  private static void reset(Connection connection) throws SQLException {
    try (connection;
        Statement statement = connection.createStatement()) {
      for (String table : List.of("items", "kinds", "notes")) {
        statement.execute("TRUNCATE " + table);
      }
      for (int id = 1; id <= 8; id++) {
        statement.execute(
            "INSERT INTO items VALUES (" + id + ", 'item " + id + "', " + 10 * id + ")");
      }
    }
  }

  /** Runs a program on each side, from the same rows, and demands that it sees the same. */
  List<String> compare(String parameters, Program program) throws Exception {
    reset(plain(""));
    reset();
    List<String> expected = transcribe(plain(parameters), program);
    List<String> actual = transcribe(sharded(parameters), program);
    assertThat(expected).isNotEmpty().hasSameSizeAs(actual);
    for (int i = 0; i < expected.size(); i++) {
      assertThat(actual.get(i)).as("line %d", i + 1).isEqualTo(expected.get(i));
    }
    return actual;
  }

  List<String> compare(Program program) throws Exception {
    return compare("", program);
  }

  private static List<String> transcribe(Connection connection, Program program) throws Exception {
    try (connection) {
      Transcript transcript = new Transcript(connection);
      program.run(transcript);
      return transcript.lines;
    }
  }

  @Override
  public String toString() {
    return cluster.shards().size() + " shard(s)";
  }
}
