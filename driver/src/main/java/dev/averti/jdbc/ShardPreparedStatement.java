package dev.averti.jdbc;

import dev.averti.exec.Options;
import dev.averti.exec.Request;
import dev.averti.exec.Request.Expect;
import dev.averti.support.SqlFunction;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A prepared statement. Each execution is routed anew, by the values that it has then. */
final class ShardPreparedStatement extends ParameterSetters {
  private final String sql;

  ShardPreparedStatement(ShardConnection connection, String sql, Options options)
      throws SQLException {
    super(connection, options, connection.executor.parameterCount(sql));
    this.sql = sql;
  }

  @Override
  Options optionsForText() {
    return new Options(options.type, options.concurrency);
  }

  private boolean run(Expect expect) throws SQLException {
    return run(
        cancellation ->
            executor.execute(new Request(sql, parameters, options, expect), cancellation));
  }

  @Override
  public boolean execute() throws SQLException {
    return run(Expect.EITHER);
  }

  @Override
  public ResultSet executeQuery() throws SQLException {
    run(Expect.ROWS);
    return rows();
  }

  @Override
  public long executeLargeUpdate() throws SQLException {
    run(Expect.COUNT);
    return count();
  }

  @Override
  public int executeUpdate() throws SQLException {
    return narrow(executeLargeUpdate());
  }

  @Override
  public void addBatch() throws SQLException {
    checkOpen();
    parameters.requireAll();
    batch.add(new Request(sql, parameters.copy(0), options, Expect.COUNT));
  }

  @Override
  public @Nullable ResultSetMetaData getMetaData() throws SQLException {
    ResultSet current = getResultSet();
    return current == null || current.isClosed()
        ? describe(PreparedStatement::getMetaData)
        : current.getMetaData();
  }

  @Override
  public ParameterMetaData getParameterMetaData() throws SQLException {
    return describe(PreparedStatement::getParameterMetaData);
  }

  /** Home has every table, so it can describe any statement. */
  private <T extends @Nullable Object> T describe(SqlFunction<PreparedStatement, T> question)
      throws SQLException {
    checkOpen();
    return executor.lend(
        true,
        link -> {
          try (PreparedStatement statement = link.connection().prepareStatement(sql)) {
            return question.apply(statement);
          }
        });
  }

  @Override
  public String toString() {
    return sql;
  }
}
