package dev.averti.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;

/** Bytes are hashed less trailing zeros, so that the padding of BINARY(n) does not matter. */
final class BinaryKey implements KeyType {
  private final int size;
  private final boolean sentAsUtf8;

  BinaryKey(Column column, boolean sentAsUtf8) {
    this.size = (int) column.size();
    this.sentAsUtf8 = sentAsUtf8;
  }

  @Override
  public long hashMatching(Object value) {
    return hash(value, Integer.MAX_VALUE);
  }

  @Override
  public long hashStoring(Object value, @Nullable String sqlMode) {
    String digits = TextKey.digits(value);
    return hash(digits != null ? digits : value, size);
  }

  private long hash(Object value, int limit) {
    byte[] bytes = bytes(value);
    if (bytes == null) {
      return UNPROVED;
    }
    int end = Math.min(bytes.length, limit);
    while (end > 0 && bytes[end - 1] == 0) {
      end--;
    }
    return KeyType.crc32(bytes, 0, end);
  }

  /** Text counts as its bytes in the connection's charset. */
  private byte @Nullable [] bytes(Object value) {
    if (value instanceof String text && (sentAsUtf8 || text.chars().allMatch(c -> c < 0x80))) {
      return text.getBytes(UTF_8);
    }
    return value instanceof byte[] bytes ? bytes : null;
  }

  @Override
  public Object implicitDefault() {
    return "";
  }

  @Override
  public String bytesOf(String column) {
    return "TRIM(TRAILING x'00' FROM " + column + ")";
  }
}
