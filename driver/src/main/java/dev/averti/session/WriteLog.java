package dev.averti.session;

import dev.averti.api.Saga.Write;
import java.util.ArrayList;
import java.util.List;

/** A branch's writes, for a saga hook. It stops growing where no saga could store them. */
final class WriteLog {
  private static final int MOST_CHARACTERS = 2_000_000;
  private static final int CHARACTERS_OF_A_NUMBER = 20;

  private final List<Write> writes = new ArrayList<>(0);
  private long characters;

  /** The write that passes the limit is kept, so that a rollback to before it undoes that too. */
  void add(Write write) {
    if (!isCutShort()) {
      writes.add(write);
      characters += length(write);
    }
  }

  /** A savepoint that was set past the limit has all of them before it, and drops none. */
  void truncate(int size) {
    while (writes.size() > size) {
      characters -= length(writes.remove(writes.size() - 1));
    }
  }

  private static long length(Write write) {
    long length = write.sql().length();
    for (Object value : write.parameters()) {
      length += CHARACTERS_OF_A_NUMBER;
      length += value instanceof String text ? text.length() : 0;
      length += value instanceof byte[] bytes ? 2L * bytes.length : 0;
    }
    return length;
  }

  boolean isCutShort() {
    return characters > MOST_CHARACTERS;
  }

  boolean isEmpty() {
    return writes.isEmpty();
  }

  int size() {
    return writes.size();
  }

  List<Write> all() {
    return List.copyOf(writes);
  }
}
