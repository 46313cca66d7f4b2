package dev.averti.jdbc;

import dev.averti.exec.Cancellation;
import dev.averti.exec.Options;
import dev.averti.exec.Request;
import dev.averti.exec.Request.Expect;
import dev.averti.exec.Results;
import dev.averti.exec.Results.Result;
import dev.averti.session.Diagnostics;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs a statement, and has its current results. It holds no physical statement between calls. */
class ShardStatement extends StatementSettings {

  final List<Request> batch = new ArrayList<>(0);
  private final ShardConnection connection;
  private final List<ShardResultSet> open = new ArrayList<>(1);

  /** Its place among its connection's open statements, or -1. */
  int place = -1;

  private @Nullable Results results;
  private @Nullable ShardResultSet rows;
  private long count = -1;
  private boolean warningsCleared;
  private volatile @Nullable Cancellation running;
  private volatile boolean closed;

  ShardStatement(ShardConnection connection, Options options, boolean poolable) {
    super(connection.executor, options, poolable);
    this.connection = connection;
  }

  /** The object that the caller holds. */
  Statement facade() {
    return this;
  }

  /** Drops the last results, runs something, and says whether its first result is rows. */
  final boolean run(SqlFunction<Cancellation, Results> execution) throws SQLException {
    checkOpen();
    dropResults();
    Cancellation cancellation = new Cancellation();
    running = cancellation;
    results = execution.apply(cancellation);
    warningsCleared = false;
    return advance();
  }

  private boolean run(String sql, Expect expect, boolean returnsKeys) throws SQLException {
    if (sql == null) {
      throw Errors.misuse("Can not issue NULL query.");
    }
    Options own = optionsForText();
    own.returnsKeys = returnsKeys;
    return run(cancellation -> executor.execute(new Request(sql, null, own, expect), cancellation));
  }

  /** The options for SQL that is passed to an execute method, which may ask for keys each time. */
  Options optionsForText() {
    return options;
  }

  private boolean advance() throws SQLException {
    Result result = results == null ? Result.END : results.next();
    ResultSet next = result.rows();
    count = result.count();
    rows = next == null ? null : wrap(next, result.names());
    if (next != null && options.fetchSize != 0) {
      next.setFetchSize(options.fetchSize);
    }
    return rows != null;
  }

  private ShardResultSet wrap(ResultSet result, Map<String, String> names) {
    ShardResultSet wrapped = new ShardResultSet(result, this, names);
    open.add(wrapped);
    return wrapped;
  }

  private void closeResultSets(List<ShardResultSet> some) throws SQLException {
    for (ShardResultSet result : some.isEmpty() ? some : List.copyOf(some)) {
      open.remove(result);
      result.delegate.close();
    }
  }

  private void dropResults() throws SQLException {
    Results last = results;
    results = null;
    rows = null;
    count = -1;
    try (last) {
      closeResultSets(open);
    }
  }

  /** Told when the caller closes a result set. */
  final void closed(ShardResultSet result) throws SQLException {
    open.remove(result);
    if (results != null && result == rows) {
      results.rowsClosed();
    }
    if (closesOnCompletion && open.isEmpty()) {
      close();
    }
  }

  final ResultSet rows() throws SQLException {
    if (rows == null) {
      throw Errors.misuse(
          "Statement.executeQuery() cannot issue statements that do not produce result sets.");
    }
    return rows;
  }

  final long count() {
    return count;
  }

  @Override
  public ResultSet executeQuery(String sql) throws SQLException {
    run(sql, Expect.ROWS, false);
    return rows();
  }

  @Override
  public boolean execute(String sql) throws SQLException {
    return run(sql, Expect.EITHER, false);
  }

  @Override
  public boolean execute(String sql, int keys) throws SQLException {
    return run(sql, Expect.EITHER, keys == RETURN_GENERATED_KEYS);
  }

  @Override
  public boolean execute(String sql, int[] keyColumns) throws SQLException {
    return run(sql, Expect.EITHER, keyColumns != null && keyColumns.length > 0);
  }

  @Override
  public boolean execute(String sql, String[] keyColumns) throws SQLException {
    return run(sql, Expect.EITHER, keyColumns != null && keyColumns.length > 0);
  }

  private long update(String sql, boolean returnsKeys) throws SQLException {
    run(sql, Expect.COUNT, returnsKeys);
    return count;
  }

  @Override
  public long executeLargeUpdate(String sql) throws SQLException {
    return update(sql, false);
  }

  @Override
  public long executeLargeUpdate(String sql, int keys) throws SQLException {
    return update(sql, keys == RETURN_GENERATED_KEYS);
  }

  @Override
  public long executeLargeUpdate(String sql, int[] keyColumns) throws SQLException {
    return update(sql, keyColumns != null && keyColumns.length > 0);
  }

  @Override
  public long executeLargeUpdate(String sql, String[] keyColumns) throws SQLException {
    return update(sql, keyColumns != null && keyColumns.length > 0);
  }

  @Override
  public int executeUpdate(String sql) throws SQLException {
    return narrow(executeLargeUpdate(sql));
  }

  @Override
  public int executeUpdate(String sql, int keys) throws SQLException {
    return narrow(executeLargeUpdate(sql, keys));
  }

  @Override
  public int executeUpdate(String sql, int[] keyColumns) throws SQLException {
    return narrow(executeLargeUpdate(sql, keyColumns));
  }

  @Override
  public int executeUpdate(String sql, String[] keyColumns) throws SQLException {
    return narrow(executeLargeUpdate(sql, keyColumns));
  }

  @Override
  public void addBatch(String sql) throws SQLException {
    checkOpen();
    if (sql != null) {
      batch.add(new Request(sql, null, options, Expect.COUNT));
    }
  }

  @Override
  public void clearBatch() throws SQLException {
    checkOpen();
    batch.clear();
  }

  @Override
  public long[] executeLargeBatch() throws SQLException {
    checkOpen();
    List<Request> requests = List.copyOf(batch);
    batch.clear();
    long[] counts = new long[requests.size()];
    // Connector/J keeps the keys of a plain statement's batch without being asked.
    optionsForText().returnsKeys = true;
    if (!requests.isEmpty()) {
      run(cancellation -> executor.executeBatch(requests, counts, cancellation));
    }
    return counts;
  }

  @Override
  public int[] executeBatch() throws SQLException {
    return Arrays.stream(executeLargeBatch()).mapToInt(StatementSettings::narrow).toArray();
  }

  @Override
  public @Nullable ResultSet getResultSet() throws SQLException {
    checkOpen();
    return rows;
  }

  @Override
  public long getLargeUpdateCount() throws SQLException {
    checkOpen();
    return count;
  }

  @Override
  public int getUpdateCount() throws SQLException {
    return narrow(getLargeUpdateCount());
  }

  @Override
  public boolean getMoreResults() throws SQLException {
    return getMoreResults(CLOSE_CURRENT_RESULT);
  }

  @Override
  public boolean getMoreResults(int current) throws SQLException {
    checkOpen();
    List<ShardResultSet> finished =
        switch (current) {
          case CLOSE_CURRENT_RESULT -> rows == null ? List.of() : List.of(rows);
          case CLOSE_ALL_RESULTS -> List.copyOf(open);
          case KEEP_CURRENT_RESULT -> List.of();
          default -> throw Errors.misuse("Illegal flag for getMoreResults(int).");
        };
    // Connector/J finds a stream's next result only while the current one is open.
    boolean more = advance();
    closeResultSets(finished);
    return more;
  }

  @Override
  public ResultSet getGeneratedKeys() throws SQLException {
    checkOpen();
    ResultSet keys = results == null ? null : results.keys();
    if (keys == null && !options.returnsKeys) {
      throw Errors.misuse(
          "Generated keys not requested. You need to specify Statement.RETURN_GENERATED_KEYS to"
              + " Statement.executeUpdate(), Statement.executeLargeUpdate() or Connection.prepareStatement().");
    }
    return wrap(keys == null ? executor.noKeys() : keys, Map.of());
  }

  @Override
  public @Nullable SQLWarning getWarnings() throws SQLException {
    checkOpen();
    return results == null || warningsCleared ? null : Diagnostics.chain(results.conditions());
  }

  @Override
  public void clearWarnings() throws SQLException {
    checkOpen();
    warningsCleared = true;
  }

  @Override
  public void cancel() {
    Cancellation cancellation = running;
    if (cancellation != null) {
      cancellation.cancel();
    }
  }

  @Override
  public void close() throws SQLException {
    if (!closed) {
      closed = true;
      connection.closed(this);
      dropResults();
    }
  }

  @Override
  public boolean isClosed() {
    return closed || executor.isClosed();
  }

  @Override
  public Connection getConnection() throws SQLException {
    checkOpen();
    return connection;
  }
}
