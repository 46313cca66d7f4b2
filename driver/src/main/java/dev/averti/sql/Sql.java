package dev.averti.sql;

import dev.averti.sql.Token.Kind;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** SQL text and its tokens, the last of which is {@link Kind#END}. */
public record Sql(String text, Dialect dialect, List<Token> tokens, int parameterCount) {

  /** The most tokens in one statement: as many as this JVM's heap can plan. */
  public static final int MOST_TOKENS =
      (int) Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 512);

  Sql(String text, Dialect dialect, List<Token> tokens) {
    this(text, dialect, tokens, marksIn(tokens));
  }

  private static int marksIn(List<Token> tokens) {
    int marks = 0;
    for (Token token : tokens) {
      marks += token.kind() == Kind.PARAMETER ? 1 : 0;
    }
    return marks;
  }

  /** Reads a statement to be run. */
  public static Sql of(String text, Dialect dialect) {
    return new Sql(text, dialect, Lexer.lex(text, dialect, true, Integer.MAX_VALUE));
  }

  /** The same, but it refuses one with too many tokens before they fill the heap. */
  public static Sql bounded(String text, Dialect dialect) throws SQLException {
    List<Token> tokens = Lexer.lex(text, dialect, true, MOST_TOKENS);
    if (tokens.size() - 1 > MOST_TOKENS) {
      throw Errors.refused(
          "The statement has more than "
              + MOST_TOKENS
              + " words, values and symbols, which is all that this JVM has the memory to plan. Split it, or raise -Xmx.");
    }
    return new Sql(text, dialect, tokens);
  }

  /** Reads text whose literals never vary, such as a view's query or a routine's body. */
  public static Sql fixed(String text, Dialect dialect) {
    return new Sql(text, dialect, Lexer.lex(text, dialect, false, Integer.MAX_VALUE));
  }

  /** The text without its varying literals. Statements of one shape share one plan. */
  public String shape() {
    if (text.indexOf('\0') >= 0) {
      return "\0" + text;
    }
    StringBuilder shape = new StringBuilder(Math.min(text.length(), 8 * tokens.size()));
    int copied = 0;
    for (Token token : tokens) {
      if (token.slot() != Token.FIXED && token.kind() != Kind.PARAMETER) {
        shape
            .append(text, copied, token.start())
            .append('\0')
            .append(token.isFloat() ? 'F' : token.kind().name().charAt(0));
        copied = token.end();
      }
    }
    return shape.append(text, copied, text.length()).toString();
  }

  /** The token at an index, or the end for any index outside the statement. */
  public Token at(int index) {
    return tokens.get(index < 0 ? size() : Math.min(index, size()));
  }

  /** How many tokens come before the end. */
  public int size() {
    return tokens.size() - 1;
  }

  /** Whether these words stand in a row from the index on. */
  public boolean has(int index, String... words) {
    for (int i = 0; i < words.length; i++) {
      if (!at(index + i).is(words[i])) {
        return false;
      }
    }
    return true;
  }

  /** The index at which these words first stand in a row, or -1. */
  public int find(String... words) {
    for (int i = 0; i < size(); i++) {
      if (has(i, words)) {
        return i;
      }
    }
    return -1;
  }

  /** Whether it ends in text that could not be cut into tokens, and so may hide anything. */
  public boolean isCutShort() {
    return at(size() - 1).kind() == Kind.UNREADABLE;
  }

  /** Whether it is cut short at a comment, where Connector/J may bind a value that closes it. */
  public boolean mayHideMark() {
    return isCutShort() && at(size() - 1).text().matches("(?s)/\\*[^?]*+\\?.*+");
  }

  /** How many values the caller binds, which include any in comments that the server skips. */
  public int boundValues() {
    if (!mayHideMark()) {
      return parameterCount;
    }
    // Connector/J starts to look for them at the first word.
    List<Token> all = fixed(text, dialect.runningEveryComment()).tokens;
    return marksIn(all.stream().dropWhile(token -> token.kind() != Kind.WORD).toList());
  }

  /** The text before the first token, where hints stand. */
  public String preamble() {
    return text.substring(0, at(0).start());
  }

  /** The text from a token on, with the comments before it and the statement's hints. */
  public String textFrom(int index) {
    return preamble() + text.substring(at(index - 1).end());
  }

  /** All the tokens before the end. */
  public Span span() {
    return new Span(0, size());
  }

  /** The statements that semicolons part. One that defines a stored program takes all the rest. */
  public List<String> statements() {
    return statementSpans().stream()
        .map(span -> text.substring(startOf(span), at(span.to()).start()))
        .toList();
  }

  /** The text from one of the {@link #statements} on. */
  public String statementsFrom(int index) {
    return text.substring(startOf(statementSpans().get(index)));
  }

  private int startOf(Span statement) {
    return statement.from() == 0 ? 0 : at(statement.from() - 1).end();
  }

  private List<Span> statementSpans() {
    List<Span> spans = new ArrayList<>();
    int first = 0;
    for (int i = 0; i <= size(); i++) {
      if (i == size() || (at(i).is(";") && !definesProgram(first))) {
        if (i > first) {
          spans.add(new Span(first, i));
        }
        first = i + 1;
      }
    }
    return spans;
  }

  private boolean definesProgram(int first) {
    if (has(first, "BEGIN", "NOT", "ATOMIC")) {
      return true;
    }
    for (int i = first + 1; at(first).is("CREATE") || at(first).is("ALTER"); i++) {
      switch (at(i).word()) {
        case "PROCEDURE", "FUNCTION", "TRIGGER", "EVENT" -> {
          return true;
        }
        case "TABLE", "INDEX", "VIEW", "DATABASE", "SCHEMA", "USER", ";" -> {
          return false;
        }
        default -> {
          if (i >= size()) {
            return false;
          }
        }
      }
    }
    return false;
  }
}
