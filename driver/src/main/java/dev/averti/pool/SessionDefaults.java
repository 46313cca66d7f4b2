package dev.averti.pool;

import static java.util.stream.Collectors.joining;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The settings that a new session takes from its server, and that change what a statement gives.
 *
 * @param values all but the time zone, by name
 */
public record SessionDefaults(Zone zone, Map<String, String> values) {
  public static final String TIME_ZONE = "time_zone";

  /** A zone has many names, and SYSTEM says nothing, so zones are compared by some offsets. */
  record Zone(String name, String offsets) {}

  private static final List<String> NAMES =
      List.of(
          "sql_mode",
          "div_precision_increment",
          "default_week_format",
          "explicit_defaults_for_timestamp",
          "foreign_key_checks",
          "group_concat_max_len",
          "lc_time_names",
          "max_sort_length",
          "sql_auto_is_null");

  /** The select list that {@link #read} reads. */
  static final String COLUMNS =
      """
      @@time_zone, @@system_time_zone,
        CONCAT_WS(' ', UNIX_TIMESTAMP('2025-01-15'), UNIX_TIMESTAMP('2025-07-15')), %s,
        /*!50720 @@transaction_isolation, @@block_encryption_mode */ /*M! @@tx_isolation */"""
          .formatted(NAMES.stream().map(name -> "@@" + name).collect(joining(", ")));

  static SessionDefaults read(ResultSet row, int firstColumn, boolean mariaDb) throws SQLException {
    int column = firstColumn;
    String zone = row.getString(column++);
    // Another server's SYSTEM may be another zone, but every server knows an offset.
    if ("UTC".equals(row.getString(column++)) && zone.equals("SYSTEM")) {
      zone = "+00:00";
    }
    String offsets = row.getString(column++);
    List<String> names = new ArrayList<>(NAMES);
    names.addAll(
        mariaDb
            ? List.of("tx_isolation")
            : List.of("transaction_isolation", "block_encryption_mode"));
    Map<String, String> values = new TreeMap<>();
    for (String name : names) {
      values.put(name, row.getString(column++));
    }
    return new SessionDefaults(new Zone(zone, offsets), values);
  }

  /** What must be set, in a session with these defaults, for it to be like the other. */
  public Map<String, String> changesTo(SessionDefaults other) {
    Map<String, String> changes = new TreeMap<>(other.values);
    changes.entrySet().removeAll(values.entrySet());
    if (!zone.offsets.equals(other.zone.offsets)) {
      changes.put(TIME_ZONE, other.zone.name);
    }
    return changes;
  }
}
