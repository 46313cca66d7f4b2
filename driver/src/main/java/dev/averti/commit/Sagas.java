package dev.averti.commit;

import dev.averti.api.Saga;
import dev.averti.cluster.Ledger;
import dev.averti.cluster.Ledger.Entry;
import dev.averti.cluster.Ledger.Fate;
import dev.averti.cluster.Topology;
import dev.averti.map.Shard;
import dev.averti.support.Literals;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The unfinished sagas that one shard was the first to commit. */
public final class Sagas {
  /**
   * A saga's row.
   *
   * @param retryAt in UTC, after a compensation has failed
   */
  public record Stored(
      String id,
      String hook,
      String text,
      int failures,
      @Nullable String retryAt,
      @Nullable String error) {}

  private static final int LONGEST_WAIT_SECONDS = 300;
  private static final int LONGEST_ERROR = 2000;

  final Shard shard;
  private final Topology topology;
  private final Ledger ledger;

  public Sagas(Topology topology, Shard shard) {
    this.topology = topology;
    this.shard = shard;
    this.ledger = new Ledger(topology.pool(shard.index()));
  }

  /** Also those that have committed everywhere, until a driver clears them away. */
  public List<Entry> list() throws SQLException {
    return ledger.sagas();
  }

  /** Null once it is finished. */
  public @Nullable Stored find(String id) throws SQLException {
    List<Stored> found =
        ledger.select(
            "hook, saga, failures, CAST(retry_at AS CHAR), error",
            Ledger.where(List.of(id)),
            row ->
                new Stored(
                    id,
                    row.getString(1),
                    row.getString(2),
                    row.getInt(3),
                    row.getString(4),
                    row.getString(5)));
    return found.isEmpty() ? null : found.get(0);
  }

  /** Whether it is this hook's, its back-off is over, and nobody is compensating it. */
  boolean awaits(String id, String hook) throws SQLException {
    String condition =
        Ledger.where(List.of(id)) + Ledger.DUE + " AND hook = " + Literals.text(hook);
    return !ledger.select("id", condition, row -> true).isEmpty()
        && ledger.fate(id) == Fate.COMMITTED;
  }

  /** How each part has ended, in the order of their commits. */
  public Map<String, Fate> fates(Entry saga, boolean forces) throws SQLException {
    Map<String, Fate> fates = new LinkedHashMap<>(Map.of(shard.name(), Fate.COMMITTED));
    for (String peer : saga.peers()) {
      Ledger theirs = new Ledger(topology.pool(topology.shard(peer).index()));
      fates.put(peer, forces ? theirs.force(saga.id()) : theirs.fate(saga.id()));
    }
    return fates;
  }

  public static Saga read(Stored stored, Map<String, Fate> fates) {
    return SagaText.read(stored.id, stored.text, shard -> fates.get(shard) == Fate.COMMITTED);
  }

  /** Notes a failed compensation, and doubles the wait before the next. */
  void postpone(String id, Throwable failure) throws SQLException {
    String error = failure.toString();
    ledger.update(
        id,
        ("retry_at = UTC_TIMESTAMP(3) + INTERVAL LEAST(1 << LEAST(failures, 20), %s) SECOND,"
                + " failures = failures + 1, error = LEFT(%s, %s)")
            .formatted(LONGEST_WAIT_SECONDS, Literals.text(error), LONGEST_ERROR));
  }

  /** Ends the wait before the next compensation. */
  public void retry(String id) throws SQLException {
    ledger.update(id, "retry_at = NULL");
  }

  /** Ends a saga without compensating it; false if it had ended already. */
  public boolean forget(String id) throws SQLException {
    return ledger.delete(List.of(id)) > 0;
  }
}
