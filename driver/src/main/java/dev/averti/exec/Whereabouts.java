package dev.averti.exec;

import dev.averti.plan.Change;
import dev.averti.plan.Template;
import dev.averti.plan.Template.Text;
import dev.averti.session.Link;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;

/**
 * Finds at once the shards of a batch whose statements each name a row by something other than its
 * shard key, as Hibernate's do.
 */
final class Whereabouts {
  static final int UNKNOWN = -1;

  private static final int STATEMENTS_PER_QUERY = 250;

  private Whereabouts() {}

  /** For each run of one prepared statement, the only shard that has its row, or UNKNOWN. */
  static int[] of(List<Execution> runs) throws SQLException {
    int[] found = new int[runs.size()];
    Arrays.fill(found, UNKNOWN);
    Execution first = runs.get(0);
    if (first.parameters == null
        || !(first.plan.action() instanceof Change change)
        || change.spread() == null
        || change.spread().finder() == null
        || first.locksEveryShard()
        || new Changes(first, change).single >= 0) {
      return found;
    }
    first.checkScatter(change.route().reach(first));
    BitSet shards = Objects.requireNonNull(change.key()).shards();
    for (int from = 0; from < runs.size(); from += STATEMENTS_PER_QUERY) {
      List<Execution> some = runs.subList(from, Math.min(runs.size(), from + STATEMENTS_PER_QUERY));
      Template finder = change.spread().finder();
      Execution asker = first.replanned();
      asker.parameters = allParameters(some);
      int[] hits = new int[some.size()];
      for (var answer :
          Lookup.ask(asker, shards, link -> asker.shards.latest(link, query(some, finder, link)))
              .entrySet()) {
        ResultSet row = answer.getValue();
        row.next();
        for (int i = 0; i < some.size(); i++) {
          if (row.getBoolean(i + 1)) {
            found[from + i] = hits[i]++ == 0 ? answer.getKey() : UNKNOWN;
          }
        }
      }
    }
    return found;
  }

  private static Parameters allParameters(List<Execution> runs) throws SQLException {
    int each = Objects.requireNonNull(runs.get(0).parameters).count();
    Parameters all = new Parameters(each * runs.size());
    for (int i = 0; i < all.count(); i++) {
      Parameters own = Objects.requireNonNull(runs.get(i / each).parameters);
      all.set(i, own.value(i % each), own.setter(i % each));
    }
    return all;
  }

  private static Text query(List<Execution> runs, Template finder, Link link) throws SQLException {
    StringJoiner sql = new StringJoiner(", ", "SELECT ", "");
    List<Integer> marks = new ArrayList<>();
    for (int i = 0; i < runs.size(); i++) {
      Execution run = runs.get(i);
      Text text = finder.render(run, link.shard());
      sql.add("EXISTS (" + text.sql() + ") c" + i);
      for (int mark : Objects.requireNonNull(text.parameters())) {
        marks.add(i * Objects.requireNonNull(run.parameters).count() + mark);
      }
    }
    return new Text(sql.toString(), marks);
  }
}
