package dev.averti.map;

/** Text that is not a valid map. The message is one line, and never holds a password. */
public final class InvalidMapException extends Exception {
  private static final long serialVersionUID = 1L;

  InvalidMapException(int line, String cause) {
    super("line " + line + ": " + cause);
  }
}
