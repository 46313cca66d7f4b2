package dev.averti.examples.local;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;

/** One database on a local server, reached with plain Connector/J as an ordinary user. */
public record Database(LocalServer server, String name) {
  public static final String USER = "app";
  public static final String PASSWORD = "local-only";

  /** The URL as a map gives it: with no user, password or other parameter. */
  public String url() {
    return server.url(name);
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(url(), USER, PASSWORD);
  }

  public void execute(String... statements) throws SQLException {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    }
  }
}
