package dev.averti.pool;

import static java.util.Objects.requireNonNull;

import com.mysql.cj.conf.ConnectionUrl;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.NonRegisteringDriver;
import com.mysql.cj.jdbc.exceptions.SQLExceptionsMapping;
import dev.averti.map.Shard;
import dev.averti.rows.Exchange;
import dev.averti.rows.Host;
import dev.averti.support.ConnectorJ;
import dev.averti.support.Errors;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Opens one driver's physical connections: marked first, and then checked against the map. */
public final class Connector {
  /** The map that the shards must belong to. */
  public interface Membership {
    /** Reads the shard's identity row on a new connection, and throws if it must not be used. */
    void admit(Connection connection, Shard shard) throws SQLException;

    /** Follows {@link #admit} on a connection that is for the application's statements. */
    default void beforeServing(Connection connection, Shard shard) {}

    /** Throws if home knows of a newer map that lists this table, which was taken for its own. */
    default void confirmUnlisted(Connection connection, Shard home, String table)
        throws SQLException {}
  }

  private static final Map<String, String> DEFAULTS =
      Map.of(
          "prepStmtCacheSize", "250",
          "prepStmtCacheSqlLimit", "2048",
          "connectTimeout", "5000",
          "socketTimeout", "0");

  /**
   * Only MariaDB runs an M comment, and it skips those for MySQL 5.7 and later. It can be started
   * under any version string, but its InnoDB plugin gives the true one.
   */
  private static final String GREETING =
      """
      SELECT GET_LOCK(CONCAT('%s', CONNECTION_ID()), 0) + GET_LOCK(CONCAT('%s', CONNECTION_ID()), 0),
        /*M! 1 + */ 0,
        /*!50720 @@version */ /*M! (SELECT plugin_auth_version FROM information_schema.plugins
          WHERE plugin_name = 'InnoDB') */,
        @@lower_case_table_names, @@sql_mode, @@character_set_client,
        /*!50720 @@transaction_isolation */ /*M! @@tx_isolation */, @@foreign_key_checks,
        %s""";

  private record Sighting(String shard, Server server) {}

  private final ShardUrl url;
  private final Membership membership;
  private final @Nullable Accord accord;
  private final String driverId =
      HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  private final AtomicReference<@Nullable Sighting> first = new AtomicReference<>();

  /** Without a membership any database is accepted, as when judging a map not yet in force. */
  public Connector(ShardUrl url, @Nullable Membership membership) {
    this(url, membership, false);
  }

  private Connector(ShardUrl url, @Nullable Membership membership, boolean evensOut) {
    this.url = url;
    this.accord = evensOut ? new Accord(() -> requireNonNull(anyServer()).defaults()) : null;
    this.membership = membership == null ? (connection, shard) -> {} : membership;
  }

  /** One for an application's statements, whose sessions are alike on every server. */
  public static Connector forStatements(ShardUrl url, Membership membership) {
    return new Connector(url, membership, true);
  }

  public String driverId() {
    return driverId;
  }

  /** The first server that answered, if any has. */
  public @Nullable Server anyServer() {
    Sighting seen = first.get();
    return seen == null ? null : seen.server;
  }

  /** It accepts any database if it was given none. */
  public Membership membership() {
    return membership;
  }

  public ShardUrl url() {
    return url;
  }

  private Properties properties(Shard shard) throws SQLException {
    try {
      ConnectionUrl parsed = ConnectionUrl.getConnectionUrlInstance(shard.url(), null);
      AllowedHosts.check(url.allowedHosts(), shard, parsed.getMainHost());
      Properties properties = new Properties();
      properties.putAll(DEFAULTS);
      properties.putAll(Tls.merge(parsed.getOriginalProperties(), url.connectorProperties()));
      // A server's statement keeps the types that it first saw, past an ALTER or another setter.
      boolean onServer =
          Stream.of("useServerPrepStmts", "useCursorFetch")
              .anyMatch(name -> properties.getProperty(name, "").matches("(?i)true|yes"));
      properties.putIfAbsent("cachePrepStmts", Boolean.toString(!onServer));
      return properties;
    } catch (CJException e) {
      throw Faults.explain(shard, url.user(), SQLExceptionsMapping.translateException(e));
    }
  }

  /** Only logs in. The connection is unmarked, so it must touch no table. */
  JdbcConnection dial(Shard shard) throws SQLException {
    return dial(shard, properties(shard));
  }

  private JdbcConnection dial(Shard shard, Properties properties) throws SQLException {
    String bare = shard.url().replaceFirst("\\?.*", "");
    // connectTimeout alone would wait for ever on a server that accepts and then says nothing.
    properties.put("socketTimeout", properties.get("connectTimeout"));
    try {
      return (JdbcConnection) new NonRegisteringDriver().connect(bare, properties);
    } catch (SQLException e) {
      throw Faults.explain(shard, url.user(), e);
    }
  }

  Physical open(Shard shard, boolean serves) throws SQLException {
    return accord == null
        ? open(shard, serves, "")
        : accord.open(shard, variables -> open(shard, serves, variables));
  }

  private Physical open(Shard shard, boolean serves, String variables) throws SQLException {
    Properties properties = properties(shard);
    if (!variables.isEmpty()) {
      String given = properties.getProperty("sessionVariables", "");
      properties.put("sessionVariables", given.isBlank() ? variables : given + "," + variables);
    }
    String socketTimeout = properties.getProperty("socketTimeout");
    JdbcConnection connection = dial(shard, properties);
    try {
      checkVersion(connection, shard);
      Server server = greet(connection, shard);
      // A statement of its own, so that it surely comes after the marks.
      membership.admit(connection, shard);
      checkLetterCase(shard, server);
      if (serves) {
        membership.beforeServing(connection, shard);
      }
      connection.setNetworkTimeout(Runnable::run, Integer.parseInt(socketTimeout));
      return new Physical(connection, server);
    } catch (SQLException e) {
      boolean lost = connection.isClosed();
      connection.abortInternal();
      throw lost ? Faults.lost(shard, e) : Faults.explain(shard, url.user(), e);
    } catch (RuntimeException e) {
      connection.abortInternal();
      throw e;
    } catch (LinkageError e) {
      connection.abortInternal();
      throw ConnectorJ.unsuitable(e);
    }
  }

  private static void checkVersion(JdbcConnection connection, Shard shard) throws SQLException {
    String version = connection.getServerVersion().toString();
    if (version.startsWith("5.5.5-")) {
      throw Errors.misconfigured(
          Faults.name(shard)
              + " is a MariaDB that Connector/J takes for MySQL 5.5.5, so it would silently drop"
              + " fractional seconds. Start the server with --version=5.7.19-MariaDB.",
          null);
    }
  }

  /**
   * It takes a scatter's way through Connector/J's internals, so that a version in which they have
   * changed fails here, and not in the middle of a commit.
   */
  private Server greet(JdbcConnection connection, Shard shard) throws SQLException {
    String sql =
        GREETING.formatted(Marks.ofShard(shard), Marks.ofDriver(driverId), SessionDefaults.COLUMNS);
    Exchange reply = new Exchange(connection, null, sql, new byte[0]);
    ResultSet row =
        new Host(connection).buffered(reply.fields(), reply.toList(), ResultSet.TYPE_FORWARD_ONLY);
    if (!row.next() || row.getInt(1) != 2) {
      throw new SQLException("GET_LOCK failed, as it may behind a proxy that shares connections");
    }
    return new Server(
        row.getBoolean(2),
        versionNumber(row.getString(3)),
        row.getInt(4) != 0,
        row.getString(5),
        row.getString(6),
        Server.isolationIn(row.getString(7)),
        row.getBoolean(8),
        SessionDefaults.read(row, 9, row.getBoolean(2)));
  }

  private static int versionNumber(String version) {
    String[] parts = version.split("\\D", 4);
    return Integer.parseInt(parts[0]) * 10_000
        + Integer.parseInt(parts[1]) * 100
        + Integer.parseInt(parts[2]);
  }

  private void checkLetterCase(Shard shard, Server server) throws SQLException {
    Sighting other = first.compareAndExchange(null, new Sighting(shard.name(), server));
    if (other != null && other.server.foldsTableNames() != server.foldsTableNames()) {
      throw Errors.misconfigured(
          "Shards %s and %s disagree on lower_case_table_names. Give all their servers the same."
              .formatted(other.shard, shard.name()),
          null);
    }
  }
}
