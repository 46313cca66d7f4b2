package dev.averti.exec;

import dev.averti.plan.Template.Text;
import dev.averti.session.Link;
import dev.averti.support.SqlFunction;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Asks several shards at once where a write's rows are. */
final class Lookup {
  private Lookup() {}

  /** Each shard's answer, from outside the transaction unless that has written there. */
  static Map<Integer, ResultSet> ask(
      Execution execution, BitSet shards, SqlFunction<Link, Text> query) throws SQLException {
    List<Link> links = execution.shards.links(shards, execution.session::current);
    try {
      Map<Integer, ResultSet> answers = new TreeMap<>();
      List<Text> texts = new ArrayList<>();
      for (Link link : links) {
        texts.add(query.apply(link));
      }
      List<ResultSet> found =
          Shards.values(
              execution.shards.attempt(
                  links,
                  execution.shards.latest(links, execution.shards.unlimited()),
                  false,
                  link -> execution.shards.query(link, texts.get(links.indexOf(link)))));
      for (int i = 0; i < links.size(); i++) {
        answers.put(links.get(i).shard().index(), found.get(i));
      }
      return answers;
    } finally {
      links.forEach(execution.session::release);
    }
  }
}
