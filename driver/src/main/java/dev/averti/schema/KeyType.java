package dev.averti.schema;

import java.sql.SQLException;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the values of one kind of key column. Each kind reduces a key to bytes that all equal keys
 * share, in Java and in SQL alike. Those bytes are a stored format: changing them strands rows.
 */
interface KeyType {
  /** The hash of a value whose meaning to the server is not certain. */
  long UNPROVED = -1;

  /** The hash of every key that equals the value. */
  long hashMatching(Object value) throws SQLException;

  /** The hash of the key that the value becomes; {@code sqlMode} is null if not known. */
  long hashStoring(Object value, @Nullable String sqlMode) throws SQLException;

  /** What a lenient server stores in place of a NULL that the column forbids. */
  Object implicitDefault();

  /** A SQL expression for the bytes of the column's key. */
  String bytesOf(String column);

  static long crc32(byte[] bytes, int from, int to) {
    CRC32 crc = new CRC32();
    crc.update(bytes, from, to - from);
    return crc.getValue();
  }
}
