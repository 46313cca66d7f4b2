package dev.averti.plan;

import dev.averti.sql.Sql;
import dev.averti.sql.Token;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A statement about the session or its transaction, which belongs to no one shard. */
public sealed interface Control extends Action {
  /** BEGIN or START TRANSACTION; its text goes to each shard that the transaction comes to use. */
  record Begin(String sql, boolean readOnly, boolean snapshot) implements Control {}

  /** COMMIT or ROLLBACK. */
  record End(boolean commit, boolean chain, boolean release) implements Control {}

  /** SAVEPOINT. */
  record SetSavepoint(String name) implements Control {}

  /** ROLLBACK TO. */
  record RollbackTo(String name) implements Control {}

  /** RELEASE SAVEPOINT. */
  record ReleaseSavepoint(String name) implements Control {}

  /** SET TRANSACTION, which holds for the next transaction only. */
  record NextTransaction(String sql) implements Control {}

  /** USE. */
  record Use(String database) implements Control {}

  /** SHOW WARNINGS or SHOW ERRORS, or their count. */
  record ShowWarnings(boolean errorsOnly, boolean count, int offset, int limit)
      implements Control {}

  /** The statement as one of these, or null. */
  static @Nullable Control of(Sql sql) {
    return Grammar.read(sql);
  }

  /** These statements are regular, so patterns over their words read them. */
  final class Grammar {
    private static final String ACCESS = "READ (?:ONLY|WRITE)";
    private static final String LEVEL =
        "ISOLATION LEVEL (?:READ (?:UN)?COMMITTED|REPEATABLE READ|SERIALIZABLE)";
    private static final Pattern BEGIN =
        Pattern.compile(
            "BEGIN(?: WORK)?|START TRANSACTION(?:(?: ,)? (?:WITH CONSISTENT SNAPSHOT|"
                + ACCESS
                + ")){0,3}");
    private static final Pattern END =
        Pattern.compile(
            "(COMMIT|ROLLBACK)(?: WORK)?(?:( AND CHAIN)| AND NO CHAIN)?(?:( RELEASE)| NO RELEASE)?");
    private static final Pattern ROLLBACK_TO =
        Pattern.compile("ROLLBACK(?: WORK)? TO(?: SAVEPOINT)? \\S+");
    private static final Pattern NEXT =
        Pattern.compile(
            "SET TRANSACTION (?:"
                + LEVEL
                + "|"
                + ACCESS
                + ")(?: , (?:"
                + LEVEL
                + "|"
                + ACCESS
                + "))?");
    private static final Pattern SHOW =
        Pattern.compile(
            "SHOW (COUNT \\( \\* \\) )?(WARNINGS|ERRORS)(?: LIMIT (?:(\\d{1,9}) , )?(\\d{1,9}))?");

    private Grammar() {}

    private static @Nullable Control read(Sql sql) {
      if (sql.size() > 16) {
        return null;
      }
      List<Token> tokens =
          sql.tokens().subList(0, sql.size()).stream().filter(token -> !token.is(";")).toList();
      String words =
          tokens.stream()
              .map(
                  t ->
                      t.kind() == Token.Kind.NUMBER
                          ? t.text()
                          : t.word().isEmpty() ? "_" : t.word())
              .collect(Collectors.joining(" "));
      Token last = sql.at(tokens.size() - 1);
      Matcher end = END.matcher(words);
      Matcher show = SHOW.matcher(words);
      if (BEGIN.matcher(words).matches()) {
        return new Begin(words, words.contains("ONLY"), words.contains("SNAPSHOT"));
      } else if (end.matches()) {
        return new End(end.group(1).equals("COMMIT"), end.group(2) != null, end.group(3) != null);
      } else if (NEXT.matcher(words).matches()) {
        return new NextTransaction(words);
      } else if (show.matches()) {
        return new ShowWarnings(
            show.group(2).equals("ERRORS"),
            show.group(1) != null,
            show.group(3) == null ? 0 : Integer.parseInt(show.group(3)),
            show.group(4) == null ? Integer.MAX_VALUE : Integer.parseInt(show.group(4)));
      } else if (!last.isName()) {
        return null;
      } else if (ROLLBACK_TO.matcher(words).matches()) {
        return new RollbackTo(last.name());
      } else if (tokens.size() == 3 && sql.has(0, "RELEASE", "SAVEPOINT")) {
        return new ReleaseSavepoint(last.name());
      } else if (tokens.size() == 2 && sql.has(0, "SAVEPOINT")) {
        return new SetSavepoint(last.name());
      }
      return tokens.size() == 2 && sql.has(0, "USE") ? new Use(last.name()) : null;
    }
  }
}
