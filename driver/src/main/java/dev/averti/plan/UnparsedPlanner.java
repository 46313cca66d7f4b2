package dev.averti.plan;

import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.Action.Direct;
import dev.averti.sql.Hints;
import dev.averti.sql.Keywords;
import dev.averti.sql.Sql;
import dev.averti.sql.TableName;
import dev.averti.sql.TableName.Use;
import dev.averti.sql.Token;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plans a statement that is not parsed. It goes to home, unless it may touch rows elsewhere. */
final class UnparsedPlanner {
  private static final Set<String> DESCRIBING = Keywords.words("DESC DESCRIBE EXPLAIN HELP SHOW");
  private static final Set<String> COMMITTING =
      Keywords.words("FLUSH GRANT INSTALL LOCK REVOKE UNINSTALL");

  private final Sql sql;
  private final Schema schema;
  private final Hints hints;
  private final Footprint programs;
  private final String first;

  /** All that the statement may touch is added to the footprint. */
  UnparsedPlanner(Sql sql, Schema schema, Hints hints, Footprint programs) {
    this.sql = sql;
    this.schema = schema;
    this.hints = hints;
    this.programs = programs;
    this.first = sql.at(0).word();
  }

  /** Sends the statement to a shard, as it is. */
  Direct on(Shard shard) {
    return new Direct(shard, Whole.AS_IT_IS, access(), insertIds());
  }

  /** {@code whyNot} is the parser's reason, for a kind of statement that it usually reads. */
  Action plan(@Nullable String whyNot) throws SQLException {
    boolean describes =
        DESCRIBING.contains(first) && !(first.equals("SHOW") && sql.find("SELECT") >= 0);
    if (!describes && !first.matches("GRANT|REVOKE|FLUSH")) {
      programs.addText(sql, null);
    }
    if (schema.isSpread()) {
      refuseWhatOneShardCannotDo();
      addPreparedText();
    }
    // Inside a block, ROW_COUNT() and its like are about the block's own statements.
    Whole whole = Whole.of(sql, schema);
    whole = sql.has(0, "BEGIN", "NOT") && hints.key() == null ? Whole.AS_IT_IS : whole;
    String obstacle = programs.obstacle();
    if (obstacle != null && whyNot != null && hints.key() == null) {
      return new Action.Unreadable(whyNot);
    }
    programs.refuseWhatNoHintCures();
    if (hints.key() != null && schema.isSpread()) {
      return new Direct(KeyHint.shard(hints.key(), programs, schema), whole, access(), insertIds());
    }
    if (obstacle != null) {
      throw KeyHint.needed(obstacle);
    }
    boolean anywhere =
        first.equals("SET")
            && !sql.has(1, "STATEMENT")
            && sql.find("SELECT") < 0
            && !programs.callsRoutine;
    return new Direct(anywhere ? null : schema.map().home(), whole, access(), insertIds());
  }

  /** What the first words alone say of a statement. */
  private Access access() {
    if (COMMITTING.contains(first)) {
      return Access.COMMIT;
    }
    boolean reads =
        DESCRIBING.contains(first)
            || first.matches("SET|DO|UNLOCK")
            || (Planner.PARSED.contains(first)
                && sql.find("SHARE") < 0
                && sql.tokens().stream()
                    .noneMatch(token -> Planner.WRITING.contains(token.word())));
    return reads && !programs.writes ? Access.READ : Access.LOCK;
  }

  private InsertIds insertIds() {
    return first.matches("INSERT|REPLACE|LOAD") ? InsertIds.UNKNOWN : InsertIds.NONE;
  }

  private void refuseWhatOneShardCannotDo() throws SQLException {
    if (first.equals("XA")) {
      throw Errors.refused("XA statements need a map of one shard. Use sagaHook=atomic instead.");
    }
    if (first.equals("SET") && Effects.setsGlobal(sql)) {
      throw Errors.refused(
          "A global variable belongs to one server. Set it on each, with /* shard: on=... */.");
    }
    if (sql.has(0, "LOCK", "INSTANCE")
        || (first.equals("FLUSH")
            && (sql.find("READ", "LOCK") >= 0 || sql.find("FOR", "EXPORT") >= 0))) {
      throw Errors.refused(
          "This would lock one shard and leave the others free. Lock each, with /* shard: on=... */.");
    }
    if (!first.matches("LOAD|LOCK")) {
      return;
    }
    for (TableName table : TableName.scan(sql)) {
      Footprint reached = new Footprint(schema).addTable(table.database(), table.name(), Use.READ);
      if (reached.sharded.isEmpty() && reached.references.isEmpty()) {
        continue;
      }
      if (first.equals("LOCK")) {
        throw Errors.refused(
            "LOCK TABLES cannot hold %s on every shard. Use a transaction with SELECT ... FOR UPDATE, or GET_LOCK()."
                .formatted(table.name()));
      }
      if (table.use() != Use.READ) {
        throw Errors.refused(
            ("LOAD would put all the rows of %s on one shard. Insert them in batches, or load them"
                    + " into a table that the map does not list and copy them with"
                    + " /* shard: non-atomic */ INSERT ... SELECT.")
                .formatted(table.name()));
      }
    }
  }

  private void addPreparedText() throws SQLException {
    if (first.equals("PREPARE") || sql.has(0, "EXECUTE", "IMMEDIATE")) {
      int at = first.equals("PREPARE") ? 3 : 2;
      boolean alone = sql.size() == at + 1 || sql.at(at + 1).word().matches("USING|;");
      if (sql.at(at).kind() == Token.Kind.STRING && alone) {
        programs.addText(Sql.fixed(sql.at(at).name(), sql.dialect()), null);
      } else {
        programs.unknown = "a prepared statement";
      }
    } else if (sql.find("EXECUTE", "IMMEDIATE") >= 0
        || (sql.find("PREPARE") > 1 && sql.find(";") >= 0)) {
      programs.unknown = "a prepared statement";
    }
  }
}
