package dev.averti.exec;

import dev.averti.support.SqlSupplier;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** The settings of a JDBC statement, which go to each physical statement that stands for it. */
public final class Options {
  public final int type;
  public final int concurrency;
  public boolean returnsKeys;
  public boolean escapes = true;
  public int fetchSize;
  public int maxFieldSize;
  public int timeoutSeconds;
  public long maxRows;

  public Options(int type, int concurrency) {
    this.type = type;
    this.concurrency = concurrency;
  }

  /** For a statement that the driver runs as a step of this one. */
  Options forStep() {
    Options step = new Options(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_READ_ONLY);
    step.escapes = escapes;
    step.returnsKeys = returnsKeys;
    return step;
  }

  /** Connector/J's sign for reading rows one at a time. */
  boolean streams() {
    return fetchSize == Integer.MIN_VALUE
        && type == ResultSet.TYPE_FORWARD_ONLY
        && concurrency == ResultSet.CONCUR_READ_ONLY;
  }

  /** Runs the statement with its rows read whole, whatever the caller has asked for. */
  Results unstreamed(SqlSupplier<Results> statement) throws SQLException {
    int asked = fetchSize;
    fetchSize = 0;
    try {
      return statement.get();
    } finally {
      fetchSize = asked;
    }
  }

  /** Whether a physical statement needs no setting that would stay with it. */
  boolean areDefault() {
    return type == ResultSet.TYPE_FORWARD_ONLY
        && concurrency == ResultSet.CONCUR_READ_ONLY
        && !returnsKeys
        && fetchSize == 0
        && maxRows == 0
        && maxFieldSize == 0;
  }

  /** Time-outs are not among them: a {@link Cancellation} keeps those for all shards at once. */
  void applyTo(Statement statement) throws SQLException {
    // Even where they are zero, since the URL or Connector/J's cache may have given it others.
    statement.setFetchSize(fetchSize);
    statement.setLargeMaxRows(maxRows);
    if (maxFieldSize != 0) {
      statement.setMaxFieldSize(maxFieldSize);
    }
    if (!escapes) {
      statement.setEscapeProcessing(false);
    }
  }
}
