package dev.averti.it.kit;

import static java.sql.Statement.NO_GENERATED_KEYS;
import static java.sql.Statement.RETURN_GENERATED_KEYS;

import dev.averti.it.kit.Outcome.Counts;
import dev.averti.it.kit.Outcome.Failure;
import dev.averti.it.kit.Outcome.Rows;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Something to do through JDBC, which can be done on either side. */
public interface Call {
  Outcome run(Client client) throws SQLException;

  default Outcome outcomeOn(Client client) {
    try {
      return run(client);
    } catch (SQLException e) {
      return new Failure(e);
    }
  }

  /** A connection that prepares each text once, so that a stale route would show. */
  final class Client implements AutoCloseable {
    private final Connection connection;
    private final Map<String, PreparedStatement> prepared = new HashMap<>();

    public Client(Connection connection) {
      this.connection = connection;
    }

    public Connection connection() {
      return connection;
    }

    PreparedStatement prepare(String sql, List<Parameter> parameters) throws SQLException {
      if (!prepared.containsKey(sql)) {
        prepared.put(sql, connection.prepareStatement(sql, keysOption(sql)));
      }
      PreparedStatement statement = prepared.get(sql);
      for (int i = 0; i < parameters.size(); i++) {
        parameters.get(i).bind(statement, i + 1);
      }
      return statement;
    }

    @Override
    public void close() throws SQLException {
      connection.close();
    }
  }

  static Call plain(String sql) {
    return client -> {
      try (Statement statement = client.connection().createStatement()) {
        return result(sql, statement, statement.execute(sql, keysOption(sql)));
      }
    };
  }

  static Call prepared(String sql, List<Parameter> parameters) {
    return client -> {
      PreparedStatement statement = client.prepare(sql, parameters);
      return result(sql, statement, statement.execute());
    };
  }

  static Call batch(String sql, List<List<Parameter>> entries) {
    return client -> {
      for (List<Parameter> entry : entries) {
        client.prepare(sql, entry).addBatch();
      }
      PreparedStatement statement = client.prepare(sql, List.of());
      return counts(sql, statement, statement.executeBatch());
    };
  }

  /** A method of the connection, by the name that case files give it. */
  static Call method(String name) {
    return client -> {
      Connection connection = client.connection();
      switch (name) {
        case "begin()" -> connection.setAutoCommit(false);
        case "readOnly()" -> connection.setReadOnly(true);
        case "commit()" -> connection.commit();
        case "rollback()" -> connection.rollback();
        default -> throw new IllegalArgumentException("Unknown method " + name);
      }
      return new Counts(List.of(), List.of());
    };
  }

  private static Outcome result(String sql, Statement statement, boolean hasRows)
      throws SQLException {
    return hasRows
        ? Rows.of(statement.getResultSet())
        : counts(sql, statement, statement.getUpdateCount());
  }

  private static Outcome counts(String sql, Statement statement, int... counts)
      throws SQLException {
    boolean hasKeys = keysOption(sql) == RETURN_GENERATED_KEYS;
    return new Counts(
        Arrays.stream(counts).boxed().toList(),
        hasKeys ? Rows.of(statement.getGeneratedKeys()).texts() : List.of());
  }

  private static int keysOption(String sql) {
    return sql.matches("(?is)(INSERT|REPLACE)\\b.*") ? RETURN_GENERATED_KEYS : NO_GENERATED_KEYS;
  }
}
