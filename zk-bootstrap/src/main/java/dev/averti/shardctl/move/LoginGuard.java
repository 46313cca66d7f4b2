package dev.averti.shardctl.move;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * What a server says on a link without TLS. The binlog library gives the password to any server
 * that asks and has no setting against that, so the requests that Connector/J refuses end here.
 */
final class LoginGuard extends InputStream {
  private static final int HEADER_BYTES = 4;

  // How the packets of a login begin.
  private static final String OK = "\0";
  private static final String ERROR = "\377";
  private static final String SWITCH = "\376";
  private static final String HASH_ACCEPTED = "\1\3";

  private final DataInputStream server;
  private final boolean trustsServersKey;
  private ByteArrayInputStream checked = new ByteArrayInputStream(new byte[0]);
  private boolean greeted;
  private boolean loggedIn;

  LoginGuard(InputStream server, boolean trustsServersKey) {
    this.server = new DataInputStream(server);
    this.trustsServersKey = trustsServersKey;
  }

  @Override
  public int read() throws IOException {
    return source().read();
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    return source().read(bytes, offset, length);
  }

  @Override
  public int available() throws IOException {
    return checked.available() + (loggedIn ? server.available() : 0);
  }

  private InputStream source() throws IOException {
    if (checked.available() == 0 && !loggedIn) {
      byte[] header = new byte[HEADER_BYTES];
      server.readFully(header);
      int length = (header[0] & 0xFF) | (header[1] & 0xFF) << 8 | (header[2] & 0xFF) << 16;
      byte[] packet = Arrays.copyOf(header, HEADER_BYTES + length);
      server.readFully(packet, HEADER_BYTES, length);
      if (greeted) {
        check(new String(packet, HEADER_BYTES, length, ISO_8859_1));
      }
      greeted = true;
      checked = new ByteArrayInputStream(packet);
    }
    return checked.available() > 0 ? checked : server;
  }

  private void check(String packet) throws IOException {
    if (packet.startsWith(OK)) {
      loggedIn = true;
    } else if (packet.startsWith(SWITCH + "mysql_clear_password")) {
      throw new IOException(
          "it asks for the password in the clear, on a link without TLS. Use sslMode=REQUIRED or stronger");
    } else if (!trustsServersKey
        && !packet.startsWith(ERROR)
        && !packet.startsWith(SWITCH)
        && !packet.equals(HASH_ACCEPTED)) {
      throw new IOException(
          "it asks for the password under a key of its own, on a link without TLS. Use sslMode=REQUIRED or stronger, or on a network that you trust add allowPublicKeyRetrieval=true to the jdbc:shard: URL");
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
