package dev.averti.plan;

import dev.averti.plan.Template.Hole;
import org.jspecify.annotations.Nullable;

/**
 * DDL that concerns mapped tables.
 *
 * @param onHome what the home shard runs
 * @param elsewhere what the other shards run; null if nothing
 * @param rehearsal how to try it on an empty copy first; null if it can break no rule
 */
public record SchemaChange(
    Whole onHome, @Nullable Template elsewhere, @Nullable Rehearsal rehearsal) implements Action {

  /** The statement, with a hole for the name of a copy of its table. */
  public record Rehearsal(String table, Template sql, Hole copy) {}
}
