package dev.averti.it.commit;

import dev.averti.examples.local.Relay.Step;
import java.util.List;
import java.util.stream.Stream;

/** The statements of both kinds of commit, as a relay finds them. */
final class Steps {
  static final String DECISION_ROW = "\nINSERT.*'atomic'";
  static final String END = "\nXA END";
  static final String PREPARE = "\nXA PREPARE";
  static final String DECISION = "'atomic'.*\ncommit";
  static final String SECOND_PHASE = "XA PREPARE.*\nXA COMMIT";

  static final String SAGA_ROW = "\nINSERT.*'saga'";
  static final String PART_ROW = "\nINSERT.*'part'";
  static final String FIRST_COMMIT = "'saga'.*\ncommit";
  static final String SECOND_COMMIT = "'part'.*\ncommit";

  static final List<Step> ATOMIC = around(DECISION_ROW, END, PREPARE, DECISION, SECOND_PHASE);
  static final List<Step> SAGA = around(SAGA_ROW, PART_ROW, FIRST_COMMIT, SECOND_COMMIT);

  private Steps() {}

  static Step before(String statement) {
    return new Step(statement, false);
  }

  static Step after(String statement) {
    return new Step(statement, true);
  }

  private static List<Step> around(String... statements) {
    return Stream.of(statements).flatMap(each -> Stream.of(before(each), after(each))).toList();
  }
}
