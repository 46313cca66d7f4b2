package dev.averti.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.averti.schema.GlobalIndex;
import dev.averti.sql.Expr;
import dev.averti.sql.Sql;
import dev.averti.sql.Token;
import dev.averti.support.Errors;
import dev.averti.support.SqlSupplier;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.BitSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one execution supplies to a plan that many share. */
public interface Bindings {
  /** Stands for a value that cannot be told from the Java side. */
  Object UNKNOWN = new Object();

  /** What the previous statement left behind, on whichever connections it ran. */
  enum Diagnostic {
    ROW_COUNT,
    FOUND_ROWS,
    WARNING_COUNT,
    ERROR_COUNT
  }

  /** The statement being run, whose literals may differ from the planned one's. */
  Sql sql();

  /** A parameter as the server will read it, in the terms of {@code ShardKey}. */
  @Nullable Object parameter(int index) throws SQLException;

  /** A parameter as Connector/J writes it into a statement. */
  String parameterText(int index) throws SQLException;

  /** Whether Connector/J would have a server prepare the statement, and so write in no values. */
  boolean isPreparedOnServer();

  /** Whether text beyond ASCII reaches the server as the same characters. */
  boolean speaksUnicode();

  long diagnostic(Diagnostic which) throws SQLException;

  /** What a part of the plan works out from the values, once for all the shards. */
  <T> T once(Object part, SqlSupplier<T> work) throws SQLException;

  /** In a rehearsal's shadow, where its keys would lie. */
  default @Nullable Places places() {
    return null;
  }

  /** The connection's sharding key, if it has one that speaks of this scheme. */
  default @Nullable Object connectionKey(String scheme) {
    return null;
  }

  /** The shards on which a global index allows rows with these values; null if it is not asked. */
  default @Nullable BitSet indexed(GlobalIndex index, Set<String> digests) throws SQLException {
    return null;
  }

  /** Whether a watcher counts the keys that it is routed by. */
  default boolean wantsKeys() {
    return false;
  }

  /** Tells that watcher of a key. The shard is negative unless the key's rows have just one. */
  default void routedBy(String table, Object key, int shard) {}

  /** Whether it is known to keep to rows that no move has copied. */
  boolean meetsNoCopies();

  /** This execution's token in the place of a planned one. */
  default Token token(Token planned) {
    return planned.slot() == Token.FIXED || planned.kind() == Token.Kind.PARAMETER
        ? planned
        : sql().at(planned.slot());
  }

  /** A value as the server will read it, in the terms of {@code ShardKey}. */
  default @Nullable Object valueOf(Expr.Value value) throws SQLException {
    Token token = token(value.token());
    Object read =
        switch (token.kind()) {
          case PARAMETER -> parameter(token.slot());
          case WORD -> token.is("NULL") ? null : Long.valueOf(token.is("TRUE") ? 1 : 0);
          default -> token.value();
        };
    if (read instanceof String text && !speaksUnicode() && !text.chars().allMatch(c -> c < 128)) {
      return UNKNOWN;
    }
    return switch (value.form()) {
      case PLAIN, TEMPORAL -> read;
      case BINARY -> read instanceof String text ? text.getBytes(UTF_8) : read;
      case TEXT -> read instanceof byte[] bytes ? new String(bytes, UTF_8) : read;
      case NEGATED -> negate(read);
    };
  }

  private static Object negate(@Nullable Object number) {
    if (number instanceof Long whole) {
      return -whole;
    }
    if (number instanceof Double approximate) {
      return -approximate;
    }
    return number instanceof BigDecimal exact ? exact.negate() : UNKNOWN;
  }

  /** The number in a LIMIT or OFFSET, or {@code absent}; no result has more rows than a long. */
  default long count(Expr.@Nullable Value value, long absent) throws SQLException {
    Object count = value == null ? absent : valueOf(value);
    if (count instanceof Long whole && whole >= 0) {
      return whole;
    }
    if (count instanceof BigDecimal exact && exact.scale() == 0 && exact.signum() >= 0) {
      return exact.min(BigDecimal.valueOf(Long.MAX_VALUE)).longValue();
    }
    throw Errors.syntax("LIMIT and OFFSET take whole numbers that are not negative.");
  }
}
