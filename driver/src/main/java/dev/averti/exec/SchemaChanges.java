package dev.averti.exec;

import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.InsertIds.Source;
import dev.averti.plan.SchemaChange;
import dev.averti.plan.Template;
import dev.averti.plan.Template.Text;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs a {@link SchemaChange} on each shard that holds its table. */
final class SchemaChanges {
  private SchemaChanges() {}

  static Results run(Execution execution, SchemaChange change) throws SQLException {
    execution.session.commit();
    SchemaChange.Rehearsal rehearsal = change.rehearsal();
    if (rehearsal != null) {
      String mark = "\0";
      String sql =
          rehearsal.sql().render(execution, execution.home(), Map.of(rehearsal.copy(), mark)).sql();
      int at = sql.indexOf(mark);
      execution
          .topology
          .catalog()
          .rehearse(
              rehearsal.table(),
              copy -> sql.substring(0, at) + copy + sql.substring(at + 1),
              execution.executor.sqlMode());
    }
    Results results = null;
    SQLException failure = null;
    List<String> failed = new ArrayList<>();
    int tried = 0;
    for (Shard shard : execution.topology.map().shards()) {
      Template elsewhere = change.elsewhere();
      boolean home = shard.equals(execution.home());
      if (home || elsewhere != null) {
        tried++;
        Text text =
            home || elsewhere == null
                ? change.onHome().render(execution, shard)
                : elsewhere.render(execution, shard);
        try {
          Results done =
              new Sending(
                      execution,
                      execution.session.link(shard.index()),
                      Access.COMMIT,
                      Source.UNCHANGED)
                  .send(text);
          results = home || results == null ? done : results;
        } catch (SQLException e) {
          failure = failure == null ? e : failure;
          failed.add(shard.name());
        }
        execution.session.commit();
      }
    }
    execution.topology.catalog().forget();
    if (failure != null && failed.size() < tried) {
      throw new SQLException(
          "The statement failed on "
              + String.join(", ", failed)
              + " and succeeded on the other shards: "
              + failure.getMessage(),
          failure.getSQLState(),
          failure.getErrorCode(),
          failure);
    }
    if (failure != null) {
      throw failure;
    }
    return Objects.requireNonNull(results);
  }
}
