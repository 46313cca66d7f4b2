package dev.averti.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.schema.Definition.ForeignKey;
import dev.averti.schema.Definition.UniqueKey;
import dev.averti.support.Errors;
import dev.averti.support.Names;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlFunction;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads one table's definition from a server. No query joins {@code information_schema} tables,
 * since MariaDB would then open every table that it has.
 */
final class Definitions {
  private static final Pattern NEXT_ID = Pattern.compile("(?m)^(\\) .*?) AUTO_INCREMENT=\\d+");
  private static final String OF_TABLE = " WHERE table_schema = ? AND table_name = ?";

  private record Part(String key, @Nullable String column) {}

  private record Link(String key, String column, String database, String table, String target) {}

  private final Connection connection;
  private final String database;
  private final String table;
  private final @Nullable TriggerNotes notes;
  private @Nullable String printed;

  Definitions(Connection connection, String database, String table) {
    this(connection, database, table, null);
  }

  /** The notes stand in for triggers that the server hides. */
  Definitions(Connection connection, String database, String table, @Nullable TriggerNotes notes) {
    this.notes = notes;
    this.connection = connection;
    this.database = database;
    this.table = table;
  }

  /** The names of a database's tables, without its views. */
  static List<String> tablesIn(Connection connection, String database) throws SQLException {
    return CatalogSql.texts(
        connection,
        "SELECT table_name FROM information_schema.tables"
            + " WHERE table_schema = ? AND table_type <> 'VIEW' ORDER BY table_name",
        database);
  }

  /** The table's CREATE statement without its AUTO_INCREMENT counter, or null if there is none. */
  @Nullable String createStatement() throws SQLException {
    try {
      String sql = "SHOW CREATE TABLE " + Names.qualified(database, table);
      return NEXT_ID
          .matcher(CatalogSql.list(connection, sql, row -> row.getString(2)).get(0))
          .replaceFirst("$1");
    } catch (SQLException e) {
      if (ServerErrors.isMissingTable(e)) {
        return null;
      }
      throw e;
    }
  }

  /**
   * Text that changes whenever the definition does, and is cheaper to read. Null if there is no
   * such table, and empty where only a full read can tell.
   */
  @Nullable String version() throws SQLException {
    String create = visibleCreateStatement();
    printed = create;
    if (create == null) {
      return null;
    }
    // A view's columns follow its tables, though its text stays the same.
    return create.startsWith("CREATE TABLE") ? create + orNoted(printedTriggers()) : "";
  }

  private @Nullable String visibleCreateStatement() throws SQLException {
    try {
      return createStatement();
    } catch (SQLException e) {
      if (Errors.isConnectionLoss(e)) {
        throw e;
      }
      // SHOW CREATE needs grants that the user of a view or of some columns may lack.
      return "";
    }
  }

  @Nullable Definition read(boolean mariaDb) throws SQLException {
    List<Column> columns =
        query(
            "SELECT column_name, data_type, column_type, character_maximum_length,"
                + " datetime_precision, collation_name, is_nullable, column_default, extra"
                + (" FROM information_schema.columns" + OF_TABLE + " ORDER BY ordinal_position"),
            row -> column(row, mariaDb));
    if (columns.isEmpty()) {
      return null;
    }
    List<String> view = texts("SELECT view_definition FROM information_schema.views" + OF_TABLE);
    return view.isEmpty()
        ? new Definition(table, columns, uniqueKeys(), foreignKeys(), triggers(), null)
        : new Definition(table, columns, List.of(), List.of(), List.of(), view.get(0));
  }

  private Column column(ResultSet row, boolean mariaDb) throws SQLException {
    String type = Names.fold(row.getString(2));
    String extra = Names.fold(CatalogSql.orEmpty(row.getString(9)));
    ColumnDefault byDefault = ColumnDefault.of(row.getString(8), type, extra, mariaDb);
    return new Column(
        row.getString(1),
        type,
        Math.max(row.getLong(4), row.getLong(5)),
        row.getString(3).matches("[^']* unsigned.*"),
        row.getString(6),
        row.getString(7).equals("YES"),
        byDefault.constant(),
        byDefault.computed(),
        extra.contains("auto_increment"),
        extra.contains("stored generated") || extra.contains("virtual generated"),
        !extra.contains("invisible"),
        extra.contains("on update"),
        declaration(
            row, mariaDb && type.matches(".*(text|char)"), !mariaDb && byDefault.computed()));
  }

  private Column.@Nullable Declaration declaration(
      ResultSet row, boolean mayCheckJson, boolean mayNameOthers) throws SQLException {
    boolean json = mayCheckJson && checksJson(row.getString(1));
    String collation = row.getString(6) == null ? "" : " COLLATE " + Names.quote(row.getString(6));
    return json || (mayNameOthers && row.getString(8).matches("(?s).*[`\"].*"))
        ? new Column.Declaration(row.getString(3) + collation, json)
        : null;
  }

  private boolean checksJson(String column) throws SQLException {
    if (printed == null) {
      printed = CatalogSql.orEmpty(visibleCreateStatement());
    }
    String name = "[`\"]?" + Pattern.quote(column) + "[`\"]?";
    String line = "(?m)^  " + name + " .* CHECK \\(json_valid\\(" + name + "\\)\\)";
    return Pattern.compile(line).matcher(printed).find();
  }

  private List<UniqueKey> uniqueKeys() throws SQLException {
    List<Part> parts =
        query(
            "SELECT index_name, IF(sub_part IS NULL, column_name, NULL)"
                + (" FROM information_schema.statistics" + OF_TABLE)
                + " AND non_unique = 0 ORDER BY seq_in_index",
            row -> new Part(row.getString(1), row.getString(2)));
    List<UniqueKey> keys = new ArrayList<>();
    parts.stream()
        .collect(groupingBy(Part::key, TreeMap::new, toList()))
        .forEach(
            (name, own) -> {
              List<String> whole = own.stream().map(Part::column).filter(Objects::nonNull).toList();
              keys.add(new UniqueKey(name, whole, own.size()));
            });
    return List.copyOf(keys);
  }

  private List<ForeignKey> foreignKeys() throws SQLException {
    Map<String, List<Link>> links =
        query(
                "SELECT constraint_name, column_name, referenced_table_schema,"
                    + " referenced_table_name, referenced_column_name"
                    + (" FROM information_schema.key_column_usage" + OF_TABLE)
                    + " AND referenced_table_name IS NOT NULL ORDER BY ordinal_position",
                row ->
                    new Link(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getString(4),
                        row.getString(5)))
            .stream()
            .collect(groupingBy(Link::key, TreeMap::new, toList()));
    List<ForeignKey> keys = new ArrayList<>();
    for (List<Link> own : links.values()) {
      keys.add(foreignKey(own));
    }
    return List.copyOf(keys);
  }

  private ForeignKey foreignKey(List<Link> links) throws SQLException {
    Link first = links.get(0);
    // A user with few grants may see a foreign key but not its actions.
    List<String> actions =
        CatalogSql.list(
                connection,
                "SELECT update_rule, delete_rule FROM information_schema.referential_constraints"
                    + " WHERE constraint_schema = ? AND table_name = ? AND constraint_name = ?",
                row -> List.of(row.getString(1), row.getString(2)),
                database,
                table,
                first.key)
            .stream()
            .findFirst()
            .orElse(List.of("RESTRICT", "RESTRICT"));
    return new ForeignKey(
        first.key,
        links.stream().map(Link::column).toList(),
        first.database.equals(database) ? null : first.database,
        first.table,
        links.stream().map(Link::target).toList(),
        actions.get(0),
        actions.get(1));
  }

  private List<Bodies.Body> printedTriggers() throws SQLException {
    return Bodies.ofTriggers(
        connection, "event_object_schema = ? AND event_object_table = ?", database, table);
  }

  private List<String> triggers() throws SQLException {
    return orNoted(Bodies.exact(connection, database, printedTriggers()));
  }

  private List<String> orNoted(List<Bodies.Body> triggers) throws SQLException {
    List<String> seen = triggers.stream().map(Bodies.Body::text).toList();
    List<String> noted =
        notes != null && seen.stream().allMatch(String::isEmpty) ? notes.read(table) : List.of();
    return noted.isEmpty() || noted.size() < seen.size() ? seen : noted;
  }

  private <T> List<T> query(String sql, SqlFunction<ResultSet, T> reader) throws SQLException {
    return CatalogSql.list(connection, sql, reader, database, table);
  }

  private List<String> texts(String sql) throws SQLException {
    return CatalogSql.texts(connection, sql, database, table);
  }
}
