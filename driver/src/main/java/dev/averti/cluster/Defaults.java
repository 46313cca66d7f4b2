package dev.averti.cluster;

import dev.averti.pool.SessionDefaults;
import dev.averti.pool.ShardPool;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Refuses shards whose servers differ in a setting that most statements depend on. A driver would
 * even them out, but two drivers might not choose alike.
 */
final class Defaults {
  private static final List<String> NAMES =
      List.of(SessionDefaults.TIME_ZONE, "sql_mode", "div_precision_increment");

  private record Seen(String shard, SessionDefaults defaults) {}

  private final AtomicReference<@Nullable Seen> first = new AtomicReference<>();

  void compare(ShardPool pool) throws SQLException {
    SessionDefaults own = pool.server().defaults();
    Seen other = first.compareAndExchange(null, new Seen(pool.shard().name(), own));
    if (other == null) {
      return;
    }
    Map<String, String> differences = own.changesTo(other.defaults);
    for (String name : NAMES) {
      if (differences.containsKey(name)) {
        throw Errors.refused(
            "Shards %s and %s disagree on %s. Give their servers the same, or set it in the URL's sessionVariables."
                .formatted(other.shard, pool.shard().name(), name));
      }
    }
  }
}
