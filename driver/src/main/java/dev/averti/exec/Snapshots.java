package dev.averti.exec;

import dev.averti.exec.Scatter.Reading;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Rows;
import dev.averti.session.Link;
import dev.averti.session.State;
import dev.averti.support.Digests;
import dev.averti.support.Workers;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Lets a gather see one state of each shard in a READ COMMITTED transaction, where each of its
 * queries would see another. A shard that the transaction has not written is read in a snapshot on
 * another connection. One that it has is read twice, to show that nothing changed in between.
 */
final class Snapshots implements AutoCloseable {
  /** Rows have changed between two queries. Another try may fare better. */
  static final class Unsteady extends SQLException {
    private static final long serialVersionUID = 1;

    Unsteady(String shard) {
      super(
          ("Others keep changing the rows that this query reads on shard %s, which its READ COMMITTED"
                  + " transaction has written. Commit first, or use REPEATABLE READ.")
              .formatted(shard));
    }
  }

  private record Fetched(Text query, MessageDigest rows) {}

  private final Execution execution;
  private final Map<Link, List<Fetched>> own = new HashMap<>();
  private final Map<Integer, Link> links = new LinkedHashMap<>();

  Snapshots(Execution execution) {
    this.execution = execution;
  }

  /** Takes charge of these shards, and gives the state in which to read. */
  State open(BitSet shards, State usual) throws SQLException {
    for (Link link : execution.shards.links(shards, execution.session::current)) {
      links.put(link.shard().index(), link);
      if (!link.isAside()) {
        own.put(link, new ArrayList<>());
      }
    }
    List<Link> aside = aside();
    // No server would see the cycle with DDL that waits for the transaction.
    State state = aside.isEmpty() ? usual : usual.with("@@lock_wait_timeout", "10");
    Shards.values(
        execution.shards.attempt(
            aside,
            state,
            false,
            link -> {
              link.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
              link.execute("START TRANSACTION READ ONLY");
              return link;
            }));
    return state;
  }

  private List<Link> aside() {
    return links.values().stream().filter(Link::isAside).toList();
  }

  /** As {@link Shards#reader}. */
  Link reader(int shard) throws SQLException {
    Link link = links.get(shard);
    if (link == null) {
      return execution.shards.reader(shard);
    }
    execution.session.retain(link);
    return link;
  }

  /** The sources of a scatter on such links, which must be read to their ends. */
  List<Rows> watch(Scatter scatter) {
    return IntStream.range(0, scatter.links().size())
        .mapToObj(i -> watch(scatter.links().get(i), scatter.query(i), scatter.sources().get(i)))
        .toList();
  }

  private Rows watch(Link link, Text query, Rows rows) {
    List<Fetched> earlier = own.get(link);
    if (earlier == null) {
      return rows;
    }
    MessageDigest digest = Digests.sha256();
    earlier.add(new Fetched(query, digest));
    return () -> {
      byte[][] row = rows.next();
      if (row != null) {
        add(digest, row);
      }
      return row;
    };
  }

  private static void add(MessageDigest digest, byte[][] row) {
    for (byte[] cell : row) {
      digest.update(
          ByteBuffer.allocate(Integer.BYTES).putInt(cell == null ? -1 : cell.length).array());
      digest.update(cell == null ? new byte[0] : cell);
    }
  }

  /** Throws unless each shard's earlier queries give now, after its last, what they gave before. */
  void requireSteady(State state) throws SQLException {
    for (var shard : own.entrySet()) {
      List<Fetched> all = shard.getValue();
      for (Fetched first : all.subList(0, Math.max(0, all.size() - 1))) {
        execution.session.retain(shard.getKey());
        try (Scatter again =
            new Scatter(
                execution, List.of(shard.getKey()), state, Reading.STREAMED, link -> first.query)) {
          MessageDigest digest = Digests.sha256();
          Rows rows = again.sources().get(0);
          for (byte[][] row = rows.next(); row != null; row = rows.next()) {
            add(digest, row);
          }
          if (!MessageDigest.isEqual(first.rows.digest(), digest.digest())) {
            throw new Unsteady(shard.getKey().shard().name());
          }
        }
      }
    }
  }

  @Override
  public void close() {
    Workers.each(
        aside(),
        link -> {
          try {
            link.execute("ROLLBACK");
          } catch (SQLException e) {
            link.spoil();
          }
          return link;
        });
    links.values().forEach(execution.session::release);
  }
}
