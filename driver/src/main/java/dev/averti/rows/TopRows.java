package dev.averti.rows;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Sorts rows, holding no more than twice as many as are wanted. */
public final class TopRows {
  private TopRows() {}

  public static Rows of(Rows source, Comparator<byte[][]> order, long wanted) throws SQLException {
    List<byte[][]> rows = new ArrayList<>();
    for (byte[][] row = source.next(); row != null; row = source.next()) {
      rows.add(row);
      if (rows.size() / 2 > wanted) {
        rows.sort(order);
        rows.subList((int) wanted, rows.size()).clear();
      }
    }
    rows.sort(order);
    return Rows.of(rows);
  }
}
