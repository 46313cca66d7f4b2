package dev.averti.sql;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A name that stands where a table's could, in text that is not parsed. */
public record TableName(Span span, @Nullable String database, String name) {
  private static final Set<String> BEFORE_TABLE =
      Keywords.words(
          """
          DELETE FROM HANDLER INSERT INTO JOIN REFERENCES REPLACE STRAIGHT_JOIN TABLE TABLES
          TRUNCATE UPDATE USING
          """);
  private static final Set<String> OPTIONS =
      Keywords.words("( { DELAYED EXISTS HIGH_PRIORITY IF IGNORE LOW_PRIORITY NOT OJ QUICK");
  private static final Set<String> AFTER_TABLES =
      Keywords.words("; GROUP HAVING LIMIT ORDER SELECT SET VALUES WHERE");

  /** The name, with or without its database, that starts at a token. */
  public static TableName at(Sql sql, int index) {
    return sql.at(index + 1).is(".")
        ? new TableName(new Span(index, index + 3), sql.at(index).name(), sql.at(index + 2).name())
        : new TableName(new Span(index, index + 1), null, sql.at(index).name());
  }

  /** Every table that the text names, and perhaps some names that are no table's. */
  public static List<TableName> scan(Sql sql) {
    List<TableName> names = new ArrayList<>();
    BitSet listing = new BitSet();
    int depth = 0;
    boolean expected = false;
    for (int i = 0; i < sql.size(); i++) {
      Token token = sql.at(i);
      String word = sql.at(i - 1).is(".") ? "" : token.word();
      if (token.is("(")) {
        listing.set(++depth, expected);
      } else if (token.is(")")) {
        depth = Math.max(0, depth - 1);
      } else if (AFTER_TABLES.contains(word) && !sql.at(i - 1).is("FOR")) {
        listing.clear(depth);
      }
      if (BEFORE_TABLE.contains(word)) {
        listing.set(depth);
        expected = true;
      } else if (!expected || !OPTIONS.contains(word)) {
        if (expected && token.isName() && !Keywords.isReserved(token)) {
          names.add(at(sql, i));
        }
        expected = token.is(",") && listing.get(depth);
      }
    }
    return names;
  }
}
