package dev.averti.plan;

import dev.averti.schema.ShardKey;
import dev.averti.sql.Hints;
import dev.averti.sql.Keywords;
import dev.averti.sql.Sql;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How to run the statements of one shape, under one map and schema. */
public final class Plan {
  private static final Set<String> OF_ONE_SERVER =
      Keywords.words("DUMPFILE LASTVAL NEXT NEXTVAL OUTFILE PREVIOUS SETVAL");

  private final Action action;
  private final Effects effects;
  private final Hints hints;
  private final int parameters;
  private final boolean suitsReplica;
  private final boolean givesRows;
  private final long bytes;
  private final Schema schema;
  private final @Nullable MovingRows moving;

  Plan(
      Action action,
      Effects effects,
      Hints hints,
      Sql sql,
      Schema schema,
      @Nullable MovingRows moving) {
    this.moving = moving;
    this.action = action;
    this.effects = effects;
    this.hints = hints;
    this.parameters = sql.parameterCount();
    this.suitsReplica = suitsReplica(action, effects, sql);
    this.givesRows = action instanceof Read && sql.find("INTO") < 0;
    this.schema = schema;
    // In a move it has a second plan, and each piece of SQL a second form.
    this.bytes = 2000 + 4L * sql.text().length() + schema.bytes(sql) * (moving == null ? 1 : 2);
  }

  private static boolean suitsReplica(Action action, Effects effects, Sql sql) {
    boolean reads =
        action instanceof Read read
            ? !read.locks()
            : action instanceof Action.Direct direct
                && direct.access() == Action.Access.READ
                && Planner.PARSED.contains(sql.at(0).word());
    return reads
        && !effects.pins()
        && effects.variables().isEmpty()
        && sql.tokens().stream()
            .noneMatch(
                token ->
                    Keywords.LOCKS.contains(token.word()) || OF_ONE_SERVER.contains(token.word()));
  }

  /** Whether it is a query that any server with the shard's rows can answer. */
  public boolean suitsReplica() {
    return suitsReplica;
  }

  /** Whether it is a query of listed tables that is sure to have one result set. */
  public boolean givesRows() {
    return givesRows;
  }

  /** Under {@link AsIfSpread}, for a {@link Change} of sharded tables. */
  public @Nullable KeyQuery keyQuery() {
    return schema.keyQuery;
  }

  /**
   * The key of which the hint gave a value, if that chose the shard of an {@link Action.Direct}.
   */
  public @Nullable ShardKey hintedKey() {
    return schema.hintedKey;
  }

  /** About the most memory that it takes, with its statement. */
  public long bytes() {
    return bytes;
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

  /** Whether, with these values, it may touch rows that have or had another owner in a move. */
  public boolean touchesMovingRows(Bindings values) throws SQLException {
    return moving != null && moving.areTouched(values);
  }

  /** Whether the definitions that it rests on still hold. */
  public boolean isCurrent() throws SQLException {
    return schema.isCurrent();
  }
}
