package dev.averti.it.kit;

import java.io.ByteArrayInputStream;
import java.io.StringReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Date;
import java.sql.JDBCType;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.HexFormat;
import java.util.List;
import java.util.TimeZone;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One call of a setter, which can be made on any number of statements. */
public interface Parameter {
  /** A setter's name, a value or both; then a comma or the end. */
  Pattern SYNTAX = Pattern.compile(" *([A-Z][\\w/]*)? *(?:'([^']*)'|([^,' ]+))? *(?:,|$)");

  void bind(PreparedStatement statement, int index) throws SQLException;

  /** Reads a list such as {@code 1, 'a b', BigDecimal 4.0, Null}. */
  static List<Parameter> parseList(String text) {
    List<Parameter> parameters = new ArrayList<>();
    Matcher entry = SYNTAX.matcher(text);
    for (int at = 0; at < text.length(); at = entry.end()) {
      if (!entry.region(at, text.length()).lookingAt()) {
        throw new IllegalArgumentException("Not a parameter: " + text.substring(at));
      }
      boolean quoted = entry.group(2) != null;
      String setter = entry.group(1) != null ? entry.group(1) : quoted ? "String" : "Int";
      parameters.add(of(setter, entry.group(quoted ? 2 : 3)));
    }
    return parameters;
  }

  private static Parameter of(String setter, String value) {
    return switch (setter) {
      case "Null" -> (s, i) -> s.setNull(i, Types.NULL);
      case "Boolean" -> (s, i) -> s.setBoolean(i, Boolean.parseBoolean(value));
      case "Byte" -> (s, i) -> s.setByte(i, Byte.parseByte(value));
      case "Short" -> (s, i) -> s.setShort(i, Short.parseShort(value));
      case "Int" -> (s, i) -> s.setInt(i, Integer.parseInt(value));
      case "Long" -> (s, i) -> s.setLong(i, Long.parseLong(value));
      case "Float" -> (s, i) -> s.setFloat(i, Float.parseFloat(value));
      case "Double" -> (s, i) -> s.setDouble(i, Double.parseDouble(value));
      case "BigDecimal" -> (s, i) -> s.setBigDecimal(i, new BigDecimal(value));
      case "BigInteger" -> (s, i) -> s.setObject(i, new BigInteger(value));
      case "String" -> (s, i) -> s.setString(i, value);
      case "NString" -> (s, i) -> s.setNString(i, value);
      case "CharacterStream" -> (s, i) -> s.setCharacterStream(i, new StringReader(value));
      case "Bytes" -> (s, i) -> s.setBytes(i, bytes(value));
      case "BinaryStream" -> (s, i) -> s.setBinaryStream(i, new ByteArrayInputStream(bytes(value)));
      case "Date" -> (s, i) -> s.setDate(i, Date.valueOf(value));
      case "Timestamp" -> (s, i) -> s.setTimestamp(i, Timestamp.valueOf(value));
      case "InTokyo" ->
          (s, i) ->
              s.setTimestamp(
                  i,
                  Timestamp.from(OffsetDateTime.parse(value).toInstant()),
                  Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo")));
      case "LocalDate" -> (s, i) -> s.setObject(i, LocalDate.parse(value));
      case "LocalDateTime" -> (s, i) -> s.setObject(i, LocalDateTime.parse(value));
      case "Object" -> (s, i) -> s.setObject(i, value);
      default -> {
        JDBCType target = JDBCType.valueOf(setter.replaceFirst("^Object/", ""));
        yield (s, i) -> s.setObject(i, value, target.getVendorTypeNumber());
      }
    };
  }

  private static byte[] bytes(String hex) {
    return HexFormat.of().parseHex(hex.replaceFirst("^0x", ""));
  }
}
