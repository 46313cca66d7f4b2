package dev.averti.exec;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.averti.plan.Template.Text;
import dev.averti.support.Errors;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;

/**
 * Checks the TIMESTAMP values that are written into the user's statement, which runs in the user's
 * time zone. There, the hour in which the clocks go back comes twice, and no literal says which.
 */
final class RepeatedHours {
  /** Every zone's offset is a whole number of these seconds. */
  private static final int STEP = 900;

  /** Conditions that hold in such an hour; values close in time share one. */
  private final Set<String> doubts = new LinkedHashSet<>();

  /** Notes a value as the server prints it. */
  void addLocal(byte[] cell) {
    String hour = "'" + new String(cell, 0, "2000-01-01 00".length(), US_ASCII) + ":00:00'";
    if (!hour.startsWith("'0000")) {
      doubts.add(
          "UNIX_TIMESTAMP(%1$s + INTERVAL 1 HOUR) - UNIX_TIMESTAMP(%1$s - INTERVAL 1 SECOND) > 3601"
              .formatted(hour));
    }
  }

  /** Notes a value as UNIX_TIMESTAMP gives it. Zero stands for the zero date, and is no instant. */
  void addInstant(byte[] cell) {
    long seconds = new BigDecimal(new String(cell, US_ASCII)).longValue();
    doubts.add(
        seconds == 0
            ? "TRUE"
            : "UNIX_TIMESTAMP(FROM_UNIXTIME(%1$s)) <> %1$s".formatted(seconds / STEP * STEP + 1));
  }

  void check(Execution execution) throws SQLException {
    if (doubts.isEmpty()) {
      return;
    }
    Text question = Text.of("SELECT 1 FROM DUAL WHERE " + String.join(" OR ", doubts));
    try (Results results = execution.stepForWrite(question).run()) {
      ResultSet doubtful = Objects.requireNonNull(results.next().rows());
      if (doubtful.next()) {
        throw Errors.refused(
            "The write must carry between shards a TIMESTAMP that is zero, or falls where the"
                + " session's time zone repeats an hour. Run it after SET time_zone = '+00:00'.");
      }
    }
  }
}
