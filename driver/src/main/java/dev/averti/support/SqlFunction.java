package dev.averti.support;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A function that talks to a server. */
@FunctionalInterface
public interface SqlFunction<T, R extends @Nullable Object> {
  R apply(T argument) throws SQLException;
}
