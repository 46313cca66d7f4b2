package dev.averti.rows;

import com.mysql.cj.NativeSession;
import com.mysql.cj.PreparedQuery;
import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.exceptions.CJCommunicationsException;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.ClientPreparedStatement;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.exceptions.CommunicationsException;
import com.mysql.cj.jdbc.exceptions.SQLExceptionsMapping;
import com.mysql.cj.protocol.ColumnDefinition;
import com.mysql.cj.protocol.Message;
import com.mysql.cj.protocol.ResultsetRows;
import com.mysql.cj.protocol.a.NativeConstants.IntegerDataType;
import com.mysql.cj.protocol.a.NativeConstants.StringSelfDataType;
import com.mysql.cj.protocol.a.NativeMessageBuilder;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.NativeProtocol;
import com.mysql.cj.protocol.a.NativeServerSession;
import com.mysql.cj.protocol.a.result.ResultsetRowsStatic;
import com.mysql.cj.result.Field;
import com.mysql.cj.telemetry.NoopTelemetryHandler;
import dev.averti.support.ConnectorJ;
import java.io.IOException;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement that has been sent, and whose reply is read later. JDBC has no such call, and without
 * it each shard of a scatter would need a thread. Connector/J still builds and frames every packet.
 */
public final class Exchange implements Rows {
  /** The switches whose work Connector/J does only in its own statements. */
  private static final List<PropertyKey> WATCHERS =
      List.of(
          PropertyKey.profileSQL,
          PropertyKey.logSlowQueries,
          PropertyKey.useUsageAdvisor,
          PropertyKey.gatherPerfMetrics,
          PropertyKey.autoGenerateTestcaseScript,
          PropertyKey.dumpQueriesOnException,
          PropertyKey.clobberStreamingResults);

  private final NativeSession session;
  private final NativeProtocol protocol;
  private final byte[] origin;

  /** While Connector/J takes this for an open stream, it sends nothing else on the connection. */
  private final ResultsetRows claim = new ResultsetRowsStatic(List.of(), null);

  private Field @Nullable [] fields;
  private boolean ended;

  /** Whether nobody has asked Connector/J to see, log or trace the connection's statements. */
  public static boolean suits(JdbcConnection connection) {
    NativeSession session = (NativeSession) connection.getSession();
    PropertySet properties = connection.getPropertySet();
    for (PropertyKey watcher : WATCHERS) {
      if (properties.getBooleanProperty(watcher).getValue()) {
        return false;
      }
    }
    return session.getTelemetryHandler() instanceof NoopTelemetryHandler
        && properties.getStringProperty(PropertyKey.queryInterceptors).getValue() == null
        && properties.getStringProperty(PropertyKey.connectionLifecycleInterceptors).getValue()
            == null;
  }

  /** Sends the prepared statement if there is one, or else the SQL. Rows end with the origin. */
  public Exchange(
      JdbcConnection connection, @Nullable PreparedStatement statement, String sql, byte[] origin)
      throws SQLException {
    this.session = (NativeSession) connection.getSession();
    this.protocol = session.getProtocol();
    this.origin = origin;
    try {
      protocol.sendCommand(packet(statement, sql), true, 0);
    } catch (CJException e) {
      throw failure(session, e, false);
    }
    protocol.setStreamingData(claim);
  }

  private Message packet(@Nullable PreparedStatement statement, String sql) {
    if (statement instanceof ClientPreparedStatement prepared) {
      return ((PreparedQuery) prepared.getQuery()).fillSendPacket(prepared.getQueryBindings());
    }
    return new NativeMessageBuilder(session.getServerSession().supportsQueryAttributes())
        .buildComQuery(
            session.getSharedSendPacket(),
            session,
            sql,
            session.getPropertySet().getStringProperty(PropertyKey.characterEncoding).getValue());
  }

  /** Waits for the reply to a statement that has no rows. */
  public void awaitDone() throws SQLException {
    NativePacketPayload packet = read();
    end();
    protocol.readServerStatusForResultSets(packet, false);
  }

  /** Waits for the reply to begin. */
  public Field[] fields() throws SQLException {
    if (fields == null) {
      fields = readFields();
    }
    return fields;
  }

  private Field[] readFields() throws SQLException {
    int width = (int) read().readInteger(IntegerDataType.INT_LENENC);
    try {
      Field[] read =
          protocol.read(ColumnDefinition.class, ConnectorJ.columnReader(width)).getFields();
      if (!session.getServerSession().isEOFDeprecated()) {
        protocol.skipPacket();
      }
      return read;
    } catch (IOException | RuntimeException e) {
      end();
      throw failure(session, e, true);
    }
  }

  @Override
  public byte @Nullable [][] next() throws SQLException {
    if (ended) {
      return null;
    }
    int width = fields().length;
    NativePacketPayload packet = read();
    if (packet.isEOFPacket() || packet.isResultSetOKPacket()) {
      end();
      protocol.readServerStatusForResultSets(packet, true);
      protocol.reclaimLargeReusablePacket();
      return null;
    }
    byte[][] cells = new byte[width + 1][];
    for (int i = 0; i < width; i++) {
      cells[i] = packet.readBytes(StringSelfDataType.STRING_LENENC);
    }
    cells[width] = origin;
    return cells;
  }

  private NativePacketPayload read() throws SQLException {
    NativePacketPayload packet = null;
    try {
      packet = protocol.readMessage(protocol.getReusablePacket());
      protocol.checkErrorMessage(packet);
    } catch (RuntimeException e) {
      end();
      throw failure(session, e, packet == null);
    }
    packet.setPosition(0);
    return packet;
  }

  private void end() {
    ended = true;
    protocol.setStreamingData(null);
  }

  /** A connection is closed if it is lost, or {@code midway} through a reply. */
  static SQLException failure(NativeSession session, Exception e, boolean midway) {
    ((NativeServerSession) session.getServerSession()).preserveOldTransactionState();
    if (midway || e instanceof CJCommunicationsException) {
      session.invokeCleanupListeners(e);
    }
    return e instanceof CJException
        ? SQLExceptionsMapping.translateException(e, session.getExceptionInterceptor())
        : new CommunicationsException("Communications link failure while reading rows", e);
  }
}
