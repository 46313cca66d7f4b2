package dev.averti.it.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.net.URI;
import java.net.URL;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Date;
import java.sql.JDBCType;
import java.sql.NClob;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLType;
import java.sql.Statement;
import java.sql.Time;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.Predicate;

/** Every setter, getter and question about metadata, found by reflection so that none is missed. */
class ValuesTest {
  private static final String ROW =
      """
      INSERT INTO kinds VALUES (%d, 1, 42, 12.345, 0.1, 'héllo', x'00ff27', '2024-02-29',
        '2024-02-29 13:14:15.678', '2024-06-01 01:02:03.5', '04:05:06', '17', b'100000001', NULL)
      """;

  private static List<Method> methods(Class<?> type, Predicate<Method> wanted) {
    return Arrays.stream(type.getDeclaredMethods())
        .filter(wanted)
        .sorted(Comparator.comparing(Method::toString))
        .toList();
  }

  private static Object sample(Class<?> type, Connection connection) throws Exception {
    if (type == Blob.class) {
      Blob blob = connection.createBlob();
      blob.setBytes(1, new byte[] {0, -1, '\''});
      return blob;
    }
    if (type == Clob.class || type == NClob.class) {
      NClob clob = connection.createNClob();
      clob.setString(1, "it's é");
      return clob;
    }
    return Map.<Class<?>, Object>ofEntries(
            Map.entry(boolean.class, true),
            Map.entry(byte.class, (byte) -7),
            Map.entry(short.class, (short) 300),
            Map.entry(int.class, Types.INTEGER),
            Map.entry(long.class, 3L),
            Map.entry(float.class, 1.1f),
            Map.entry(double.class, 1e-7),
            Map.entry(BigDecimal.class, new BigDecimal("-1.50")),
            Map.entry(String.class, "it's \\ é"),
            Map.entry(byte[].class, new byte[] {0, -1, '\''}),
            Map.entry(Date.class, Date.valueOf("2024-02-29")),
            Map.entry(Time.class, Time.valueOf("23:59:58")),
            Map.entry(Timestamp.class, Timestamp.valueOf("2024-02-29 23:59:58.123456")),
            Map.entry(Calendar.class, Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo"))),
            Map.entry(InputStream.class, new ByteArrayInputStream("a stream".getBytes(UTF_8))),
            Map.entry(Reader.class, new StringReader("a reader é")),
            Map.entry(URL.class, URI.create("http://localhost/a").toURL()),
            Map.entry(SQLType.class, JDBCType.DECIMAL),
            Map.entry(Class.class, LocalDateTime.class),
            Map.entry(Object.class, "12"))
        .get(type);
  }

  private static Object[] arguments(Method method, Object first, Connection connection)
      throws Exception {
    List<Object> arguments = new ArrayList<>(List.of(first));
    for (Class<?> type :
        List.of(method.getParameterTypes()).subList(1, method.getParameterCount())) {
      arguments.add(sample(type, connection));
    }
    return arguments.toArray();
  }

  @OnBothMaps
  void everySetterSendsWhatConnectorJSends(Sides sides) throws Exception {
    // Connector/J refuses these in at least one of its modes, and before any execution.
    Set<String> unsupported = Set.of("setArray", "setRef", "setRowId", "setUnicodeStream");
    List<Method> setters =
        methods(
            PreparedStatement.class,
            m -> m.getName().startsWith("set") && !unsupported.contains(m.getName()));
    for (String parameters : List.of("", "&useServerPrepStmts=true")) {
      for (String rows : List.of("id = 2", "id IN (1, 2) ORDER BY id")) {
        List<String> seen =
            sides.compare(
                parameters,
                t -> {
                  for (Method setter : setters) {
                    t.see(
                        setter.toString(),
                        () -> {
                          // The server's own prepared statements give a parameter a type of their
                          // choosing.
                          String value = parameters.isEmpty() ? "HEX(CONCAT(?))" : "? IS NULL";
                          PreparedStatement statement =
                              t.connection.prepareStatement(
                                  "SELECT " + value + " v FROM items WHERE " + rows);
                          setter.invoke(statement, arguments(setter, 1, t.connection));
                          ResultSet result = statement.executeQuery();
                          List<String> values = new ArrayList<>();
                          while (result.next()) {
                            values.add(result.getString(1));
                          }
                          return values;
                        });
                  }
                });
        assertThat(seen).filteredOn(line -> line.contains("-> [[")).hasSizeGreaterThan(40);
      }
    }
  }

  @OnBothMaps
  void aKeyFindsItsShardWhicheverSetterGivesIt(Sides sides) throws Exception {
    List<String> seen =
        sides.compare(
            t -> {
              PreparedStatement query =
                  t.connection.prepareStatement("SELECT name FROM items WHERE id = ?");
              for (int id = 1; id <= 8; id++) {
                String text = Integer.toString(id);
                Clob clob = t.connection.createClob();
                clob.setString(1, text);
                query.setClob(1, clob);
                t.see("clob", query::executeQuery);
                query.setAsciiStream(1, new ByteArrayInputStream(text.getBytes(UTF_8)));
                t.see("stream", query::executeQuery);
                query.setObject(1, new StringReader(text));
                t.see("reader", query::executeQuery);
                query.setObject(1, text, Types.DOUBLE);
                t.see("converted", query::executeQuery);
              }
            });
    assertThat(seen).contains("converted -> [[name VARCHAR], [[item 8]]]");
  }

  @OnBothMaps
  void aBatchKeepsValuesThatTheCallerReuses(Sides sides) throws Exception {
    sides.reset();
    try (Connection connection = sides.sharded("")) {
      PreparedStatement insert =
          connection.prepareStatement("INSERT INTO kinds (id, raw, moment) VALUES (?, ?, ?)");
      byte[] bytes = {0};
      Timestamp moment = new Timestamp(0);
      for (byte id = 1; id <= 4; id++) {
        bytes[0] = id;
        moment.setNanos(id * 1_000_000);
        insert.setInt(1, id);
        insert.setBytes(2, bytes);
        insert.setTimestamp(3, moment);
        insert.addBatch();
      }
      insert.executeBatch();
      ResultSet kept =
          connection
              .createStatement()
              .executeQuery(
                  "SELECT COUNT(*) FROM kinds WHERE ASCII(raw) = id AND MICROSECOND(moment) = 1000 * id");
      kept.next();
      assertThat(kept.getInt(1)).isEqualTo(4);
    }
  }

  @OnBothMaps
  void everyGetterGivesWhatConnectorJGives(Sides sides) throws Exception {
    List<Method> getters =
        methods(ResultSet.class, m -> m.getName().startsWith("get") && m.getParameterCount() > 0);
    for (String query :
        List.of(
            "SELECT * FROM kinds WHERE id = 2",
            "SELECT * FROM kinds ORDER BY id DESC",
            "SELECT a.* FROM kinds a JOIN kinds b ON a.whole = b.whole AND a.id > b.id")) {
      sides.compare(
          t -> {
            t.sql(ROW.formatted(1), ROW.formatted(2));
            ResultSet rows = t.connection.createStatement().executeQuery(query);
            rows.next();
            ResultSetMetaData columns = rows.getMetaData();
            for (int column = 1; column <= columns.getColumnCount(); column++) {
              for (Method getter : getters) {
                Object which =
                    getter.getParameterTypes()[0] == int.class
                        ? column
                        : columns.getColumnLabel(column);
                t.see(
                    which + " " + getter,
                    () -> getter.invoke(rows, arguments(getter, which, t.connection)));
                t.see("wasNull", rows::wasNull);
              }
              int index = column;
              for (Method question :
                  methods(ResultSetMetaData.class, m -> m.getParameterCount() == 1)) {
                t.see(index + " " + question, () -> question.invoke(columns, index));
              }
            }
          });
    }
  }

  @OnBothMaps
  void theDatabaseIsDescribedAsOneServersIs(Sides sides) throws Exception {
    // These name the server, or list what else is on it.
    Set<String> local = Set.of("getURL", "getConnection", "getCatalogs");
    sides.compare(
        t -> {
          DatabaseMetaData database = t.connection.getMetaData();
          for (Method question :
              methods(
                  DatabaseMetaData.class,
                  m -> m.getParameterCount() == 0 && !local.contains(m.getName()))) {
            t.see(question.getName(), () -> question.invoke(database));
          }
          String catalog = t.connection.getCatalog();
          t.see("tables", () -> database.getTables(catalog, null, "%", null));
          t.see("columns", () -> database.getColumns(catalog, null, "kinds", "%"));
          t.see("primary key", () -> database.getPrimaryKeys(catalog, null, "items"));
          t.see("connection", () -> database.getConnection() == t.connection);
          t.see("URL", () -> database.getURL().startsWith("jdbc:mysql://"));
          PreparedStatement query =
              t.connection.prepareStatement("SELECT id, name FROM items WHERE id = ? OR stock > ?");
          t.see("columns before execution", query::getMetaData);
          t.see("parameters", () -> query.getParameterMetaData().getParameterCount());
          Statement statement = t.connection.createStatement();
          t.see("literal", () -> statement.enquoteLiteral("it's"));
          t.see("identifier", () -> statement.enquoteIdentifier("a b", false));
          t.see("native", () -> t.connection.nativeSQL("SELECT {fn ucase('a')}, {d '2024-01-02'}"));
        });
  }
}
