package dev.averti.api;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that writes on several shards.
 *
 * @param id as {@link SagaException} and {@code shardctl sagas} give it
 * @param note what the application {@linkplain #attachNote attached}
 * @param parts one for each shard, in the order of their commits
 */
public record Saga(String id, @Nullable String note, List<Part> parts) {
  /** What the transaction did on one shard. A part that only locked rows has no writes. */
  public record Part(String shard, boolean committed, List<Write> writes) {}

  /**
   * A statement that changed rows, as its shard got it.
   *
   * @param parameters each null, or a Long, BigDecimal, Double, String or byte[]. Dates and times
   *     are the text that the server got.
   */
  public record Write(String sql, List<@Nullable Object> parameters) {}

  /** The writes of the parts that committed, in order. */
  public List<Write> committedWrites() {
    return parts.stream().filter(Part::committed).flatMap(part -> part.writes.stream()).toList();
  }

  /**
   * Attaches a note to the connection's open transaction, for its hook. It is short for {@code SET
   * @averti_saga_note = ?}, and so works through any pool.
   */
  public static void attachNote(Connection connection, String note) throws SQLException {
    try (PreparedStatement set = connection.prepareStatement("SET @averti_saga_note = ?")) {
      set.setString(1, note);
      set.execute();
    }
  }
}
