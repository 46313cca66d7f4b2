package dev.averti.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** Values as SQL. Hexadecimal reads the same under every sql_mode, and cannot end its quotes. */
public final class Literals {
  private Literals() {}

  public static String bytes(byte[] value) {
    return "x'" + HexFormat.of().formatHex(value) + "'";
  }

  public static String text(String value) {
    return "_utf8mb4 " + bytes(value.getBytes(UTF_8));
  }
}
