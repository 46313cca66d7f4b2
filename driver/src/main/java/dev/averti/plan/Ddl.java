package dev.averti.plan;

import dev.averti.sql.Keywords;
import dev.averti.sql.Sql;
import dev.averti.sql.TableName;
import dev.averti.sql.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The few words that say what a statement of DDL or table maintenance is about.
 *
 * @param object such as TABLE, VIEW or USER; TABLE for an index too
 * @param nameAt the token at which the first name starts
 * @param modifiers the words before the name, such as TEMPORARY, REPLACE and EXISTS
 */
record Ddl(Sql sql, String verb, String object, int nameAt, List<String> modifiers) {
  private static final Set<String> DEFINING = Keywords.words("ALTER CREATE DROP RENAME TRUNCATE");
  private static final Set<String> MAINTAINING =
      Keywords.words("ANALYZE CHECK CHECKSUM OPTIMIZE REPAIR");
  private static final Set<String> MODIFIERS =
      Keywords.words(
          """
          ( ) = AGGREGATE ALGORITHM DEFINER FULLTEXT IGNORE INVOKER LOCAL NO_WRITE_TO_BINLOG OFFLINE
          ONLINE OR REPLACE SECURITY SPATIAL SQL TEMPORARY UNIQUE VECTOR
          """);

  /** Null for any other statement. */
  static @Nullable Ddl of(Sql sql) {
    String verb = sql.at(0).word();
    if (!DEFINING.contains(verb) && !MAINTAINING.contains(verb)) {
      return null;
    }
    if (verb.equals("TRUNCATE")) {
      return new Ddl(sql, verb, "TABLE", sql.at(1).is("TABLE") ? 2 : 1, List.of());
    }
    List<String> modifiers = new ArrayList<>();
    int at = 1;
    for (; at < sql.size() && isModifier(sql, at); at++) {
      modifiers.add(sql.at(at - 1).is("=") ? "" : sql.at(at).word());
    }
    String object = sql.at(at++).word();
    if (sql.has(at, "IF", "EXISTS") || sql.has(at, "IF", "NOT", "EXISTS")) {
      at += sql.has(at + 1, "NOT") ? 3 : 2;
      modifiers.add("EXISTS");
    }
    at = object.equals("INDEX") ? sql.find("ON") + 1 : at;
    object =
        object.matches("INDEX|TABLES") ? "TABLE" : object.equals("SCHEMA") ? "DATABASE" : object;
    boolean other =
        object.equals("PREPARE") || (MAINTAINING.contains(verb) && !object.matches("TABLE|VIEW"));
    return other ? null : new Ddl(sql, verb, object, at, List.copyOf(modifiers));
  }

  /** In {@code DEFINER = name@host} the host lexes as a variable. */
  private static boolean isModifier(Sql sql, int at) {
    return MODIFIERS.contains(sql.at(at).word())
        || sql.at(at - 1).is("=")
        || sql.at(at).kind() == Token.Kind.USER_VARIABLE;
  }

  TableName name() {
    return TableName.at(sql, nameAt);
  }

  /** The names of a statement that takes a list; for RENAME, the old and the new ones. */
  List<TableName> names() {
    List<TableName> names = new ArrayList<>(List.of(name()));
    for (int i = name().span().to(); i < sql.size() && !isDefinition(); i++) {
      boolean more = sql.at(i).is(",") || (verb.equals("RENAME") && sql.at(i).is("TO"));
      if (more) {
        names.add(TableName.at(sql, i + 1));
        i = names.get(names.size() - 1).span().to() - 1;
      } else if (!verb.equals("RENAME")) {
        break;
      }
    }
    return names;
  }

  /** Whether it creates or alters one object. */
  boolean isDefinition() {
    return verb.matches("CREATE|ALTER") || (verb.equals("DROP") && sql.at(nameAt - 1).is("ON"));
  }

  boolean isMaintenance() {
    return MAINTAINING.contains(verb);
  }

  boolean isProgram() {
    return object.matches("EVENT|FUNCTION|PROCEDURE|TRIGGER");
  }

  boolean isTemporary() {
    return modifiers.contains("TEMPORARY");
  }

  /** The index at which these words first stand after the name, or -1. */
  int after(String... words) {
    for (int i = name().span().to(); i < sql.size(); i++) {
      if (sql.has(i, words) && !sql.at(i - 1).is(".")) {
        return i;
      }
    }
    return -1;
  }
}
