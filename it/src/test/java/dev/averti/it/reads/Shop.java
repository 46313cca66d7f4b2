package dev.averti.it.reads;

import dev.averti.it.kit.Call;
import dev.averti.it.kit.Fixture;
import dev.averti.it.kit.Outcome.Rows;
import dev.averti.it.kit.Twin;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The case files' shop, for the tests of one class. */
final class Shop implements BeforeAllCallback, AfterAllCallback {
  private Twin twin;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException, SQLException {
    twin = new Twin(Fixture.named("shop"));
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException, SQLException {
    twin.close();
  }

  Twin twin() {
    return twin;
  }

  /** A connection through Averti, with URL parameters such as {@code &a=1}. */
  Connection connect(String parameters) throws SQLException {
    return DriverManager.getConnection(twin.cluster().url() + parameters);
  }

  static List<String> rows(Connection connection, String sql) throws SQLException {
    return ((Rows) Call.plain(sql).run(new Call.Client(connection))).texts();
  }
}
