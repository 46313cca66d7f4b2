package dev.averti.rows;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows, one at a time. Each cell is the server's text for a value, or null. */
@FunctionalInterface
public interface Rows {
  /** The next row, which the caller may keep and change; null after the last. */
  byte @Nullable [][] next() throws SQLException;

  static Rows of(List<byte[][]> list) {
    Iterator<byte[][]> rows = list.iterator();
    return () -> rows.hasNext() ? rows.next() : null;
  }

  /** All of the first source's rows, then all of the second's, and so on. */
  static Rows concatenate(List<? extends Rows> sources) {
    return new Rows() {
      private int current;

      @Override
      public byte @Nullable [][] next() throws SQLException {
        for (; current < sources.size(); current++) {
          byte[][] row = sources.get(current).next();
          if (row != null) {
            return row;
          }
        }
        return null;
      }
    };
  }

  /** At most {@code limit} rows, from after the first {@code offset}. */
  default Rows slice(long offset, long limit) {
    return new Rows() {
      private long skipped;
      private long given;

      @Override
      public byte @Nullable [][] next() throws SQLException {
        while (given < limit && skipped < offset && Rows.this.next() != null) {
          skipped++;
        }
        return given++ < limit ? Rows.this.next() : null;
      }
    };
  }

  default List<byte[][]> toList() throws SQLException {
    List<byte[][]> list = new ArrayList<>();
    for (byte[][] row = next(); row != null; row = next()) {
      list.add(row);
    }
    return list;
  }
}
