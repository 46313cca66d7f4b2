package dev.averti.exec;

import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.jdbc.JdbcConnection;
import dev.averti.support.Errors;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A prepared statement's parameters, kept as the caller's very setter calls to be replayed. */
public final class Parameters {
  /** The value of a parameter for which only Connector/J knows what it sends. */
  public static final Object ASK = new Object();

  /** One setter call, at whichever index its mark has in the SQL that a shard gets. */
  @FunctionalInterface
  public interface Setter {
    void set(PreparedStatement statement, int index) throws SQLException;
  }

  private final @Nullable Setter[] setters;
  private final @Nullable Object[] values;

  public Parameters(int count) {
    this(new Setter[count], new Object[count]);
  }

  private Parameters(@Nullable Setter[] setters, @Nullable Object[] values) {
    this.setters = setters;
    this.values = values;
  }

  public int count() {
    return setters.length;
  }

  /** The value is what the server will read, in the terms of {@code ShardKey}, or {@link #ASK}. */
  public void set(int index, @Nullable Object value, Setter setter) {
    setters[index] = setter;
    values[index] = value;
  }

  public void clear() {
    Arrays.fill(setters, null);
    Arrays.fill(values, null);
  }

  /** A copy with room for more. */
  public Parameters copy(int more) {
    return new Parameters(
        Arrays.copyOf(setters, count() + more), Arrays.copyOf(values, count() + more));
  }

  /** Those at these indexes, for SQL whose marks are in that order; all of them for null. */
  Parameters select(@Nullable List<Integer> indexes) {
    if (indexes == null) {
      return this;
    }
    Parameters selected = new Parameters(indexes.size());
    for (int i = 0; i < indexes.size(); i++) {
      selected.setters[i] = setters[indexes.get(i)];
      selected.values[i] = values[indexes.get(i)];
    }
    return selected;
  }

  @Nullable Object value(int index) {
    return values[index];
  }

  public void requireAll() throws SQLException {
    for (int i = 0; i < setters.length; i++) {
      setter(i);
    }
  }

  Setter setter(int index) throws SQLException {
    Setter setter = setters[index];
    if (setter == null) {
      throw new SQLException("No value specified for parameter " + (index + 1), "07001");
    }
    return setter;
  }

  /**
   * For a session under NO_BACKSLASH_ESCAPES. Connector/J does not notice a SET of that, and writes
   * escapes that the server then keeps, where a server-side statement would have had none.
   */
  void requireUnaltered(JdbcConnection connection) throws SQLException {
    if (connection.getPropertySet().getBooleanProperty(PropertyKey.useServerPrepStmts).getValue()
        && !connection.getSession().getServerSession().isNoBackslashEscapesSet()
        && Arrays.stream(values).anyMatch(Parameters::needsEscapes)) {
      throw Errors.refused(
          "After a SET of NO_BACKSLASH_ESCAPES, Connector/J would alter a bound text. Set the mode with the URL's sessionVariables.");
    }
  }

  static boolean needsEscapes(@Nullable Object value) {
    return value instanceof String text
        && text.chars().anyMatch(c -> "\\\0\n\r\032".indexOf(c) >= 0);
  }

  void bind(PreparedStatement statement) throws SQLException {
    bind(statement, null);
  }

  /** Binds those that {@link #select} would give. */
  void bind(PreparedStatement statement, @Nullable List<Integer> indexes) throws SQLException {
    int count = indexes == null ? setters.length : indexes.size();
    for (int i = 0; i < count; i++) {
      setter(indexes == null ? i : indexes.get(i)).set(statement, i + 1);
    }
  }
}
