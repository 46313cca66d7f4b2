package dev.averti.shardctl;

import dev.averti.support.Errors;
import dev.averti.support.Names;
import java.io.PrintWriter;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes out of a dump what is about the one server that it came from. */
final class DumpFilter {
  private static final String NAME = "`((?:[^`]|``)+)`";

  /** Only the dump programs write it so. */
  private static final Pattern CREATE_DATABASE =
      Pattern.compile("CREATE DATABASE /\\*!32312 IF NOT EXISTS\\*/ " + NAME);

  private static final Pattern ONE_SERVERS =
      Pattern.compile(
          "LOCK TABLES .*|SET @@GLOBAL.GTID_PURGED .*|SET GLOBAL GTID_SLAVE_POS .*"
              + "|SET @@SESSION.SQL_LOG_BIN .*");

  private final String database;
  private final PrintWriter err;

  /** The database that was dumped, as SQL names it, once the dump has said so. */
  private @Nullable String source;

  DumpFilter(String database, PrintWriter err) {
    this.database = Names.quote(database);
    this.err = err;
  }

  /**
   * The statement to run instead, or null for none.
   *
   * @param words its first words in upper case, with single spaces
   */
  @Nullable String apply(String text, String words) throws SQLException {
    if (ONE_SERVERS.matcher(words).matches()) {
      return null;
    }
    if (words.startsWith("DROP DATABASE")) {
      throw Errors.refused("A load does not drop a database. Dump without --add-drop-database.");
    }
    Matcher create = CREATE_DATABASE.matcher(words.startsWith("CREATE DATABASE") ? text : "");
    if (create.find()) {
      String named = "`" + create.group(1) + "`";
      if (source != null && !source.equals(named)) {
        throw Errors.refused("The dump holds a second database, " + named + ". Dump only one.");
      }
      source = named;
      if (!named.equals(database)) {
        err.println("loading the database " + named + " into " + database);
      }
      return null;
    }
    return source != null && words.matches("(USE|ALTER DATABASE) .*")
        ? text.replace(source, database)
        : text;
  }
}
