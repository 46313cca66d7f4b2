package dev.averti.sql;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A name that stands where a table's could, in text that is not parsed. */
public record TableName(Span span, @Nullable String database, String name, Use use) {
  /** What the text may do to the table. */
  public enum Use {
    READ,
    /** It changes its rows or its definition. */
    CHANGE,
    INSERT
  }

  private static final Set<String> BEFORE_TABLE =
      Keywords.words(
          """
          DELETE FROM HANDLER INSERT JOIN REFERENCES REPLACE STRAIGHT_JOIN TABLE TABLES TRUNCATE
          UPDATE USING
          """);
  private static final Set<String> OPTIONS =
      Keywords.words("( { . DELAYED EXISTS HIGH_PRIORITY IF IGNORE INTO LOW_PRIORITY NOT");

  /** Options that are not reserved, and so may be tables too. */
  private static final Set<String> DOUBTFUL = Keywords.words("OJ QUICK");

  private static final Set<String> AFTER_TABLES =
      Keywords.words("; GROUP HAVING LIMIT ORDER SELECT SET VALUES WHERE");
  private static final Set<String> INSERTING = Keywords.words("INSERT LOAD REPLACE");
  private static final Set<String> CHANGING =
      Keywords.words("ALTER CREATE DELETE DROP RENAME TRUNCATE UPDATE");

  /** The name, with or without its database, that starts at a token. */
  public static TableName at(Sql sql, int index) {
    return at(sql, index, Use.READ);
  }

  private static TableName at(Sql sql, int index, Use use) {
    return sql.at(index + 1).is(".")
        ? new TableName(
            new Span(index, index + 3), sql.at(index).name(), sql.at(index + 2).name(), use)
        : new TableName(new Span(index, index + 1), null, sql.at(index).name(), use);
  }

  /** Whether a statement that changes rows or tables starts at a token. */
  public static boolean startsWrite(Sql sql, int index) {
    String word = keyword(sql, index);
    boolean function = sql.at(index + 1).is("(") && !word.equals("UPDATE");
    return (INSERTING.contains(word) || CHANGING.contains(word)) && !function;
  }

  /** The word, unless it is a name or part of such a phrase as FOR UPDATE or ON DELETE. */
  private static String keyword(Sql sql, int index) {
    Token before = sql.at(index - 1);
    String word = sql.at(index).word();
    boolean phrase =
        (word.equals("UPDATE") || word.equals("DELETE"))
            && (before.is("ON")
                || before.is("KEY")
                || (before.is("FOR") && !sql.has(0, "SET", "STATEMENT")));
    return before.is(".") || phrase ? "" : word;
  }

  /** Every table that the text names, and perhaps some names that are no table's. */
  public static List<TableName> scan(Sql sql) {
    List<TableName> names = new ArrayList<>();
    BitSet listing = new BitSet();
    int depth = 0;
    boolean expected = false;
    Use use = Use.READ;
    int verbDepth = 0;
    for (int i = 0; i < sql.size(); i++) {
      Token token = sql.at(i);
      String word = keyword(sql, i);
      boolean named =
          expected && token.isName() && !Keywords.isReserved(token) && !OPTIONS.contains(word);
      if (named) {
        names.add(at(sql, i, sql.at(i - 1).is("REFERENCES") ? Use.READ : use));
        use = use == Use.INSERT && !DOUBTFUL.contains(word) ? Use.READ : use;
      }
      if (token.is("(")) {
        listing.set(++depth, expected);
      } else if (token.is(")")) {
        depth = Math.max(0, depth - 1);
      } else if (AFTER_TABLES.contains(word) && !sql.at(i - 1).is("FOR")) {
        listing.clear(depth);
        boolean ofVerb = depth <= verbDepth && !sql.at(i - 1).is("CHARACTER");
        use = ofVerb && (use != Use.INSERT || token.is(";")) ? Use.READ : use;
      } else if (startsWrite(sql, i) && !named) {
        use = INSERTING.contains(word) && !sql.at(i - 1).is("OR") ? Use.INSERT : Use.CHANGE;
        verbDepth = depth;
      }
      boolean function = sql.at(i + 1).is("(") && word.matches("INSERT|REPLACE|TRUNCATE");
      if ((BEFORE_TABLE.contains(word) && !function) || startsIndexedTable(sql, i)) {
        listing.set(depth);
        expected = true;
      } else if (!expected || !(OPTIONS.contains(word) || DOUBTFUL.contains(word))) {
        expected = token.is(",") && listing.get(depth);
      }
    }
    return names;
  }

  /** The ON of CREATE INDEX or DROP INDEX, which at most six words part from INDEX. */
  private static boolean startsIndexedTable(Sql sql, int index) {
    for (int i = index - 1; sql.at(index).is("ON") && i >= index - 7 && sql.at(i).isName(); i--) {
      if (sql.at(i).is("INDEX")) {
        return true;
      }
    }
    return false;
  }
}
