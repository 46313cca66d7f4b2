package dev.averti.plan;

import java.util.BitSet;
import java.util.List;

/** The shards to which one piece of a plan goes: those of the tables that drive it. */
public final class Targets {
  private final List<Relation.Table> drivers;

  Targets(List<Relation.Table> drivers) {
    this.drivers = drivers;
  }

  public BitSet in(Route.Reach reach) {
    return reach.shards(drivers);
  }

  /** Whether key values narrow the shards. */
  public boolean areKeyed(Route.Reach reach) {
    return drivers.stream().allMatch(reach::isKeyed);
  }
}
