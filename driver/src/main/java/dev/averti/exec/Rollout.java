package dev.averti.exec;

import com.mysql.cj.jdbc.exceptions.SQLError;
import dev.averti.exec.Results.Result;
import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.SchemaChange;
import dev.averti.plan.Template;
import dev.averti.plan.Template.Text;
import dev.averti.session.Link;
import dev.averti.session.Session;
import dev.averti.session.State;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Takes one statement of DDL from shard to shard. A failure on the first ends it, with nothing
 * changed. After that every shard is tried, and the error names those that failed.
 */
final class Rollout implements AutoCloseable {
  private static final int TURN_SECONDS = 60;

  /** Locks on several shards can be part of a cycle that no server sees. */
  private static final String TABLE_LOCK_SECONDS = "10";

  private final Execution execution;
  private final Session session;
  private final SchemaChange change;
  private final List<Link> links = new ArrayList<>();
  private final List<Link> lockingTables = new ArrayList<>();
  private final Map<Shard, Results> done = new LinkedHashMap<>();
  private final Map<Shard, SQLException> failed = new LinkedHashMap<>();

  Rollout(Execution execution, SchemaChange change) {
    this.execution = execution;
    this.session = execution.session;
    this.change = change;
  }

  /**
   * Waits for other changes to the same object. Each lock is held by the connection that will run
   * the statement, so it lasts while a server goes on with one whose client has died.
   */
  void lock() throws SQLException {
    for (Shard shard : execution.topology.map().shards()) {
      Link link = session.lend(shard.index());
      links.add(link);
      Text take =
          Text.of("SELECT GET_LOCK(%s, %d) LIMIT 1".formatted(lockName(shard), TURN_SECONDS));
      ResultSet taken =
          execution.shards.on(
              link, execution.state(), false, on -> execution.statements().query(on, take));
      if (!taken.next() || taken.getInt(1) != 1) {
        throw Errors.refused(
            "Another change to %s is running on shard %s. Try again when it has ended."
                .formatted(change.subjects().get(0).name(), shard.name()));
      }
    }
  }

  private String lockName(Shard shard) {
    String object = Names.fold(shard.database() + "." + change.subjects().get(0).name());
    return "'averti-ddl-" + Integer.toHexString(object.hashCode()) + "'";
  }

  /** Keeps writers from a reference table, so that none comes between two of its copies. */
  void lockTable(String table) throws SQLException {
    session.commit();
    State state = execution.state().with("@@lock_wait_timeout", TABLE_LOCK_SECONDS);
    for (Link link : links) {
      String name = Names.qualified(link.shard().database(), table);
      lockingTables.add(link);
      execution.shards.on(
          link,
          state,
          false,
          on -> execution.statements().update(on, Text.of("LOCK TABLES " + name + " WRITE")));
    }
  }

  /** The statement as a shard runs it. */
  static Text text(Execution execution, SchemaChange change, Shard shard) throws SQLException {
    Template elsewhere = change.elsewhere();
    return elsewhere == null || shard.equals(execution.home())
        ? change.onHome().render(execution, shard)
        : elsewhere.render(execution, shard);
  }

  /**
   * Runs the statement on a shard, and says whether that was not passed over.
   *
   * @param uneven whether the shards differ, so that an error must say which one gave it
   * @param excuses the codes of errors for which the shard is passed over
   */
  boolean send(Shard shard, boolean uneven, Set<Integer> excuses) throws SQLException {
    try {
      send(shard, text(execution, change, shard));
    } catch (SQLException e) {
      if (excuses.contains(e.getErrorCode())) {
        return false;
      }
      if (done.isEmpty()) {
        throw uneven && !Errors.isConnectionLoss(e)
            ? reworded(e, "The statement failed on " + shard.name() + ", and changed no shard: ")
            : e;
      }
      failed.put(shard, e);
    }
    return true;
  }

  /** Runs SQL on a shard, and throws its error as it is. */
  void send(Shard shard, Text text) throws SQLException {
    session.commit();
    Link link = links.get(shard.index());
    session.retain(link);
    done.put(shard, buffered(execution, link, Access.COMMIT, text));
  }

  /** Runs SQL on a shard that must follow one that has changed. */
  void sendAfterChange(Shard shard, Text text) {
    try {
      send(shard, text);
    } catch (SQLException e) {
      failed.put(shard, e);
    }
  }

  /** Runs SQL that takes back what the shard has just done. */
  void undo(Shard shard, Text text) throws SQLException {
    send(shard, text);
    done.remove(shard);
  }

  /** Sends a statement and reads any rows whole, as they are yet to be put together. */
  static Results buffered(Execution execution, Link link, Access access, Text text)
      throws SQLException {
    return execution
        .request
        .options()
        .unstreamed(() -> new Sending(execution, link, access, Source.UNCHANGED).send(text));
  }

  void throwIfPartial() throws SQLException {
    if (!failed.isEmpty()) {
      throw reworded(
          failed.values().iterator().next(),
          ("The statement failed on %s, and succeeded on the other shards. Remove the cause, and"
                  + " run it again to finish it: ")
              .formatted(String.join(", ", failed.keySet().stream().map(Shard::name).toList())));
    }
  }

  /** What one server would have answered. {@code adds} if each shard counted other rows. */
  Results finish(boolean adds) throws SQLException {
    throwIfPartial();
    Results first = done.getOrDefault(execution.home(), done.values().iterator().next());
    if (first.peek().rows() != null) {
      return TableReports.messages(execution, done);
    }
    long count = done.values().stream().map(Results::peek).mapToLong(Result::count).sum();
    return Writes.results(
        execution, adds ? count : first.peek().count(), first.conditions, List.of());
  }

  /** Connector/J chooses the class by the state, as it did for the original. */
  private static SQLException reworded(SQLException e, String prefix) {
    return SQLError.createSQLException(
        prefix + e.getMessage(),
        Objects.requireNonNullElse(e.getSQLState(), "HY000"),
        e.getErrorCode(),
        false,
        e,
        null);
  }

  @Override
  public void close() {
    for (Link link : links) {
      try {
        if (lockingTables.contains(link)) {
          link.execute("UNLOCK TABLES");
        }
        link.execute("DO RELEASE_LOCK(" + lockName(link.shard()) + ")");
      } catch (SQLException e) {
        link.spoil();
      }
      session.release(link);
    }
  }
}
