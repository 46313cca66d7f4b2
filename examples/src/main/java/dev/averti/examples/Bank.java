package dev.averti.examples;

import dev.averti.api.Saga;
import dev.averti.api.SagaHook;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/** Money transfers between accounts that may lie on different shards. */
public final class Bank {
  /** The map's lines for its tables. */
  public static final String TABLES = "  accounts: {key: id}\n  entries: {key: account_id}\n";

  public static final List<String> SCHEMA =
      List.of(
          "CREATE TABLE accounts (id BIGINT PRIMARY KEY, cents BIGINT NOT NULL)",
          "CREATE TABLE entries (account_id BIGINT NOT NULL, reference VARCHAR(64) NOT NULL,"
              + " cents BIGINT NOT NULL, KEY (account_id))");

  private static final String POST = "UPDATE accounts SET cents = cents + ? WHERE id = ?";
  private static final long LIMIT = 1_000_000;

  private Bank() {}

  /** Refuses large transfers between shards, and reverses the half of one that committed. */
  public static final class Reversal implements SagaHook {
    @Override
    public void beforeCommit(Saga saga) throws SQLException {
      for (Saga.Part part : saga.parts()) {
        for (Saga.Write write : part.writes()) {
          if (write.sql().equals(POST) && number(write, 0) > LIMIT) {
            throw new SQLException("Transfer " + saga.note() + " is too large to risk reversing.");
          }
        }
      }
    }

    @Override
    public void compensate(Saga saga, Connection connection) throws SQLException {
      for (Saga.Write write : saga.committedWrites()) {
        if (write.sql().equals(POST)) {
          post(connection, number(write, 1), -number(write, 0), String.valueOf(saga.note()));
        }
      }
    }

    private static long number(Saga.Write write, int index) {
      return (long) Objects.requireNonNull(write.parameters().get(index));
    }
  }

  /** Moves money in one transaction, on a connection whose autocommit is off. */
  public static void transfer(
      Connection connection, long from, long to, long cents, String reference) throws SQLException {
    try {
      Saga.attachNote(connection, reference);
      post(connection, from, -cents, reference);
      post(connection, to, cents, reference);
      connection.commit();
    } catch (SQLException e) {
      connection.rollback();
      throw e;
    }
  }

  private static void post(Connection connection, long account, long cents, String reference)
      throws SQLException {
    try (PreparedStatement update = connection.prepareStatement(POST);
        PreparedStatement entry =
            connection.prepareStatement("INSERT INTO entries VALUES (?, ?, ?)")) {
      update.setLong(1, cents);
      update.setLong(2, account);
      if (update.executeUpdate() != 1) {
        throw new SQLException("There is no account " + account + ".");
      }
      entry.setLong(1, account);
      entry.setString(2, reference);
      entry.setLong(3, cents);
      entry.executeUpdate();
    }
  }
}
