package dev.averti.plan;

import dev.averti.sql.Hints;
import java.sql.SQLException;

/** How to run the statements of one shape, under one map and schema. */
public final class Plan {
  private final Action action;
  private final Effects effects;
  private final Hints hints;
  private final int parameters;
  private final Schema schema;

  Plan(Action action, Effects effects, Hints hints, int parameters, Schema schema) {
    this.action = action;
    this.effects = effects;
    this.hints = hints;
    this.parameters = parameters;
    this.schema = schema;
  }

  public Action action() {
    return action;
  }

  public Effects effects() {
    return effects;
  }

  public Hints hints() {
    return hints;
  }

  public int parameters() {
    return parameters;
  }

  /** Whether the definitions that it rests on still hold. */
  public boolean isCurrent() throws SQLException {
    return schema.isCurrent();
  }
}
