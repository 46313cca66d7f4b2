package dev.averti.map;

import java.util.BitSet;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sets of partitions as a map writes them: {@code 7, 16-31, 32-1023/4}. */
final class Partitions {
  private static final Pattern RUN =
      Pattern.compile("(\\d{1,9})(?: *- *(\\d{1,9})(?: */ *(\\d{1,9}))?)?");

  /** Longer strides would save little text for the search that they cost. */
  private static final int LONGEST_STRIDE = 256;

  private Partitions() {}

  static BitSet read(Item list, int partitions) throws InvalidMapException {
    BitSet set = new BitSet();
    for (Item item : list.elements()) {
      for (String text : item.text().split(",", -1)) {
        Matcher run = RUN.matcher(text.strip());
        if (!run.matches()) {
          throw item.invalid(
              "expected numbers, ranges and strides, such as \"7, 16-31, 32-63/4\".");
        }
        int first = Integer.parseInt(run.group(1));
        int last = run.group(2) == null ? first : Integer.parseInt(run.group(2));
        int stride = run.group(3) == null ? 1 : Integer.parseInt(run.group(3));
        if (last < first || stride == 0) {
          throw item.invalid(run.group() + " must run upwards, in steps of 1 or more.");
        }
        if (last >= partitions) {
          throw item.invalid(
              "there is no partition " + last + ": they run from 0 to " + (partitions - 1) + ".");
        }
        for (int partition = first; partition <= last; partition += stride) {
          if (set.get(partition)) {
            throw item.invalid("partition " + partition + " is listed twice. Remove one.");
          }
          set.set(partition);
        }
      }
    }
    return set;
  }

  static String write(BitSet set, int partitions) {
    StringJoiner runs = new StringJoiner(", ");
    BitSet left = (BitSet) set.clone();
    for (int first = left.nextSetBit(0); first >= 0; first = left.nextSetBit(first)) {
      int stride = 1;
      int length = runLength(left, first, 1);
      // A plain range reads better, so a stride must cover more than twice as much.
      int toBeat = 2 * length;
      for (int tried = 2; tried <= LONGEST_STRIDE; tried++) {
        int reached = runLength(left, first, tried);
        if (reached > Math.max(length, toBeat)) {
          stride = tried;
          length = reached;
        }
      }
      int last = first + (length - 1) * stride;
      for (int partition = first; partition <= last; partition += stride) {
        left.clear(partition);
      }
      int end = last + stride >= partitions ? partitions - 1 : last;
      runs.add(first + (length == 1 ? "" : "-" + end) + (stride == 1 ? "" : "/" + stride));
    }
    return runs.toString();
  }

  private static int runLength(BitSet set, int first, int stride) {
    int length = 1;
    while (set.get(first + length * stride)) {
      length++;
    }
    return length;
  }
}
