package dev.averti.exec;

import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.RuntimeProperty;
import com.mysql.cj.result.Field;
import dev.averti.exec.Workers.Outcome;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Rows;
import dev.averti.rows.ServerRows;
import dev.averti.session.Diagnostics;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Link;
import dev.averti.session.State;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One query on each of several shards, started at once. It holds their links until closed. */
final class Scatter implements AutoCloseable {
  /** How the shards' rows are read. */
  enum Reading {
    /** Each shard's whole, on its own thread. */
    WHOLE,
    /** As the driver works through them. */
    STREAMED,
    /** As the caller does, who may keep the servers waiting for long. */
    BY_CALLER
  }

  /** Reading this many unwanted rows is cheaper than stopping their query. */
  private static final int MOST_DRAINED = 2000;

  private final Execution execution;
  private final List<Link> links;
  private final Reading reading;
  private final List<Source> sources = new ArrayList<>();
  private final List<Condition> conditions = new ArrayList<>();
  private boolean closed;

  /** Takes over the links, even if it fails. */
  Scatter(
      Execution execution,
      List<Link> links,
      State state,
      Reading reading,
      SqlFunction<Link, Text> query)
      throws SQLException {
    this.execution = execution;
    this.links = links;
    this.reading = reading;
    try {
      IdentityHashMap<Link, Text> texts = new IdentityHashMap<>();
      for (Link link : links) {
        texts.put(link, query.apply(link));
      }
      List<Outcome<Source>> outcomes =
          execution.shards.attempt(
              links,
              execution.forWrite ? execution.shards.latest(links, state) : state,
              false,
              link -> open(link, Objects.requireNonNull(texts.get(link))));
      outcomes.stream().map(Outcome::value).filter(Objects::nonNull).forEach(sources::add);
      Shards.values(outcomes);
      for (Source source : sources) {
        conditions.addAll(source.warnings);
        checkSameColumns(source);
        execution.cancellation.enter(source.link);
      }
    } catch (SQLException | RuntimeException e) {
      close();
      throw e;
    }
  }

  private Source open(Link link, Text text) throws SQLException {
    Statement statement = execution.shards.statement(link, text);
    // Connector/J spends two round trips on a stream, to have the server wait for a slow reader.
    RuntimeProperty<Integer> patience =
        link.connection()
            .getPropertySet()
            .getIntegerProperty(PropertyKey.netTimeoutForStreamingResults);
    int seconds = patience.getValue();
    try {
      statement.setFetchSize(reading == Reading.WHOLE ? 0 : Integer.MIN_VALUE);
      patience.setValue(reading == Reading.BY_CALLER ? seconds : 0);
      Shards.execute(statement, text);
      return new Source(link, statement, patience, seconds);
    } catch (SQLException | RuntimeException e) {
      patience.setValue(seconds);
      statement.close();
      throw e;
    }
  }

  private void checkSameColumns(Source source) throws SQLException {
    if (!Arrays.equals(
        source.rows.fields(),
        fields(),
        Comparator.comparing(
            Field::getName, Comparator.nullsFirst(Comparator.<String>naturalOrder())))) {
      throw Errors.refused(
          "Shards "
              + links.get(0).shard().name()
              + " and "
              + source.link.shard().name()
              + " have different columns. Finish the schema change by running it again.");
    }
  }

  Field[] fields() {
    return sources.get(0).rows.fields();
  }

  List<? extends Rows> sources() {
    return sources;
  }

  List<Link> links() {
    return links;
  }

  /** The warnings of the shards that have been read to the end. */
  List<Condition> conditions() {
    return conditions;
  }

  /** The shard that a row came from. */
  static int origin(byte[][] row) {
    return ByteBuffer.wrap(row[row.length - 1]).getInt();
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      sources.forEach(Source::close);
      links.forEach(execution.session::release);
    }
  }

  private final class Source implements Rows {
    private final Link link;
    private final Statement statement;
    private final ServerRows rows;
    private final RuntimeProperty<Integer> patience;
    private final int seconds;
    private final List<Condition> warnings;
    private boolean ended;

    Source(Link link, Statement statement, RuntimeProperty<Integer> patience, int seconds)
        throws SQLException {
      this.link = link;
      this.statement = statement;
      this.patience = patience;
      this.seconds = seconds;
      byte[] origin = ByteBuffer.allocate(Integer.BYTES).putInt(link.shard().index()).array();
      this.rows = new ServerRows(statement.getResultSet(), origin);
      this.warnings = reading == Reading.WHOLE ? Diagnostics.read(link) : List.of();
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
      try {
        execution.cancellation.check();
        byte[][] row = ended ? null : rows.next();
        if (row == null && !ended && reading != Reading.WHOLE) {
          conditions.addAll(Diagnostics.read(link));
        }
        ended = row == null;
        return row;
      } catch (SQLException e) {
        throw execution.executor.locked(() -> execution.shards.failure(link, e, false));
      }
    }

    /** A stream must be read to its end before its connection can do anything else. */
    void close() {
      try {
        for (long read = 0; reading != Reading.WHOLE && !ended && rows.next() != null; read++) {
          if (read == MOST_DRAINED) {
            link.killQuery();
          }
        }
      } catch (SQLException e) {
        // Nobody wants these rows, but the error may have cost the connection or the transaction.
        execution.session.failure(link, e, false);
      }
      execution.cancellation.leave(link);
      try {
        statement.close();
      } catch (SQLException e) {
        execution.session.failure(link, e, false);
      }
      patience.setValue(seconds);
    }
  }
}
