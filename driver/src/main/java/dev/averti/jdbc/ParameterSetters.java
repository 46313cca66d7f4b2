package dev.averti.jdbc;

import static dev.averti.exec.Parameters.ASK;

import dev.averti.exec.Options;
import dev.averti.exec.Parameters;
import dev.averti.support.Errors;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.net.URL;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Date;
import java.sql.NClob;
import java.sql.PreparedStatement;
import java.sql.Ref;
import java.sql.RowId;
import java.sql.SQLException;
import java.sql.SQLType;
import java.sql.SQLXML;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.util.Calendar;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Records each setter call, to be made again on whichever shards the statement goes to. A value
 * that could change, or be read only once, is copied.
 */
abstract class ParameterSetters extends ShardStatement implements PreparedStatement {
  final Parameters parameters;

  ParameterSetters(ShardConnection connection, Options options, int count) {
    super(connection, options, true);
    this.parameters = new Parameters(count);
  }

  private void set(int index, @Nullable Object value, Parameters.Setter setter)
      throws SQLException {
    checkOpen();
    if (index < 1 || index > parameters.count()) {
      throw Errors.misuse(
          "Parameter index out of range ("
              + index
              + (index < 1
                  ? " < 1 )."
                  : " > number of parameters, which is " + parameters.count() + ")."));
    }
    parameters.set(index - 1, value, setter);
  }

  /** What the server will read, for the values of which Connector/J is sure to send just that. */
  private static @Nullable Object known(@Nullable Object value) {
    if (value instanceof Integer || value instanceof Short || value instanceof Byte) {
      return ((Number) value).longValue();
    }
    boolean plain =
        value == null
            || value instanceof Long
            || value instanceof String
            || value instanceof byte[]
            || (value instanceof BigDecimal number && number.scale() >= 0 && number.scale() <= 30);
    return plain ? value : ASK;
  }

  @SuppressWarnings({"unchecked", "JavaUtilDate"})
  private static <T> @Nullable T copy(@Nullable T value) {
    if (value instanceof byte[] bytes) {
      return (T) bytes.clone();
    }
    if (value instanceof java.util.Date date) {
      return (T) date.clone();
    }
    return value instanceof Calendar calendar ? (T) calendar.clone() : value;
  }

  private static byte @Nullable [] read(@Nullable InputStream stream, long length)
      throws SQLException {
    try {
      return stream == null
          ? null
          : stream.readNBytes(length < 0 ? Integer.MAX_VALUE : narrow(length));
    } catch (IOException e) {
      throw new SQLException("Error reading from InputStream " + e, "S1000", e);
    }
  }

  private static @Nullable String read(@Nullable Reader reader, long length) throws SQLException {
    if (reader == null) {
      return null;
    }
    StringWriter text = new StringWriter();
    char[] buffer = new char[4096];
    try {
      for (long left = length < 0 ? Long.MAX_VALUE : length; left > 0; ) {
        int count = reader.read(buffer, 0, (int) Math.min(left, buffer.length));
        text.write(buffer, 0, Math.max(count, 0));
        left = count < 0 ? 0 : left - count;
      }
    } catch (IOException e) {
      throw new SQLException("Error reading from Reader " + e, "S1000", e);
    }
    return text.toString();
  }

  private static @Nullable InputStream stream(byte @Nullable [] bytes) {
    return bytes == null ? null : new ByteArrayInputStream(bytes);
  }

  private static @Nullable Reader reader(@Nullable String text) {
    return text == null ? null : new StringReader(text);
  }

  private static Supplier<@Nullable Object> keep(@Nullable Object value) throws SQLException {
    if (value instanceof InputStream stream) {
      byte[] bytes = read(stream, -1);
      return () -> stream(bytes);
    }
    if (value instanceof Reader reader) {
      String text = read(reader, -1);
      return () -> reader(text);
    }
    Object kept = copy(value);
    return () -> kept;
  }

  @Override
  public void clearParameters() throws SQLException {
    checkOpen();
    parameters.clear();
  }

  @Override
  public void setNull(int index, int type) throws SQLException {
    set(index, null, (statement, at) -> statement.setNull(at, type));
  }

  @Override
  public void setNull(int index, int type, String typeName) throws SQLException {
    set(index, null, (statement, at) -> statement.setNull(at, type, typeName));
  }

  @Override
  public void setObject(int index, @Nullable Object value) throws SQLException {
    Supplier<@Nullable Object> kept = keep(value);
    set(index, known(kept.get()), (statement, at) -> statement.setObject(at, kept.get()));
  }

  @Override
  public void setObject(int index, @Nullable Object value, int type) throws SQLException {
    Supplier<@Nullable Object> kept = keep(value);
    boolean unconverted =
        value instanceof String
            ? type == Types.VARCHAR || type == Types.CHAR
            : value instanceof Long
                ? type == Types.BIGINT
                : value instanceof Integer && type == Types.INTEGER;
    set(
        index,
        unconverted ? known(value) : ASK,
        (statement, at) -> statement.setObject(at, kept.get(), type));
  }

  @Override
  public void setObject(int index, @Nullable Object value, int type, int scale)
      throws SQLException {
    Supplier<@Nullable Object> kept = keep(value);
    set(index, ASK, (statement, at) -> statement.setObject(at, kept.get(), type, scale));
  }

  @Override
  public void setObject(int index, @Nullable Object value, SQLType type) throws SQLException {
    Supplier<@Nullable Object> kept = keep(value);
    set(index, ASK, (statement, at) -> statement.setObject(at, kept.get(), type));
  }

  @Override
  public void setObject(int index, @Nullable Object value, SQLType type, int scale)
      throws SQLException {
    Supplier<@Nullable Object> kept = keep(value);
    set(index, ASK, (statement, at) -> statement.setObject(at, kept.get(), type, scale));
  }

  @Override
  public void setBoolean(int index, boolean value) throws SQLException {
    set(index, value ? 1L : 0L, (statement, at) -> statement.setBoolean(at, value));
  }

  @Override
  public void setByte(int index, byte value) throws SQLException {
    set(index, (long) value, (statement, at) -> statement.setByte(at, value));
  }

  @Override
  public void setShort(int index, short value) throws SQLException {
    set(index, (long) value, (statement, at) -> statement.setShort(at, value));
  }

  @Override
  public void setInt(int index, int value) throws SQLException {
    set(index, (long) value, (statement, at) -> statement.setInt(at, value));
  }

  @Override
  public void setLong(int index, long value) throws SQLException {
    set(index, value, (statement, at) -> statement.setLong(at, value));
  }

  @Override
  public void setFloat(int index, float value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setFloat(at, value));
  }

  @Override
  public void setDouble(int index, double value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setDouble(at, value));
  }

  @Override
  public void setBigDecimal(int index, @Nullable BigDecimal value) throws SQLException {
    set(index, known(value), (statement, at) -> statement.setBigDecimal(at, value));
  }

  @Override
  public void setString(int index, @Nullable String value) throws SQLException {
    set(index, value, (statement, at) -> statement.setString(at, value));
  }

  @Override
  public void setNString(int index, @Nullable String value) throws SQLException {
    set(index, value, (statement, at) -> statement.setNString(at, value));
  }

  @Override
  public void setBytes(int index, byte @Nullable [] value) throws SQLException {
    byte[] kept = copy(value);
    set(index, kept, (statement, at) -> statement.setBytes(at, kept));
  }

  @Override
  public void setDate(int index, @Nullable Date value) throws SQLException {
    Date kept = copy(value);
    set(index, ASK, (statement, at) -> statement.setDate(at, kept));
  }

  @Override
  public void setDate(int index, @Nullable Date value, @Nullable Calendar calendar)
      throws SQLException {
    Date kept = copy(value);
    Calendar zone = copy(calendar);
    set(index, ASK, (statement, at) -> statement.setDate(at, kept, zone));
  }

  @Override
  public void setTime(int index, @Nullable Time value) throws SQLException {
    Time kept = copy(value);
    set(index, ASK, (statement, at) -> statement.setTime(at, kept));
  }

  @Override
  public void setTime(int index, @Nullable Time value, @Nullable Calendar calendar)
      throws SQLException {
    Time kept = copy(value);
    Calendar zone = copy(calendar);
    set(index, ASK, (statement, at) -> statement.setTime(at, kept, zone));
  }

  @Override
  public void setTimestamp(int index, @Nullable Timestamp value) throws SQLException {
    Timestamp kept = copy(value);
    set(index, ASK, (statement, at) -> statement.setTimestamp(at, kept));
  }

  @Override
  public void setTimestamp(int index, @Nullable Timestamp value, @Nullable Calendar calendar)
      throws SQLException {
    Timestamp kept = copy(value);
    Calendar zone = copy(calendar);
    set(index, ASK, (statement, at) -> statement.setTimestamp(at, kept, zone));
  }

  @Override
  public void setRef(int index, @Nullable Ref value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setRef(at, value));
  }

  @Override
  public void setBlob(int index, @Nullable Blob value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setBlob(at, value));
  }

  @Override
  public void setClob(int index, @Nullable Clob value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setClob(at, value));
  }

  @Override
  public void setNClob(int index, @Nullable NClob value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setNClob(at, value));
  }

  @Override
  public void setArray(int index, @Nullable Array value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setArray(at, value));
  }

  @Override
  public void setURL(int index, @Nullable URL value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setURL(at, value));
  }

  @Override
  public void setRowId(int index, @Nullable RowId value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setRowId(at, value));
  }

  @Override
  public void setSQLXML(int index, @Nullable SQLXML value) throws SQLException {
    set(index, ASK, (statement, at) -> statement.setSQLXML(at, value));
  }

  @Override
  public void setAsciiStream(int index, @Nullable InputStream value, int length)
      throws SQLException {
    byte[] kept = read(value, length);
    set(index, ASK, (statement, at) -> statement.setAsciiStream(at, stream(kept), length));
  }

  @Override
  public void setAsciiStream(int index, @Nullable InputStream value, long length)
      throws SQLException {
    byte[] kept = read(value, length);
    set(index, ASK, (statement, at) -> statement.setAsciiStream(at, stream(kept), length));
  }

  @Override
  public void setAsciiStream(int index, @Nullable InputStream value) throws SQLException {
    byte[] kept = read(value, -1);
    set(index, ASK, (statement, at) -> statement.setAsciiStream(at, stream(kept)));
  }

  @Override
  public void setBinaryStream(int index, @Nullable InputStream value, int length)
      throws SQLException {
    byte[] kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setBinaryStream(at, stream(kept), length));
  }

  @Override
  public void setBinaryStream(int index, @Nullable InputStream value, long length)
      throws SQLException {
    byte[] kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setBinaryStream(at, stream(kept), length));
  }

  @Override
  public void setBinaryStream(int index, @Nullable InputStream value) throws SQLException {
    byte[] kept = read(value, -1);
    set(index, kept, (statement, at) -> statement.setBinaryStream(at, stream(kept)));
  }

  @Override
  @Deprecated
  @SuppressWarnings("deprecation")
  public void setUnicodeStream(int index, @Nullable InputStream value, int length)
      throws SQLException {
    byte[] kept = read(value, length);
    set(index, ASK, (statement, at) -> statement.setUnicodeStream(at, stream(kept), length));
  }

  @Override
  public void setBlob(int index, @Nullable InputStream value, long length) throws SQLException {
    byte[] kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setBlob(at, stream(kept), length));
  }

  @Override
  public void setBlob(int index, @Nullable InputStream value) throws SQLException {
    byte[] kept = read(value, -1);
    set(index, kept, (statement, at) -> statement.setBlob(at, stream(kept)));
  }

  @Override
  public void setCharacterStream(int index, @Nullable Reader value, int length)
      throws SQLException {
    String kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setCharacterStream(at, reader(kept), length));
  }

  @Override
  public void setCharacterStream(int index, @Nullable Reader value, long length)
      throws SQLException {
    String kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setCharacterStream(at, reader(kept), length));
  }

  @Override
  public void setCharacterStream(int index, @Nullable Reader value) throws SQLException {
    String kept = read(value, -1);
    set(index, kept, (statement, at) -> statement.setCharacterStream(at, reader(kept)));
  }

  @Override
  public void setNCharacterStream(int index, @Nullable Reader value, long length)
      throws SQLException {
    String kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setNCharacterStream(at, reader(kept), length));
  }

  @Override
  public void setNCharacterStream(int index, @Nullable Reader value) throws SQLException {
    String kept = read(value, -1);
    set(index, kept, (statement, at) -> statement.setNCharacterStream(at, reader(kept)));
  }

  @Override
  public void setClob(int index, @Nullable Reader value, long length) throws SQLException {
    String kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setClob(at, reader(kept), length));
  }

  @Override
  public void setClob(int index, @Nullable Reader value) throws SQLException {
    String kept = read(value, -1);
    set(index, kept, (statement, at) -> statement.setClob(at, reader(kept)));
  }

  @Override
  public void setNClob(int index, @Nullable Reader value, long length) throws SQLException {
    String kept = read(value, length);
    set(index, kept, (statement, at) -> statement.setNClob(at, reader(kept), length));
  }

  @Override
  public void setNClob(int index, @Nullable Reader value) throws SQLException {
    String kept = read(value, -1);
    set(index, kept, (statement, at) -> statement.setNClob(at, reader(kept)));
  }
}
