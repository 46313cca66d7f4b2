package dev.averti.shardctl.move;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.RotateEventData;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import com.mysql.cj.NativeSession;
import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.protocol.ExportControlled;
import dev.averti.pool.Faults;
import dev.averti.support.Errors;
import dev.averti.support.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * Follows one shard's binlog on a thread of its own, and holds what has changed until it is taken.
 * The library passes over what it cannot read, so here any fault ends the stream for good.
 */
final class Binlog implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 30_000;
  private static final int HEARTBEAT_MILLIS = 1_000;

  /** With more than these untaken, the server has to wait. */
  private static final int MOST_HELD = 20_000;

  /** Held, since a logger that is collected forgets its level. */
  private static final Logger LIBRARY = Logger.getLogger("com.github.shyiko.mysql.binlog");

  static {
    LIBRARY.setLevel(Level.OFF);
  }

  /** Changes, and whether they reach as far as was asked. */
  record Taken(ChangedValues changes, boolean complete) {}

  final Site site;
  private final BinaryLogClient client;
  private final Events events;
  private ChangedValues held = new ChangedValues();
  private Position read;
  private @Nullable String fault;

  Binlog(Site site, List<Watch> watches, Position from) throws SQLException {
    this.site = site;
    events = new Events(site, watches);
    read = from;
    HostInfo host = site.session().getHostInfo();
    client = new BinaryLogClient(host.getHost(), host.getPort(), host.getUser(), password(host));
    // A server hangs up on an earlier reader with the same id.
    client.setServerId(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31));
    client.setBinlogFilename(from.file());
    client.setBinlogPosition(from.offset());
    client.setKeepAlive(false);
    client.setHeartbeatInterval(HEARTBEAT_MILLIS);
    client.setThreadFactory(Threads.named("binlog"));
    client.setEventDeserializer(events.deserializer());
    client.registerEventListener(this::accept);
    client.registerLifecycleListener(new Failures());
    if (site.session().isSSLEstablished()) {
      client.setSSLMode(SSLMode.REQUIRED);
      client.setSocketFactory(() -> impatient(new Socket()));
      client.setSslSocketFactory(this::secure);
    } else {
      client.setSocketFactory(() -> impatient(guarded()));
    }
    try {
      client.connect(TIMEOUT_MILLIS);
    } catch (IOException | TimeoutException e) {
      throw lost(String.valueOf(e.getMessage()));
    }
  }

  private static String password(HostInfo host) {
    return host.getPassword() == null ? "" : host.getPassword();
  }

  private Socket guarded() {
    boolean trustsServersKey =
        site.session()
            .getPropertySet()
            .getBooleanProperty(PropertyKey.allowPublicKeyRetrieval)
            .getValue();
    return new Socket() {
      @Override
      public InputStream getInputStream() throws IOException {
        return new LoginGuard(super.getInputStream(), trustsServersKey);
      }
    };
  }

  private static Socket impatient(Socket socket) throws SocketException {
    socket.setSoTimeout(TIMEOUT_MILLIS);
    return socket;
  }

  /** Connector/J's own handshake, so that the URL's trust store and checks hold here too. */
  private SSLSocket secure(Socket plain) throws SocketException {
    NativeSession session = site.session();
    try {
      return (SSLSocket)
          ExportControlled.performTlsHandshake(
              plain,
              session.getProtocol().getSocketConnection(),
              session.getServerSession().getServerVersion(),
              session.getLog());
    } catch (IOException | RuntimeException e) {
      throw new SocketException(e.getMessage());
    }
  }

  private synchronized void accept(Event event) {
    try {
      while (held.size() > MOST_HELD && fault == null) {
        wait();
      }
      if (fault == null) {
        events.read(event, held);
        long next = event.<EventHeaderV4>getHeader().getNextPosition();
        Position now =
            event.getData() instanceof RotateEventData rotation
                ? new Position(rotation.getBinlogFilename(), rotation.getBinlogPosition())
                : new Position(read.file(), next);
        read = read.isBefore(now) ? now : read;
        notifyAll();
      }
    } catch (IOException | RuntimeException | InterruptedException e) {
      fail("it has " + e.getMessage());
    }
  }

  private synchronized void fail(String why) {
    fault = fault == null ? why : fault;
    notifyAll();
  }

  /** The changes since the last call: up to a position at least, or as many as can be held. */
  synchronized Taken take(Position until) throws SQLException {
    try {
      while (fault == null && read.isBefore(until) && held.size() <= MOST_HELD) {
        wait();
      }
    } catch (InterruptedException e) {
      throw Sites.interrupted();
    }
    if (fault != null) {
      throw lost(fault);
    }
    Taken taken = new Taken(held, !read.isBefore(until));
    held = new ChangedValues();
    notifyAll();
    return taken;
  }

  private SQLException lost(String why) {
    return Errors.unreachable(
        "The binlog of %s cannot be followed: %s.".formatted(Faults.name(site.shard), why), null);
  }

  @Override
  public void close() {
    fail("it was closed");
    try {
      client.disconnect();
    } catch (IOException e) {
      // Nothing more is read from it either way.
    }
  }

  private final class Failures extends BinaryLogClient.AbstractLifecycleListener {
    @Override
    public void onCommunicationFailure(BinaryLogClient failed, Exception e) {
      fail(String.valueOf(e.getMessage()));
    }

    @Override
    public void onEventDeserializationFailure(BinaryLogClient failed, Exception e) {
      fail("an event is unreadable (" + (e.getCause() == null ? e : e.getCause()) + ")");
    }

    @Override
    public void onDisconnect(BinaryLogClient failed) {
      fail("the server hung up");
    }
  }
}
