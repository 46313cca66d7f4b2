package dev.averti.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The compiler does not ask for JDBC's default methods, most of which only throw. */
class SurfaceTest {
  private static List<String> inheritedDefaults(Class<?> type) {
    return Arrays.stream(type.getMethods())
        .filter(Method::isDefault)
        .map(Method::getName)
        .distinct()
        .toList();
  }

  @Test
  void statementsAndResultSetsImplementEveryDefault() {
    assertThat(inheritedDefaults(ShardPreparedStatement.class)).isEmpty();
    assertThat(inheritedDefaults(ShardResultSet.class)).isEmpty();
  }

  @Test
  void aConnectionLeavesOnlyThoseThatConnectorJLeaves() {
    List<String> ofConnectorJ = inheritedDefaults(com.mysql.cj.jdbc.ConnectionImpl.class);
    assertThat(inheritedDefaults(Connection.class)).isNotEmpty();
    assertThat(inheritedDefaults(ShardConnection.class)).isSubsetOf(ofConnectorJ);
  }
}
