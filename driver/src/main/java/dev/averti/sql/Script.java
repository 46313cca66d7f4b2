package dev.averti.sql;

import java.io.IOException;
import java.io.Reader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a script into statements as the {@code mysql} client does, holding one at a time. Unlike
 * that client, it keeps a carriage return, which may be part of a value.
 */
public final class Script {
  private static final Pattern DELIMITER = Pattern.compile("(?i)\\s*delimiter\\s+(\\S+)\\s*");

  private final Reader reader;
  private final char[] buffer = new char[1 << 16];
  private int buffered;
  private int taken;
  private boolean backslashEscapes = true;
  private final StringBuilder statement = new StringBuilder();
  private String delimiter = ";";
  private String line = "";
  private int at;
  private int lineNumber;
  private int firstLine;

  /** The quote that is open, a star inside a comment, or zero. */
  private char open;

  public Script(Reader reader) {
    this.reader = reader;
  }

  /** Says how strings are written from the next statement on, as the session's mode has it. */
  public void backslashEscapes(boolean on) {
    backslashEscapes = on;
  }

  /** The line on which the last statement began. */
  public int line() {
    return firstLine;
  }

  /** The next statement without its delimiter, or null after the last. */
  public @Nullable String next() throws IOException {
    statement.setLength(0);
    firstLine = 0;
    while (at < line.length() || readLine()) {
      if (open == 0 && line.startsWith(delimiter, at)) {
        at += delimiter.length();
        if (firstLine > 0) {
          break;
        }
        statement.setLength(0);
      } else {
        int end = Math.min(at + step(), line.length());
        statement.append(line, at, end);
        at = end;
      }
    }
    return firstLine == 0 ? null : statement.toString().trim();
  }

  /** Notes what the text at the cursor opens or closes, and returns its length. */
  private int step() {
    char c = line.charAt(at);
    if (open == '*') {
      open = line.startsWith("*/", at) ? 0 : open;
      return open == 0 ? 2 : 1;
    }
    if (open != 0) {
      open = c == open ? 0 : open;
      return c == '\\' && open != '`' && backslashEscapes ? 2 : 1;
    }
    if (c == '#' || (line.startsWith("--", at) && line.charAt(at + 2) <= ' ')) {
      return line.length() - at;
    }
    if (line.startsWith("/*", at) && !line.startsWith("/*!", at) && !line.startsWith("/*M!", at)) {
      open = '*';
      return 2;
    }
    open = c == '\'' || c == '"' || c == '`' ? c : 0;
    firstLine = firstLine == 0 && c > ' ' ? lineNumber : firstLine;
    return 1;
  }

  private boolean readLine() throws IOException {
    for (String text = rawLine(); !text.isEmpty(); text = rawLine()) {
      lineNumber++;
      Matcher command = DELIMITER.matcher(text);
      if (firstLine > 0 || open != 0 || !command.matches()) {
        line = text.endsWith("\n") ? text : text + "\n";
        at = 0;
        return true;
      }
      delimiter = command.group(1);
    }
    return false;
  }

  /** The next line with its line feed, or nothing at the end. */
  private String rawLine() throws IOException {
    StringBuilder text = new StringBuilder();
    while (text.isEmpty() || text.charAt(text.length() - 1) != '\n') {
      if (taken >= buffered) {
        taken = 0;
        buffered = reader.read(buffer);
        if (buffered < 0) {
          break;
        }
      }
      int start = taken;
      while (taken < buffered && buffer[taken++] != '\n') {
        // The loop's condition moves to the end of the line, or of the buffer.
      }
      text.append(buffer, start, taken - start);
    }
    return text.toString();
  }
}
