package dev.averti.map;

import java.util.Set;

/** A table that the map lists. Every other table lives on the home shard. */
public sealed interface MappedTable {
  String name();

  /**
   * Each row lives on the shard that owns its key.
   *
   * @param unenforced constraints whose loss across shards the user accepts
   * @param snowflake whether its generated ids are time-ordered, rather than from a sequence
   */
  record Sharded(String name, String scheme, String key, Set<String> unenforced, boolean snowflake)
      implements MappedTable {}

  /** Every shard has a full copy. */
  record Reference(String name) implements MappedTable {}
}
