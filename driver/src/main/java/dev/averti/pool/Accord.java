package dev.averti.pool;

import static dev.averti.pool.SessionDefaults.TIME_ZONE;
import static java.util.stream.Collectors.joining;

import dev.averti.map.Shard;
import dev.averti.support.Errors;
import dev.averti.support.Literals;
import dev.averti.support.SqlFunction;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Gives all of a driver's sessions the {@link SessionDefaults} of its first, as one session on one
 * server would keep them. So servers can change a setting one after the other, under load.
 */
final class Accord {
  private static final int UNKNOWN_TIME_ZONE = 1298;

  private final Supplier<SessionDefaults> first;
  private final Set<Connection> sessions = Collections.newSetFromMap(new WeakHashMap<>());
  private final Set<String> warnings = ConcurrentHashMap.newKeySet();
  private @Nullable SessionDefaults agreed;
  private boolean zoneIsOpen;

  /** {@code first} is asked once a session has been opened. */
  Accord(Supplier<SessionDefaults> first) {
    this.first = first;
  }

  /**
   * A session that differs is opened anew, since Connector/J reads these settings only as it logs
   * in.
   *
   * @param login takes more {@code sessionVariables}, or an empty text
   */
  Physical open(Shard shard, SqlFunction<String, Physical> login) throws SQLException {
    Map<String, String> settings = new TreeMap<>();
    while (true) {
      Physical physical;
      try {
        physical = login.apply(assignments(settings));
      } catch (SQLException e) {
        if (!settings.containsKey(TIME_ZONE)
            || !(e.getCause() instanceof SQLException cause)
            || cause.getErrorCode() != UNKNOWN_TIME_ZONE) {
          throw e;
        }
        giveUp(shard, Set.of(TIME_ZONE));
        settings.clear();
        continue;
      }
      Map<String, String> changes = join(physical);
      if (changes.isEmpty()) {
        warn(shard, settings.keySet());
        return physical;
      }
      physical.close();
      if (settings.entrySet().containsAll(changes.entrySet())) {
        giveUp(shard, changes.keySet());
        settings.clear();
      } else {
        settings.putAll(changes);
      }
    }
  }

  /** Counts a session in, or else returns what it lacks. */
  private synchronized Map<String, String> join(Physical physical) {
    SessionDefaults own = physical.server.defaults();
    if (agreed == null) {
      agreed = first.get();
    } else if (zoneIsOpen) {
      agreed = new SessionDefaults(own.zone(), agreed.values());
      zoneIsOpen = false;
    }
    Map<String, String> changes = own.changesTo(agreed);
    if (changes.isEmpty()) {
      sessions.add(physical.connection);
    }
    return changes;
  }

  /** A zone that a server cannot give is dropped, once no session has it any more. */
  private synchronized void giveUp(Shard shard, Set<String> names) throws SQLException {
    if (!names.equals(Set.of(TIME_ZONE)) || anyIsOpen()) {
      throw Errors.refused(
          "%s cannot give its sessions the %s of this driver's others. Give all servers the same, or restart the application with a value that all accept in the URL's sessionVariables."
              .formatted(Faults.name(shard), String.join(" and ", names)));
    }
    zoneIsOpen = true;
  }

  private boolean anyIsOpen() throws SQLException {
    for (Connection session : sessions) {
      if (!session.isClosed()) {
        return true;
      }
    }
    return false;
  }

  private void warn(Shard shard, Set<String> names) {
    if (!names.isEmpty() && warnings.add(shard.url() + names)) {
      LoggerFactory.getLogger(Accord.class)
          .warn(
              "{} has other defaults for {} than this driver began with, so its sessions are given the driver's. Give all servers the same, and restart the application to take up a change.",
              Faults.name(shard),
              names);
    }
  }

  private static String assignments(Map<String, String> settings) {
    return settings.entrySet().stream()
        .map(each -> each.getKey() + "=" + literal(each.getValue()))
        .collect(joining(","));
  }

  private static String literal(String value) {
    return value.matches("\\d+") ? value : Literals.text(value);
  }
}
