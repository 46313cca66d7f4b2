package dev.averti.rows;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.mysql.cj.CharsetMapping;
import com.mysql.cj.MysqlType;
import com.mysql.cj.result.Field;
import com.mysql.cj.util.StringUtils;
import dev.averti.support.Literals;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/** Reads a cell, the server's text for a value, by the type of its field. */
public final class Cells {
  private Cells() {}

  public static boolean isNumber(Field field) {
    MysqlType type = field.getMysqlType();
    // Connector/J calls a TINYINT(1) a BIT too, but only a real one comes as bytes.
    return field.getMysqlTypeId() != MysqlType.FIELD_TYPE_BIT
        && (type.isDecimal()
            || type == MysqlType.BIT
            || type == MysqlType.BOOLEAN
            || type == MysqlType.YEAR);
  }

  static boolean isApproximate(Field field) {
    return field.getMysqlTypeId() == MysqlType.FIELD_TYPE_DOUBLE || isFloat(field);
  }

  /** Whether its text may stand for more than one value. */
  public static boolean isInexact(Field field) {
    // Connector/J reports no decimals both for whole numbers and where they are unlimited.
    return isFloat(field) || (isApproximate(field) && field.getDecimals() > 0);
  }

  /** Whether the server prints only six of its digits. */
  public static boolean isFloat(Field field) {
    return field.getMysqlTypeId() == MysqlType.FIELD_TYPE_FLOAT;
  }

  public static boolean isText(Field field) {
    return switch (field.getMysqlType()) {
      case CHAR, VARCHAR, TINYTEXT, TEXT, MEDIUMTEXT, LONGTEXT, ENUM, SET, JSON -> true;
      default -> false;
    };
  }

  public static boolean isTemporal(Field field) {
    return switch (field.getMysqlType()) {
      case DATE, DATETIME, TIMESTAMP, TIME -> true;
      default -> false;
    };
  }

  /** The value as SQL. */
  public static String literal(Field field, byte @Nullable [] cell) {
    if (cell == null) {
      return "NULL";
    }
    if (isNumber(field)) {
      String number = new String(cell, US_ASCII);
      return isApproximate(field) && number.indexOf('e') < 0 && number.indexOf('E') < 0
          ? number + "e0"
          : number;
    }
    if (isTemporal(field)) {
      return "'" + new String(cell, US_ASCII) + "'";
    }
    if (field.getMysqlType() == MysqlType.BIT) {
      return new BigInteger(1, cell).toString();
    }
    String bytes = Literals.bytes(cell);
    if (!isText(field)) {
      return bytes;
    }
    String charset = charset(field);
    // Java's decoders lose some of the bytes that a server keeps, so the server converts.
    return charset.equals("utf8mb4")
        ? "_utf8mb4 " + bytes
        : "CONVERT(_" + charset + " " + bytes + " USING utf8mb4)";
  }

  /** A character set in which a text field's cells can be read. JSON says binary, and is UTF-8. */
  public static String charset(Field field) {
    String name =
        CharsetMapping.getStaticMysqlCharsetNameForCollationIndex(field.getCollationIndex());
    boolean unicode =
        name == null || name.startsWith("utf8") || name.equals("ascii") || name.equals("binary");
    return unicode ? "utf8mb4" : name;
  }

  /** The value in the terms of {@code ShardKey}. */
  public static @Nullable Object value(Field field, byte @Nullable [] cell) {
    if (cell == null) {
      return null;
    }
    if (isNumber(field)) {
      return new BigDecimal(new String(cell, US_ASCII));
    }
    if (isText(field)) {
      return StringUtils.toString(cell, field.getEncoding());
    }
    return isTemporal(field) ? new String(cell, US_ASCII) : cell;
  }
}
