package dev.averti.exec;

import dev.averti.exec.Scatter.Reading;
import dev.averti.plan.Template.Text;
import dev.averti.session.Link;
import dev.averti.session.State;
import dev.averti.support.SqlFunction;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Asks several shards at once where a write's rows are. */
final class Lookup {
  private Lookup() {}

  /** Each shard's answer, from outside the transaction unless that has written there. */
  static Map<Integer, ResultSet> ask(
      Execution execution, BitSet shards, SqlFunction<Link, Text> query) throws SQLException {
    List<Link> links = execution.shards.links(shards, execution.session::current);
    return ask(
        execution, links, execution.shards.latest(links, execution.shards.unlimited()), query);
  }

  /** Each shard's answer to a query that takes no locks, on the connection that it is given. */
  static Map<Integer, ResultSet> plainly(
      Execution execution,
      BitSet shards,
      SqlFunction<Integer, Link> how,
      SqlFunction<Link, Text> query)
      throws SQLException {
    return ask(execution, execution.shards.links(shards, how), execution.shards.unlimited(), query);
  }

  /** One shard's answer from inside the transaction, as a plain read gets it. */
  static ResultSet inSnapshot(Execution execution, int shard, Text query) throws SQLException {
    return ask(execution, execution.session.link(shard), execution.shards.unlimited(), query);
  }

  /** One shard's answer from its committed rows, whatever the session's isolation level. */
  static ResultSet committed(Execution execution, int shard, Text query) throws SQLException {
    State state = execution.shards.unlimited();
    if (execution.executor.isolation() == Connection.TRANSACTION_READ_UNCOMMITTED) {
      state = execution.executor.withIsolation(state, Connection.TRANSACTION_READ_COMMITTED);
    }
    return ask(execution, execution.session.aside(shard), state, query);
  }

  /** One shard's answer from inside the transaction, which keeps the rows that it reads locked. */
  static ResultSet locking(Execution execution, int shard, Text query) throws SQLException {
    return Objects.requireNonNull(locking(execution, Shards.only(shard), link -> query).get(shard));
  }

  /** The same, from each of several shards. */
  static Map<Integer, ResultSet> locking(
      Execution execution, BitSet shards, SqlFunction<Link, Text> query) throws SQLException {
    List<Link> links = execution.shards.links(shards, execution.session::link);
    State state = execution.shards.latest(links, execution.shards.unlimited());
    return ask(execution, links, state, link -> execution.shards.latest(link, query.apply(link)));
  }

  /** Each shard's answer from outside the transaction, at an isolation level. */
  static Map<Integer, ResultSet> aside(
      Execution execution, BitSet shards, int level, SqlFunction<Link, Text> query)
      throws SQLException {
    State state = execution.executor.withIsolation(execution.shards.unlimited(), level);
    return ask(execution, execution.shards.links(shards, execution.session::aside), state, query);
  }

  /**
   * Joins queries that each lock one row. Given a list instead, a server may find it cheaper to
   * scan a small table, and would then wait for every row of it.
   */
  static Text each(List<String> queries) {
    return Text.of(queries.stream().collect(Collectors.joining(") UNION ALL (", "(", ")")));
  }

  /** Takes over the link. */
  static ResultSet ask(Execution execution, Link link, State state, Text query)
      throws SQLException {
    return Objects.requireNonNull(
        ask(execution, List.of(link), state, each -> query).get(link.shard().index()));
  }

  /** Takes over the links. */
  static Map<Integer, ResultSet> ask(
      Execution execution, List<Link> links, State state, SqlFunction<Link, Text> query)
      throws SQLException {
    try (Scatter scatter = new Scatter(execution, links, state, Reading.WHOLE, query)) {
      Map<Integer, ResultSet> answers = new TreeMap<>();
      for (int i = 0; i < links.size(); i++) {
        answers.put(links.get(i).shard().index(), scatter.detach(i));
      }
      return answers;
    }
  }
}
