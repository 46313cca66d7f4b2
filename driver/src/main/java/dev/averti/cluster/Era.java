package dev.averti.cluster;

import static java.util.Objects.requireNonNull;

import dev.averti.support.SqlSupplier;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A run of epochs that place rows alike, and so can share what has been worked out. */
public final class Era {
  private final Map<Class<?>, Object> shared = new ConcurrentHashMap<>();

  Era() {}

  /** Its one object of a class in a package above this one, which the first caller makes. */
  public <T> T shared(Class<T> type, SqlSupplier<T> maker) throws SQLException {
    Object known = shared.get(type);
    if (known == null) {
      shared.putIfAbsent(type, maker.get());
      known = shared.get(type);
    }
    return type.cast(requireNonNull(known));
  }
}
