package dev.averti.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.averti.support.Names;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One word, literal or symbol, with the white space and comments before it. */
public final class Token {
  /** What a token is. */
  public enum Kind {
    WORD,
    QUOTED_NAME,
    STRING,
    NUMBER,
    /** A hexadecimal or bit literal. */
    BYTES,
    PARAMETER,
    USER_VARIABLE,
    SYSTEM_VARIABLE,
    SYMBOL,
    /** The rest of the text, from something malformed, such as a quote that does not close. */
    UNREADABLE,
    /** Follows the last token, and carries the comments after it. */
    END
  }

  /** The slot of a token that is the same in every statement that shares its plan. */
  public static final int FIXED = -1;

  private static final int LONGEST_DECIMAL = 66;
  private static final int LONGEST_LABEL_BYTES = 255;
  private static final List<String> CHARACTERS =
      IntStream.range(0, 128).mapToObj(Character::toString).toList();

  private final Kind kind;
  private final String source;
  private final int start;
  private final int end;
  private final int slot;
  private final int lead;
  private final boolean backslashEscapes;
  private List<Token> labelOf = List.of();
  private @Nullable String word;

  /** A negative {@code lead} says that what precedes the token must not be copied with it. */
  Token(Kind kind, String source, int lead, int start, int end, int slot, boolean escapes) {
    this.kind = kind;
    this.source = source;
    this.lead = lead;
    this.start = start;
    this.end = end;
    this.slot = slot;
    this.backslashEscapes = escapes;
  }

  /** An alias that spells these tokens, as the label of an unnamed column does. */
  static Token label(List<Token> tokens) {
    StringBuilder label = new StringBuilder();
    for (int i = 0; i < tokens.size() && label.length() <= LONGEST_LABEL_BYTES; i++) {
      label.append(i == 0 ? "" : tokens.get(i).lead()).append(tokens.get(i).text());
    }
    String text = alias(label);
    Token alias = new Token(Kind.QUOTED_NAME, text, -1, 0, text.length(), FIXED, false);
    alias.labelOf = tokens;
    return alias;
  }

  /** The quoted alias that names a column as the server does after this text, cut as it cuts it. */
  public static String alias(CharSequence expression) {
    CharBuffer characters = CharBuffer.wrap(expression);
    UTF_8.newEncoder().encode(characters, ByteBuffer.allocate(LONGEST_LABEL_BYTES), true);
    return Names.quote(characters.flip().toString());
  }

  /** This token after one space, for a place where it has a new neighbour. */
  Token spaced() {
    Token spaced = new Token(kind, source, -1, start, end, slot, backslashEscapes);
    spaced.labelOf = labelOf;
    return spaced;
  }

  /** The tokens that this alias spells; empty for all but a {@link #label}. */
  public List<Token> labelOf() {
    return labelOf;
  }

  public Kind kind() {
    return kind;
  }

  /**
   * Where an execution finds this token's value: a parameter's number from zero, or a literal's
   * place among the tokens of the statement being run. Otherwise {@link #FIXED}.
   */
  public int slot() {
    return slot;
  }

  public int start() {
    return start;
  }

  public int end() {
    return end;
  }

  public String text() {
    return source.substring(start, end);
  }

  /** The space and comments before the token. */
  public String lead() {
    return lead < 0 ? " " : source.substring(lead, start);
  }

  /** A word in upper case, or a symbol; empty for other kinds, so that it matches no keyword. */
  public String word() {
    String known = word;
    if (known == null) {
      known =
          switch (kind) {
            case WORD -> upper(text());
            case SYMBOL -> end - start == 1 ? CHARACTERS.get(source.charAt(start)) : text();
            default -> "";
          };
      word = known;
    }
    return known;
  }

  /**
   * Only ASCII letters have a case in keywords. Java would make SS of a sharp s, and I of a dotless
   * i.
   */
  static String upper(String word) {
    char[] letters = word.toCharArray();
    for (int i = 0; i < letters.length; i++) {
      letters[i] = upper(letters[i]);
    }
    return new String(letters);
  }

  private static char upper(char c) {
    return c >= 'a' && c <= 'z' ? (char) (c - 'a' + 'A') : c;
  }

  public boolean is(String wordOrSymbol) {
    boolean same =
        end - start == wordOrSymbol.length() && (kind == Kind.WORD || kind == Kind.SYMBOL);
    for (int i = start; same && i < end; i++) {
      same = upper(source.charAt(i)) == upper(wordOrSymbol.charAt(i - start));
    }
    return same;
  }

  /** Whether it is a literal other than a word, or a parameter. */
  boolean isLiteral() {
    return kind == Kind.NUMBER
        || kind == Kind.STRING
        || kind == Kind.BYTES
        || kind == Kind.PARAMETER;
  }

  /** What it adds to the depth of parentheses. */
  public int nesting() {
    return is("(") ? 1 : is(")") ? -1 : 0;
  }

  public boolean isName() {
    return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
  }

  /** A name, string or variable without its quotes and at signs. */
  public String name() {
    int from = start;
    while (from < end && source.charAt(from) == '@') {
      from++;
    }
    char first = from < end ? source.charAt(from) : ' ';
    return kind != Kind.SYMBOL && kind != Kind.UNREADABLE && "`'\"[".indexOf(first) >= 0
        ? unquote(from)
        : source.substring(from, end);
  }

  /** A literal as the server reads it: a Long, BigDecimal, Double, String or byte array. */
  public Object value() {
    return switch (kind) {
      case NUMBER -> isFloat() ? Double.valueOf(text()) : exact(text());
      case BYTES -> bytes(text());
      default -> name();
    };
  }

  /** Whether it is a number with an exponent, or with more digits than a DECIMAL has. */
  public boolean isFloat() {
    boolean is = kind == Kind.NUMBER && end - start > LONGEST_DECIMAL;
    for (int i = start; kind == Kind.NUMBER && !is && i < end; i++) {
      is = upper(source.charAt(i)) == 'E';
    }
    return is;
  }

  private static Object exact(String text) {
    if (text.length() <= 18 && text.indexOf('.') < 0) {
      return Long.valueOf(text);
    }
    return new BigDecimal(text);
  }

  private static byte[] bytes(String text) {
    boolean quoted = text.endsWith("'");
    String digits = text.substring(2, text.length() - (quoted ? 1 : 0));
    if (Character.toLowerCase(text.charAt(quoted ? 0 : 1)) == 'b') {
      byte[] bytes = new byte[(digits.length() + 7) / 8];
      for (int bit = 0; bit < digits.length(); bit++) {
        int digit = digits.charAt(digits.length() - 1 - bit) - '0';
        bytes[bytes.length - 1 - bit / 8] |= (byte) (digit << (bit % 8));
      }
      return bytes;
    }
    return HexFormat.of().parseHex(digits.length() % 2 == 0 ? digits : "0" + digits);
  }

  private String unquote(int from) {
    char quote = source.charAt(end - 1);
    StringBuilder text = new StringBuilder(end - from);
    for (int i = from + 1; i < end - 1; i++) {
      char c = source.charAt(i);
      if (c == quote) {
        i++;
      } else if (c == '\\' && backslashEscapes) {
        c = source.charAt(++i);
        if (c == '%' || c == '_') {
          text.append('\\');
        }
        int named = "0bnrtZ".indexOf(c);
        c = named < 0 ? c : "\0\b\n\r\t\032".charAt(named);
      }
      text.append(c);
    }
    return text.toString();
  }

  @Override
  public String toString() {
    return text();
  }
}
