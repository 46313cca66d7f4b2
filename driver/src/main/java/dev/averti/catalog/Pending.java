package dev.averti.catalog;

import dev.averti.map.Shard;
import java.util.List;

/**
 * The shards that have yet to run a statement of DDL.
 *
 * @param shards one that is likely to fail comes first, so that the failure changes nothing
 * @param isUneven whether the first may fail where others would not
 */
public record Pending(List<Shard> shards, boolean isUneven) {}
