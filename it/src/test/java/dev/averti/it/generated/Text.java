package dev.averti.it.generated;

import dev.averti.it.kit.Call;
import dev.averti.it.kit.Parameter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A statement as it is sent.
 *
 * @param parameters as in a case file's {@code with} note
 */
record Text(String sql, List<String> parameters) {
  private static final Pattern BINDABLE = Pattern.compile("«(.*?)»");

  /** Marks a literal in a generated statement as one that may be sent as a parameter. */
  static String bindable(String literal) {
    return "«" + literal + "»";
  }

  /** Either writes the marked literals in, or makes parameters of them. */
  static Text of(String marked, boolean prepared) {
    List<String> parameters = new ArrayList<>();
    String sql =
        BINDABLE
            .matcher(marked)
            .replaceAll(
                literal -> {
                  if (!prepared) {
                    return Matcher.quoteReplacement(literal.group(1));
                  }
                  parameters.add(setter(literal.group(1)));
                  return "?";
                });
    return new Text(sql, parameters);
  }

  private static String setter(String literal) {
    if (literal.equals("NULL")) {
      return "Null";
    } else if (literal.startsWith("x'")) {
      return "Bytes " + literal.substring(1);
    } else if (literal.endsWith("e0")) {
      return "Double " + literal;
    }
    return literal.matches("-?\\d+\\.\\d+") ? "BigDecimal " + literal : literal;
  }

  List<Parameter> setters() {
    return Parameter.parseList(String.join(", ", parameters));
  }

  Call call() {
    return parameters.isEmpty() ? Call.plain(sql) : Call.prepared(sql, setters());
  }

  /** As a step of a case file. */
  @Override
  public String toString() {
    return parameters.isEmpty() ? sql : sql + "\n> with " + String.join(", ", parameters);
  }
}
