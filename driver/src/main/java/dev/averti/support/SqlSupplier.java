package dev.averti.support;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Work that talks to a server. */
@FunctionalInterface
public interface SqlSupplier<T extends @Nullable Object> {
  T get() throws SQLException;
}
