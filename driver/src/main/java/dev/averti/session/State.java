package dev.averti.session;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a statement expects of its physical connection.
 *
 * @param variables literals by name, as in {@code @`x`} or {@code @@sql_mode}; any other variable
 *     is as a new connection has it
 * @param database on home, if it is not the logical database
 * @param networkTimeout in milliseconds, if it is not the URL's
 */
public record State(
    boolean autoCommit,
    boolean readOnly,
    Map<String, String> variables,
    @Nullable String database,
    @Nullable Integer networkTimeout) {

  static final State NEW = new State(true, false, Map.of(), null, null);

  public State withAutoCommit(boolean on) {
    return on == autoCommit ? this : new State(on, readOnly, variables, database, networkTimeout);
  }

  public State withReadOnly(boolean on) {
    return on == readOnly ? this : new State(autoCommit, on, variables, database, networkTimeout);
  }

  /** With a variable set to a literal, or for null, back as a new connection has it. */
  public State with(String variable, @Nullable String literal) {
    if (literal == null
        ? !variables.containsKey(variable)
        : literal.equals(variables.get(variable))) {
      return this;
    }
    Map<String, String> changed = new HashMap<>(variables);
    changed.compute(variable, (name, old) -> literal);
    return new State(
        autoCommit, readOnly, Collections.unmodifiableMap(changed), database, networkTimeout);
  }

  public State withDatabase(@Nullable String name) {
    return new State(autoCommit, readOnly, variables, name, networkTimeout);
  }

  public State withNetworkTimeout(@Nullable Integer millis) {
    return new State(autoCommit, readOnly, variables, database, millis);
  }
}
