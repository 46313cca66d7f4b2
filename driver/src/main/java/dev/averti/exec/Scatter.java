package dev.averti.exec;

import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.RuntimeProperty;
import com.mysql.cj.result.Field;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Exchange;
import dev.averti.rows.Rows;
import dev.averti.rows.ServerRows;
import dev.averti.session.Diagnostics;
import dev.averti.session.Diagnostics.Condition;
import dev.averti.session.Link;
import dev.averti.session.State;
import dev.averti.support.Errors;
import dev.averti.support.SqlFunction;
import dev.averti.support.Workers;
import dev.averti.support.Workers.Outcome;
import java.nio.ByteBuffer;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One query on each of several shards, started at once. It holds their links until closed. */
final class Scatter implements AutoCloseable {
  /** How the shards' rows are read. */
  enum Reading {
    /** Each shard's whole, before any is used. */
    WHOLE,
    /** As the driver works through them. */
    STREAMED,
    /** As the caller does, who may keep the servers waiting for long. */
    BY_CALLER
  }

  private static final Logger LOG = LoggerFactory.getLogger(Scatter.class);

  /** Reading this many unwanted rows is cheaper than stopping their query. */
  private static final int MOST_DRAINED = 2000;

  /** A longer query may not fit the socket's buffer, and then sending it waits for the shard. */
  private static final int LONGEST_AT_ONCE = 16_384;

  /** Sending takes twice a query's size in memory, so longer ones go to one shard at a time. */
  private static final int LONGEST_SIDE_BY_SIDE = 1 << 20;

  private final ReentrantLock turn = new ReentrantLock();
  private final Execution execution;
  private final State state;
  private final List<Link> links;
  private final Reading reading;
  private final boolean binary;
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
    this(execution, links, state, reading, false, query);
  }

  /** If {@code binary}, the servers prepare the query. */
  Scatter(
      Execution execution,
      List<Link> links,
      State state,
      Reading reading,
      boolean binary,
      SqlFunction<Link, Text> query)
      throws SQLException {
    this.execution = execution;
    this.binary = binary;
    this.links = links;
    this.reading = reading;
    try {
      this.state = patient(state);
      Text last = null;
      for (Link link : links) {
        // A long query that is the same for every shard is held once.
        Text text = query.apply(link);
        last = last != null && last.equals(text) ? last : text;
        sources.add(new Source(link, last));
        execution.executor.trace.reached(link.shard().name());
      }
      List<Outcome<Source>> outcomes =
          sendAll() ? Workers.inTurn(sources, Source::open) : Workers.each(sources, Source::open);
      Shards.values(execution.shards.explained(links, outcomes, false));
      sources.forEach(source -> conditions.addAll(source.warnings));
    } catch (SQLException | RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /**
   * Has the servers wait for a slow caller as Connector/J would, but with no round trip each time.
   */
  private State patient(State usual) {
    int seconds = reading == Reading.BY_CALLER ? patience(links.get(0)).getValue() : 0;
    return seconds > 0 ? usual.with("@@net_write_timeout", Integer.toString(seconds)) : usual;
  }

  private static RuntimeProperty<Integer> patience(Link link) {
    return link.connection()
        .getPropertySet()
        .getIntegerProperty(PropertyKey.netTimeoutForStreamingResults);
  }

  /** Sends the queries that need no wait first, and says whether that was all of them. */
  private boolean sendAll() {
    boolean all = true;
    for (Source source : sources) {
      try {
        if (source.canSendAtOnce()) {
          source.send();
        } else {
          all = false;
        }
      } catch (SQLException e) {
        source.unsent = e;
      }
    }
    return all;
  }

  private void checkSameColumns(Source source) throws SQLException {
    if (!Arrays.equals(
        source.fields,
        sources.get(0).fields,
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

  /** The columns, on which all shards must agree. */
  Field[] fields() throws SQLException {
    for (Source source : sources.subList(1, sources.size())) {
      checkSameColumns(source);
    }
    return sources.get(0).fields;
  }

  /** One link's rows, as a result set that needs no connection. */
  ResultSet detach(int link) throws SQLException {
    Source source = sources.get(link);
    return source.link.host().buffered(source.fields, source.toList(), ResultSet.TYPE_FORWARD_ONLY);
  }

  List<? extends Rows> sources() {
    return sources;
  }

  /** What one link was sent. */
  Text query(int link) {
    return sources.get(link).text;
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
    if (closed) {
      return;
    }
    closed = true;
    List<Source> unread = new ArrayList<>(sources);
    unread.removeIf(source -> source.arriving == null);
    List<Outcome<Source>> drained = Workers.inTurn(unread, Source::drain);
    sources.forEach(source -> execution.cancellation.leave(source.link));
    for (int i = 0; i < unread.size(); i++) {
      SQLException error = drained.get(i).error();
      if (error != null) {
        // Nobody wants these rows, but the error may have cost the connection or the transaction.
        execution.session.unseenFailure(unread.get(i).link, error);
      }
    }
    sources.forEach(Source::closeStatement);
    links.forEach(execution.session::release);
  }

  private final class Source implements Rows {
    private final Link link;
    private final Text text;
    private final byte[] origin;
    private final boolean direct;
    private final int usualPatience;
    private @Nullable Statement statement;
    private @Nullable SQLException unsent;
    private Field[] fields = {};

    /** The rows that are still on the connection; null once it is free. */
    private @Nullable Rows arriving;

    private Rows held = () -> null;
    private List<Condition> warnings = List.of();

    Source(Link link, Text text) {
      this.link = link;
      this.text = text;
      this.origin = ByteBuffer.allocate(Integer.BYTES).putInt(link.shard().index()).array();
      this.direct = !binary && link.suitsExchange();
      this.usualPatience = direct ? 0 : patience(link).getValue();
    }

    boolean canSendAtOnce() {
      return direct
          && text.sql().length() <= LONGEST_AT_ONCE
          && link.isReady(state)
          && !execution.effects().readsInsertId()
          && link.connection().getSessionMaxRows() == -1;
    }

    private void enter() throws SQLException {
      execution.shards.prepare(link, state);
      execution.cancellation.enter(link);
    }

    Exchange send() throws SQLException {
      enter();
      link.connection().setSessionMaxRows(-1);
      PreparedStatement bound = execution.statements().bound(link, text);
      statement = bound;
      boolean escaped = bound == null && execution.statements().hasEscapes(text);
      String sql =
          escaped ? link.connection().nativeSQL(execution.statements().unbound(text)) : text.sql();
      boolean huge = sql.length() > LONGEST_SIDE_BY_SIDE;
      if (huge) {
        turn.lock();
      }
      try {
        Exchange sent = new Exchange(link.connection(), bound, sql, origin);
        arriving = sent;
        return sent;
      } finally {
        if (huge) {
          turn.unlock();
        }
      }
    }

    /** Waits for the reply to begin, or for all of it if it is to be read whole. */
    Source open() throws SQLException {
      if (unsent != null) {
        throw unsent;
      }
      Rows rows;
      if (direct) {
        Exchange sent = arriving instanceof Exchange already ? already : send();
        fields = sent.fields();
        rows = sent;
      } else {
        ServerRows result = execute();
        fields = result.fields();
        rows = result;
      }
      arriving = rows;
      if (reading == Reading.WHOLE) {
        held = Rows.of(rows.toList());
        arriving = null;
        warnings = Diagnostics.read(link);
      }
      return this;
    }

    /** Through Connector/J's own statement, for whoever watches those, or for binary rows. */
    private ServerRows execute() throws SQLException {
      enter();
      Statement ready =
          binary
              ? execution.statements().preparedOnServer(link, text)
              : execution.statements().statement(link, text);
      statement = ready;
      // It would spend two round trips on a stream, to have the server wait for a slow reader.
      patience(link).setValue(0);
      ready.setFetchSize(reading == Reading.WHOLE ? 0 : Integer.MIN_VALUE);
      execution.statements().execute(ready, text);
      return new ServerRows(ready.getResultSet(), origin);
    }

    @Override
    public byte @Nullable [][] next() throws SQLException {
      try {
        execution.cancellation.check();
        if (arriving == null) {
          return held.next();
        }
        byte[][] row = arriving.next();
        if (row == null) {
          arriving = null;
          conditions.addAll(Diagnostics.read(link));
        }
        return row;
      } catch (SQLException e) {
        throw execution.executor.locked(() -> execution.shards.failure(link, e, false));
      }
    }

    /** A reply must be read to its end before its connection can do anything else. */
    Source drain() throws SQLException {
      for (long read = 0; arriving != null && arriving.next() != null; read++) {
        if (read == MOST_DRAINED) {
          stop();
        }
      }
      return this;
    }

    private void stop() {
      try {
        link.killQuery();
      } catch (SQLException e) {
        LOG.debug("A query on shard {} must be read to its end", link.shard().name(), e);
      }
    }

    void closeStatement() {
      try {
        if (statement != null) {
          statement.close();
        }
      } catch (SQLException e) {
        execution.session.unseenFailure(link, e);
      }
      if (!direct) {
        patience(link).setValue(usualPatience);
      }
    }
  }
}
