package dev.averti.shardctl.move;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The requests for a password that MariaDB never makes. {@code BinlogLoginTest} has MySQL's. */
class LoginGuardTest {
  private static final String GREETING = "\n8.4.2";
  private static final String OK = "\0\0\0";
  private static final String WANTS_PASSWORD = "\1\4";
  private static final String WANTS_CLEAR_TEXT = "\376mysql_clear_password\0";

  private static void pass(boolean trustsServersKey, String... packets) throws IOException {
    StringBuilder said = new StringBuilder();
    for (String packet : packets) {
      said.append((char) (packet.length() % 256)).append((char) (packet.length() / 256));
      said.append("\0\0").append(packet);
    }
    byte[] bytes = said.toString().getBytes(ISO_8859_1);
    try (LoginGuard guard = new LoginGuard(new ByteArrayInputStream(bytes), trustsServersKey)) {
      assertThat(guard.readAllBytes()).isEqualTo(bytes);
    }
  }

  @Test
  void aLoginByHashPassesAndSoDoesAllThatFollows() throws IOException {
    pass(false, GREETING, "\376caching_sha2_password\0salt", "\1\3", OK, WANTS_PASSWORD);
  }

  @Test
  void aServersKeyIsTakenOnlyIfAllowed() throws IOException {
    pass(true, GREETING, WANTS_PASSWORD, "\1" + "key".repeat(150), OK);
    assertThatThrownBy(() -> pass(false, GREETING, WANTS_PASSWORD, OK))
        .hasMessageContaining("allowPublicKeyRetrieval=true");
  }

  @Test
  void thePasswordIsNeverSentInTheClear() {
    assertThatThrownBy(() -> pass(true, GREETING, WANTS_CLEAR_TEXT, OK))
        .hasMessageContaining("in the clear");
  }
}
