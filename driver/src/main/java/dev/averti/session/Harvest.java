package dev.averti.session;

import java.math.BigInteger;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Reads back what a statement has set on its connection, so that the session's others get it. */
public final class Harvest {
  public static final String INSERT_ID = "LAST_INSERT_ID()";
  public static final String ROW_COUNT = "ROW_COUNT()";
  public static final String FOUND_ROWS = "FOUND_ROWS()";

  private static final String TIMESTAMP = "@@timestamp";

  private Harvest() {}

  /** Reads these variables, and those of the three functions that are listed, in one round trip. */
  public static void run(
      Session session, Link link, List<String> variables, List<String> functions, Diagnostics into)
      throws SQLException {
    if (variables.isEmpty() && functions.isEmpty()) {
      return;
    }
    Map<String, String> values = Variables.read(link.connection(), variables, functions);
    for (String function : functions) {
      long value = new BigInteger(Objects.requireNonNull(values.get(function))).longValue();
      switch (function) {
        case ROW_COUNT -> into.rowCount = value;
        case FOUND_ROWS -> {
          into.foundRows = value;
          into.offset = 0;
        }
        default -> {
          into.insertId = value;
          link.noteInsertId(value);
        }
      }
    }
    State before = session.state();
    State state = before;
    State wire = link.wire.state();
    for (String name : variables) {
      String literal = Objects.requireNonNull(values.get(name));
      boolean on = literal.equals("1") || literal.equals("'ON'");
      if (name.equals("@@autocommit")) {
        state = state.withAutoCommit(on);
        wire = wire.withAutoCommit(on);
      } else if (name.matches("@@(tx|transaction)_read_only")) {
        state = state.withReadOnly(on);
        wire = wire.withReadOnly(on);
      } else {
        String value = name.equals(TIMESTAMP) && isTicking(link, literal) ? null : literal;
        link.wire.noteVariable(name, value);
        state = state.with(name, value);
      }
    }
    link.wire.noteModes(wire.autoCommit(), wire.readOnly());
    session.adopt(state.withAutoCommit(before.autoCommit()));
    if (state.autoCommit() != before.autoCommit()) {
      session.state(state);
    }
  }

  /** Unless it is set, the variable is the time now. */
  private static boolean isTicking(Link link, String read) throws SQLException {
    return !read.equals(
        Variables.read(link.connection(), List.of(TIMESTAMP), List.of()).get(TIMESTAMP));
  }
}
