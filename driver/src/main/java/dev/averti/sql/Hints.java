package dev.averti.sql;

import dev.averti.support.Errors;
import dev.averti.support.Freshness;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a statement's leading {@code shard:} comments say.
 *
 * @param key the only key whose rows it touches, as text or bytes
 * @param on the shard to send it to as it is
 * @param scatter whether it may go to every shard, whatever the URL says
 * @param nonAtomic whether its shards may each commit on their own
 * @param read how far behind the primary it may read
 */
public record Hints(
    @Nullable Object key,
    @Nullable String on,
    boolean scatter,
    boolean nonAtomic,
    @Nullable Freshness read) {

  public static final Hints NONE = new Hints(null, null, false, false, null);

  private static final List<String> NAMES = List.of("key", "on", "scatter", "non-atomic", "read");
  private static final String MARK = "\\s*+shard:";
  private static final Pattern COMMENT =
      Pattern.compile("(?:--|#)[^\n]*|/\\*(" + MARK + ")?(.*?)(?:\\*/|\\z)", Pattern.DOTALL);
  private static final Pattern LEADING =
      Pattern.compile("^(?:\\s*/\\*" + MARK + ".*?\\*/)+", Pattern.DOTALL);
  private static final Pattern HINT =
      Pattern.compile(
          "\\G[\\s,]*+([^\\s,=]++)(?:\\s*+=\\s*+([xX]?(?:'[^']*+')++|[^\\s,']++))?[\\s,]*+");

  public static Hints of(Sql sql) throws SQLException {
    Hints hints = NONE;
    Matcher comment = COMMENT.matcher(sql.preamble());
    while (comment.find()) {
      if (comment.group(1) != null) {
        hints = hints.with(comment.group(2), sql.dialect());
      }
    }
    if (hints.key != null && hints.on != null) {
      throw Errors.refused("A statement has both the hints key= and on=. Keep one.");
    }
    return hints;
  }

  /** A statement's text without the hints that it begins with. */
  public static String strip(String text) {
    return LEADING.matcher(text).replaceFirst("");
  }

  private Hints with(String list, Dialect dialect) throws SQLException {
    Hints hints = this;
    Matcher hint = HINT.matcher(list);
    int read = 0;
    while (hint.find()) {
      hints = hints.with(hint.group(1), hint.group(2), dialect);
      read = hint.end();
    }
    if (read == 0 || read < list.length()) {
      throw Errors.refused(
          "A shard hint cannot be read. Write it as /* shard: key=42 */, /* shard: key='a b' */"
              + " or /* shard: on=s1 */.");
    }
    return hints;
  }

  private Hints with(String name, @Nullable String value, Dialect dialect) throws SQLException {
    if (!NAMES.contains(name)) {
      throw Errors.refused(
          "Unknown shard hint '" + Names.shortened(name) + "'." + Names.suggestion(name, NAMES));
    }
    boolean flag = name.equals("scatter") || name.equals("non-atomic");
    if (flag != (value == null)) {
      throw Errors.refused(
          "The shard hint '" + name + (flag ? "' takes no value." : "' needs a value."));
    }
    if (value == null) {
      return new Hints(
          key, on, scatter || name.equals("scatter"), nonAtomic || name.equals("non-atomic"), read);
    }
    if (name.equals("read")) {
      Freshness freshness = Freshness.parse(value);
      if (freshness == null) {
        throw Errors.refused(
            "The shard hint 'read' takes primary, session, eventual or a bound such as"
                + " bounded:5s.");
      }
      return new Hints(key, on, scatter, nonAtomic, freshness);
    }
    if ((name.equals("key") ? key : on) != null) {
      throw Errors.refused("The shard hint '" + name + "' is given twice.");
    }
    Object given = value(name, value, dialect);
    return name.equals("key")
        ? new Hints(given, on, scatter, nonAtomic, read)
        : new Hints(key, given instanceof String text ? text : value, scatter, nonAtomic, read);
  }

  /** A value is one whole literal, or else text as it stands. */
  private static Object value(String name, String text, Dialect dialect) throws SQLException {
    Sql sql = Sql.fixed(text, dialect);
    Token token = sql.at(0);
    boolean quoted = text.endsWith("'") || text.startsWith("\"");
    boolean literal = token.kind() == Token.Kind.BYTES || (quoted && !sql.isCutShort());
    if (literal && token.text().equals(text)) {
      return token.value();
    } else if (quoted) {
      throw Errors.refused(
          "The value of the shard hint '"
              + name
              + "' is not one whole literal. Write it as 'a b' or x'6162'.");
    }
    return text;
  }
}
