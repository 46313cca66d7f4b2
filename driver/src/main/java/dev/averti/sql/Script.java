package dev.averti.sql;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Cuts a script into statements as the {@code mysql} client does, holding one at a time. */
public final class Script {
  private static final Pattern DELIMITER = Pattern.compile("(?i)\\s*delimiter\\s+(\\S+)\\s*");

  private final BufferedReader reader;
  private final StringBuilder statement = new StringBuilder();
  private String delimiter = ";";
  private String line = "";
  private int at;
  private int lineNumber;
  private int firstLine;

  /** The quote that is open, a star inside a comment, or zero. */
  private char open;

  public Script(Reader reader) {
    this.reader = new BufferedReader(reader);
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
    return firstLine == 0 ? null : statement.toString().strip();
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
      return c == '\\' && open != '`' ? 2 : 1;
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
    for (String read = reader.readLine(); read != null; read = reader.readLine()) {
      String text = ++lineNumber == 1 && read.startsWith("\uFEFF") ? read.substring(1) : read;
      Matcher command = DELIMITER.matcher(text);
      if (firstLine > 0 || open != 0 || !command.matches()) {
        line = text + "\n";
        at = 0;
        return true;
      }
      delimiter = command.group(1);
    }
    return false;
  }
}
