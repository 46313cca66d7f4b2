package dev.averti.it.reads;

import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.examples.local.Database;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.support.SqlFunction;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A merged or gathered result behaves as Connector/J's from one server. */
class ResultSetsTest {
  @RegisterExtension static final Shop SHOP = new Shop();

  static final List<String> QUERIES =
      List.of(
          "SELECT o.id, o.total AS amount, placed, weight FROM orders o ORDER BY status, o.id",
          "SELECT id, name, plan, born FROM customers ORDER BY name DESC LIMIT 2, 9",
          "SELECT r.id, c.name AS who, c.credit, r.stars FROM reviews r"
              + " JOIN customers c ON c.id = r.customer_id ORDER BY r.id");

  static final List<String> ENDLESS =
      List.of(
          "SELECT id, SLEEP(3600) FROM customers ORDER BY id",
          "SELECT SLEEP(3600), COUNT(DISTINCT land) FROM customers");

  private static void assertSame(SqlFunction<Connection, ?> work) throws SQLException {
    try (Connection sharded = SHOP.connect("");
        Connection single = SHOP.twin().reference().connect()) {
      assertThat((Object) work.apply(sharded)).isEqualTo(work.apply(single));
    }
  }

  @ParameterizedTest
  @FieldSource("QUERIES")
  void describesItsColumns(String sql) throws SQLException {
    assertSame(
        connection -> {
          ResultSetMetaData columns = connection.createStatement().executeQuery(sql).getMetaData();
          List<Object> facts = new ArrayList<>();
          for (int i = 1; i <= columns.getColumnCount(); i++) {
            facts.add(
                List.of(
                    columns.getColumnLabel(i),
                    columns.getColumnName(i),
                    columns.getTableName(i),
                    columns.getCatalogName(i),
                    columns.getColumnTypeName(i),
                    columns.getColumnClassName(i),
                    columns.getPrecision(i),
                    columns.getScale(i),
                    columns.isNullable(i),
                    columns.isSigned(i),
                    columns.isCaseSensitive(i)));
          }
          return facts;
        });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT c.id, c.name AS who, r.stars FROM reviews r JOIN customers c ON c.id = r.customer_id",
        "SELECT c.id, c.name AS who, COUNT(DISTINCT land) + 1 FROM customers c GROUP BY c.id HAVING c.id > (SELECT MIN(stars) FROM reviews)"
      })
  void tellsWhereAGatheredColumnIsFrom(String sql) throws SQLException {
    try (Connection connection = SHOP.connect("")) {
      ResultSet rows = connection.createStatement().executeQuery(sql);
      ResultSetMetaData columns = rows.getMetaData();
      assertThat(rows.findColumn("c.who")).isEqualTo(2);
      assertThat(columns.getTableName(2)).isEqualTo("customers");
      assertThat(columns.getColumnName(2)).isEqualTo("name");
      assertThat(columns.isAutoIncrement(1)).isTrue();
      assertThat(columns.isAutoIncrement(2)).isFalse();
    }
  }

  @ParameterizedTest
  @FieldSource("QUERIES")
  void scrolls(String sql) throws SQLException {
    assertSame(
        connection -> {
          Statement statement =
              connection.createStatement(
                  ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_READ_ONLY);
          ResultSet rows = statement.executeQuery(sql);
          return List.of(
              List.of(rows.getType(), rows.isBeforeFirst(), rows.getStatement() == statement),
              List.of(rows.last(), rows.getRow(), rows.isLast(), rows.getLong("id")),
              List.of(rows.absolute(3), rows.relative(-1), rows.getString(1), rows.previous()),
              List.of(rows.isFirst(), rows.absolute(99), rows.isAfterLast()));
        });
  }

  @ParameterizedTest
  @FieldSource("QUERIES")
  void hasNoHelperColumns(String sql) throws SQLException {
    try (Connection connection = SHOP.connect("")) {
      ResultSet rows = connection.createStatement().executeQuery(sql);
      rows.next();

      assertThatThrownBy(() -> rows.getObject(5)).isInstanceOf(SQLException.class);
      assertThatThrownBy(() -> rows.findColumn("_averti_0")).isInstanceOf(SQLException.class);
    }
  }

  @ParameterizedTest
  @FieldSource("QUERIES")
  void honoursMaxRowsAndFetchSize(String sql) throws SQLException {
    for (int fetchSize : new int[] {0, 2, Integer.MIN_VALUE}) {
      try (Connection sharded = SHOP.connect("");
          Connection single = SHOP.twin().reference().connect();
          Statement statement = sharded.createStatement()) {
        List<String> all = Shop.rows(single, sql);
        statement.setFetchSize(fetchSize);
        statement.setMaxRows(3);
        assertThat(Rows.of(statement.executeQuery(sql)).texts()).isEqualTo(all.subList(0, 3));
        statement.setMaxRows(0);
        assertThat(Rows.of(statement.executeQuery(sql)).texts()).isEqualTo(all);
      }
    }
  }

  @ParameterizedTest
  @FieldSource("QUERIES")
  void aStreamThatIsClosedEarlyFreesItsConnections(String sql) throws SQLException {
    try (Connection connection = SHOP.connect("&maxPoolSize=1")) {
      List<String> whole = Shop.rows(connection, sql);
      for (int i = 0; i < 10; i++) {
        try (Statement statement = connection.createStatement()) {
          statement.setFetchSize(Integer.MIN_VALUE);
          assertThat(statement.executeQuery(sql).next()).isTrue();
        }
      }

      assertThat(Shop.rows(connection, sql)).isEqualTo(whole);
    }
  }

  @ParameterizedTest
  @FieldSource("ENDLESS")
  void aTimeOutStopsEveryShard(String sql) throws Exception {
    try (Connection connection = SHOP.connect("");
        Statement statement = connection.createStatement()) {
      statement.setQueryTimeout(1);

      assertThatThrownBy(() -> statement.executeQuery(sql)).isInstanceOf(SQLTimeoutException.class);
      assertStopped(connection);
    }
  }

  @ParameterizedTest
  @FieldSource("ENDLESS")
  void aCancelStopsEveryShard(String sql) throws Exception {
    try (Connection connection = SHOP.connect("");
        Statement statement = connection.createStatement()) {
      FutureTask<ResultSet> query = new FutureTask<>(() -> statement.executeQuery(sql));
      new Thread(query).start();
      // All four at once, which also shows that a merge reads its shards in parallel.
      eventually(() -> assertThat(sleepers()).isEqualTo(sql.contains("DISTINCT") ? 1 : 4));
      statement.cancel();

      assertThatThrownBy(query::get)
          .cause()
          .isInstanceOf(SQLException.class)
          .hasMessageFindingMatch("interrupted|cancelled");
      assertStopped(connection);
    }
  }

  private static void assertStopped(Connection connection) throws Exception {
    eventually(() -> assertThat(sleepers()).isZero());
    assertThat(Shop.rows(connection, "SELECT COUNT(DISTINCT land) FROM customers"))
        .containsExactly("5");
  }

  private static int sleepers() throws SQLException {
    int sleepers = 0;
    for (Database shard : SHOP.twin().cluster().shards()) {
      try (Connection connection = shard.connect()) {
        String sql = "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'";
        sleepers += Shop.rows(connection, sql).size();
      }
    }
    return sleepers;
  }
}
