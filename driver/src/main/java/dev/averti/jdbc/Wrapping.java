package dev.averti.jdbc;

import dev.averti.support.Errors;
import java.sql.SQLException;
import java.sql.Wrapper;

/** A JDBC object that unwraps to itself. What is behind it changes, and could bypass the map. */
public abstract class Wrapping implements Wrapper {
  @Override
  public <T> T unwrap(Class<T> type) throws SQLException {
    return unwrap(this, type);
  }

  static <T> T unwrap(Object wrapper, Class<T> type) throws SQLException {
    if (!type.isInstance(wrapper)) {
      throw Errors.misuse("Unable to unwrap to " + type);
    }
    return type.cast(wrapper);
  }

  @Override
  public boolean isWrapperFor(Class<?> type) throws SQLException {
    return type.isInstance(this);
  }
}
