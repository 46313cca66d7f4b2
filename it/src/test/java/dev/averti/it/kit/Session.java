package dev.averti.it.kit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.it.kit.Call.Client;
import dev.averti.it.kit.Outcome.Counts;
import dev.averti.it.kit.Outcome.Failure;
import dev.averti.it.kit.Outcome.Rows;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A connection to each side of a {@link Twin}, on which the same things are done and compared. */
public final class Session implements AutoCloseable {
  private final Twin twin;
  private final Client sharded;
  private final Client reference;

  Session(Twin twin, Connection sharded, Connection reference) {
    this.twin = twin;
    this.sharded = new Client(sharded);
    this.reference = new Client(reference);
  }

  /** Does any JDBC work on both sides, and returns the outcome on which they agree. */
  public Outcome compare(Comparison comparison, Call call) {
    Outcome actual = call.outcomeOn(sharded);
    comparison.assertSame(actual, call.outcomeOn(reference));
    return actual;
  }

  /** Runs a statement on both sides, with notes as in a case file. */
  public void check(String sql, String... notes) throws IOException, SQLException {
    check(new Step(sql, List.of(notes)));
  }

  void check(Step written) throws IOException, SQLException {
    Step step = new Step(written.sql().replace("$db", twin.cluster().name()), written.notes());
    List<Call> calls = step.calls();
    for (int i = 0; i < calls.size(); i++) {
      try {
        check(step, calls.get(i), step.explanations().get(i));
      } catch (AssertionError e) {
        String run = calls.size() > 1 ? "Run " + (i + 1) + " of: " : "";
        throw new AssertionError(run + step.sql() + "\n" + e.getMessage(), e);
      }
    }
  }

  private void check(Step step, Call call, Call explanation) throws IOException, SQLException {
    twin.wiretap().drain();
    Outcome actual = call.outcomeOn(sharded);
    Set<String> reached = twin.wiretap().drain();
    // What is refused is not run on the reference, so any change shows when tables are compared.
    if (step.has("cross-shard")) {
      assertThat(actual).matches(Outcome::isCrossShardRefusal, "a cross-shard refusal");
    } else if (step.has("refused")) {
      assertThat(actual).matches(Outcome::isRefusal, "a refusal");
    } else if (!(step.has("or-refused") && actual.isRefusal())) {
      Outcome expected = call.outcomeOn(reference);
      checkTheCaseItself(step, expected, twin.reference().server().isMariaDb());
      step.comparison().assertSame(actual, expected);
      if (step.value("shards").isPresent()) {
        int limit = Integer.parseInt(step.value("shards").get());
        assertThat(reached).as("shards reached").hasSizeLessThanOrEqualTo(limit);
        if (step.isExplainable() && !(actual instanceof Failure)) {
          assertThat(shardsIn(explanation))
              .as("shards in EXPLAIN SHARDS")
              .hasSizeLessThanOrEqualTo(limit)
              .containsAll(reached);
        }
      }
    }
  }

  /** Without this, a mistyped case would pass by failing alike on both sides. */
  static void checkTheCaseItself(Step step, Outcome expected, boolean mariaDb) {
    if (step.has("mysql-only") && mariaDb) {
      return;
    }
    int error = expected instanceof Failure failure ? failure.exception().getErrorCode() : -1;
    assertThat(String.valueOf(error))
        .withFailMessage("The case is wrong: the reference server gives %s", expected)
        .isEqualTo(step.value("error").orElse("-1"));
    step.value("gives")
        .ifPresent(value -> assertThat(text(expected)).as("the case's value").isEqualTo(value));
  }

  private static String text(Outcome outcome) {
    if (outcome instanceof Rows rows) {
      return rows.rows().isEmpty() ? "nothing" : String.join(" | ", rows.texts());
    }
    return "count " + ((Counts) outcome).counts().toString().replaceAll("[\\[\\]]", "");
  }

  private Set<String> shardsIn(Call explanation) throws SQLException {
    // On a connection of its own, so that the session's warnings and counts stay as they are.
    try (Client client = new Client(twin.cluster().connect())) {
      Rows plan = (Rows) explanation.run(client);
      int column = plan.columns().stream().map(Outcome.Column::label).toList().indexOf("shard");
      Set<String> shards = new TreeSet<>();
      plan.rows().forEach(row -> shards.add(row.get(column).text()));
      shards.remove("NULL");
      return shards;
    }
  }

  @Override
  public void close() throws SQLException {
    try (reference) {
      sharded.close();
    }
  }
}
