package dev.averti.shardctl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.averti.sql.Script;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "sql",
    description = {
      "Run SQL through the driver.",
      "Statements run in order, in autocommit, and the first error stops them."
    })
final class Sql extends SqlCommand {
  private final InputStream in;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "SQL",
      description = "The statements. Without it, a UTF-8 script is read from standard input.")
  @Nullable String sql;

  Sql(InputStream in) {
    this.in = in;
  }

  @Override
  void run(Statement statement) throws SQLException, IOException {
    Script script =
        new Script(
            sql == null ? new InputStreamReader(in, UTF_8.newDecoder()) : new StringReader(sql));
    long done = 0;
    try {
      for (String next; (next = script.next()) != null; done++) {
        execute(statement, next);
        out().flush();
      }
    } catch (SQLException e) {
      String state = e.getSQLState() == null ? "" : " (" + e.getSQLState() + ")";
      throw new SQLException(
          "error %s%s at line %s: %s"
              .formatted(e.getErrorCode(), state, script.line(), e.getMessage()),
          e);
    } catch (CharacterCodingException e) {
      throw new IOException(
          "The script is not UTF-8 text; %s ran before that was found. Convert it, or dump with --hex-blob."
              .formatted(count(done, "statement")),
          e);
    }
    if (sql == null && !json) {
      out().println("ran " + count(done, "statement"));
    }
  }

  private void execute(Statement statement, String text) throws SQLException {
    for (boolean hasRows = statement.execute(text); ; hasRows = statement.getMoreResults()) {
      if (hasRows) {
        long rows = print(statement.getResultSet());
        if (!json) {
          out().println("(" + count(rows, "row") + ")");
        }
        continue;
      }
      long affected = statement.getLargeUpdateCount();
      if (affected < 0) {
        return;
      }
      if (json) {
        out().println(Json.write(Map.of("affected", affected)));
      } else if (sql != null) {
        out().println(count(affected, "row") + " affected");
      }
    }
  }

  private static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
