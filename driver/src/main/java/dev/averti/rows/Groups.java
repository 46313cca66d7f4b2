package dev.averti.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.mysql.cj.result.Field;
import dev.averti.plan.Merge;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Folds each run of equal rows, the shards' partial results for one group, into one row. */
public final class Groups implements Rows {
  private final Rows source;
  private final Comparator<byte[][]> groups;
  private final List<BiConsumer<byte[][], byte[][]>> folds = new ArrayList<>();
  private final List<Consumer<byte[][]>> finishes = new ArrayList<>();
  private byte @Nullable [][] ahead;

  public Groups(
      Rows source,
      Comparator<byte[][]> groups,
      List<Merge.Fold> folds,
      Field[] fields,
      IntUnaryOperator position)
      throws SQLException {
    this.source = source;
    this.groups = groups;
    for (Merge.Fold fold : folds) {
      if (fold instanceof Merge.Sum sum) {
        sum(position.applyAsInt(sum.column()), fields);
      } else if (fold instanceof Merge.Average average) {
        average(average, fields, position);
      } else if (fold instanceof Merge.Extreme extreme) {
        extreme(extreme, fields, position);
      }
    }
    ahead = source.next();
  }

  @Override
  public byte @Nullable [][] next() throws SQLException {
    byte[][] group = ahead;
    if (group == null) {
      return null;
    }
    boolean folded = false;
    for (ahead = source.next();
        ahead != null && groups.compare(group, ahead) == 0;
        ahead = source.next()) {
      for (BiConsumer<byte[][], byte[][]> fold : folds) {
        fold.accept(group, ahead);
      }
      folded = true;
    }
    if (folded) {
      finishes.forEach(finish -> finish.accept(group));
    }
    return group;
  }

  private void sum(int column, Field[] fields) throws Unmergeable {
    checkExact(fields[column]);
    folds.add(
        (group, row) -> {
          if (group[column] == null) {
            group[column] = row[column];
          } else if (row[column] != null) {
            group[column] = text(number(group[column]).add(number(row[column])), fields[column]);
          }
        });
  }

  private void average(Merge.Average average, Field[] fields, IntUnaryOperator position)
      throws Unmergeable {
    int column = position.applyAsInt(average.column());
    checkExact(fields[column]);
    int sum = position.applyAsInt(average.sum());
    int count = position.applyAsInt(average.count());
    finishes.add(
        group -> {
          if (group[sum] != null) {
            group[column] =
                text(
                    divide(number(group[sum]), number(group[count]), fields[column]),
                    fields[column]);
          }
        });
  }

  /** The server cuts a quotient off after a whole number of nine-digit words, then rounds it. */
  private static BigDecimal divide(BigDecimal sum, BigDecimal count, Field field) {
    if (Cells.isApproximate(field)) {
      return BigDecimal.valueOf(sum.doubleValue() / count.doubleValue());
    }
    return sum.divide(count, (field.getDecimals() + 8) / 9 * 9, RoundingMode.DOWN);
  }

  private void extreme(Merge.Extreme extreme, Field[] fields, IntUnaryOperator position)
      throws Unmergeable {
    Merge.SortKey key = extreme.key();
    int column = position.applyAsInt(extreme.column());
    int[] carried =
        IntStream.of(extreme.column(), key.value(), key.weight(), key.pad())
            .filter(at -> at != Merge.NONE)
            .map(position)
            .toArray();
    Comparator<byte[][]> order = RowOrder.of(List.of(key), fields, position);
    folds.add(
        (group, row) -> {
          if (row[column] != null && (group[column] == null || order.compare(row, group) < 0)) {
            for (int at : carried) {
              group[at] = row[at];
            }
          }
        });
  }

  private static void checkExact(Field field) throws Unmergeable {
    if (Cells.isInexact(field)) {
      throw new Unmergeable("each shard rounds its part of a sum");
    }
  }

  private static BigDecimal number(byte[] cell) {
    return new BigDecimal(new String(cell, US_ASCII));
  }

  private static byte[] text(BigDecimal number, Field field) {
    String text =
        Cells.isApproximate(field)
            ? Double.toString(number.doubleValue())
            : number.setScale(field.getDecimals(), RoundingMode.HALF_UP).toPlainString();
    return text.getBytes(US_ASCII);
  }
}
