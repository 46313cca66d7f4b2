package dev.averti.rows;

import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Merges sorted sources, holding one row of each. Of equal rows, the earlier source's is first. */
public final class OrderedMerge implements Rows {
  @SuppressWarnings("ArrayRecordComponent") // It is compared only by the order.
  private record Head(byte[][] row, int source) {}

  private final List<? extends Rows> sources;
  private final Comparator<byte[][]> order;
  private final PriorityQueue<Head> heads;

  public OrderedMerge(List<? extends Rows> sources, Comparator<byte[][]> order)
      throws SQLException {
    this.sources = sources;
    this.order = order;
    this.heads =
        new PriorityQueue<>(Comparator.comparing(Head::row, order).thenComparingInt(Head::source));
    for (int source = 0; source < sources.size(); source++) {
      byte[][] row = sources.get(source).next();
      if (row != null) {
        heads.add(new Head(row, source));
      }
    }
  }

  @Override
  public byte @Nullable [][] next() throws SQLException {
    Head head = heads.poll();
    if (head == null) {
      return null;
    }
    byte[][] following = sources.get(head.source).next();
    if (following != null) {
      // A server looks only at the start of a long value. Any such surprise must not pass.
      if (order.compare(head.row, following) > 0) {
        throw new Unmergeable("a shard sorts them otherwise than by their whole values");
      }
      heads.add(new Head(following, head.source));
    }
    return head.row;
  }
}
