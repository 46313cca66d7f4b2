package dev.averti.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.averti.api.SagaHook;
import dev.averti.support.ConnectorJ;
import dev.averti.support.Errors;
import dev.averti.support.Freshness;
import dev.averti.support.Names;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;

/** A checked {@code jdbc:shard:} URL with its properties. Equal ones may share connections. */
public final class ShardUrl {
  private static final String PREFIX = "jdbc:shard:";
  private static final Pattern PARTS = Pattern.compile("(?s)//([^/?]*)([^?]*)(?:\\?(.*))?");
  private static final Pattern HOST =
      Pattern.compile("(?:[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::([1-9]\\d{0,4}))?");

  private final String ensemble;
  private final String path;
  private final Map<String, String> parameters;
  private final @Nullable SagaHook hook;

  // Worked out once, since every new connection or statement asks.
  private final int hash;
  private final Freshness read;
  private final boolean unicode;

  private ShardUrl(
      String ensemble, String path, Map<String, String> parameters, @Nullable SagaHook hook) {
    this.hook = hook;
    this.ensemble = ensemble;
    this.path = path;
    this.parameters = new LinkedHashMap<>(parameters);
    this.unicode =
        parameters.getOrDefault("characterEncoding", "UTF-8").matches("(?i)utf-?8(mb4)?");
    this.hash = Objects.hash(ensemble, path, parameters);
    this.read = requireNonNull(Freshness.parse(requireNonNull(value(Setting.READ))));
  }

  public static boolean accepts(@Nullable String url) {
    return url != null && url.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
  }

  /** As in Connector/J, a property overrides the URL's parameter of the same name. */
  public static ShardUrl parse(String url, @Nullable Properties info) throws SQLException {
    ConnectorJ.requireSupported();
    if (!accepts(url)) {
      throw malformed("does not start with " + PREFIX);
    }
    Matcher parts = PARTS.matcher(url.substring(PREFIX.length()));
    if (!parts.matches()) {
      throw malformed("lacks the // after " + PREFIX);
    }
    String ensemble = checkEnsemble(parts.group(1));
    String path = checkPath(parts.group(2));
    Map<String, String> given = readQuery(Objects.toString(parts.group(3), ""));
    if (info != null) {
      info.stringPropertyNames().forEach(name -> given.put(name, info.getProperty(name)));
      info.forEach((name, value) -> given.put(name.toString(), value.toString()));
    }
    Map<String, String> parameters = new TreeMap<>();
    for (Map.Entry<String, String> each : given.entrySet()) {
      parameters.put(UrlParameters.check(each.getKey(), each.getValue()), each.getValue());
    }
    boolean sendsFiles =
        parameters.containsKey("allowLoadLocalInfileInPath")
            || parameters.getOrDefault("allowLoadLocalInfile", "").matches("(?i)true|yes");
    if (sendsFiles && !parameters.containsKey("allowedHosts")) {
      throw malformed(
          "lets any server that the map names ask for local files; list yours as allowedHosts");
    }
    return new ShardUrl(ensemble, path, parameters, null);
  }

  private static String checkEnsemble(String ensemble) throws SQLException {
    if (ensemble.contains("@")) {
      throw malformed("has credentials before the host; give them as user and password");
    }
    for (String host : ensemble.split(",", -1)) {
      Matcher match = HOST.matcher(host);
      if (!match.matches() || Integer.parseInt(Objects.toString(match.group(1), "1")) > 65535) {
        throw malformed("does not list its ZooKeeper servers as host:port,host:port");
      }
    }
    return ensemble;
  }

  private static String checkPath(String written) throws SQLException {
    String path = written.endsWith("/") ? written.substring(0, written.length() - 1) : written;
    if (path.isEmpty()) {
      throw malformed("names no znode for the map");
    }
    if (path.contains("=")) {
      throw malformed("has parameters that do not follow a ? after its path");
    }
    try {
      PathUtils.validatePath(path);
    } catch (IllegalArgumentException e) {
      throw malformed("has a path that no znode can have (" + e.getMessage() + ")");
    }
    return path;
  }

  /** Quotes nothing in its errors, since a stray piece may be the rest of a password. */
  private static Map<String, String> readQuery(String query) throws SQLException {
    Map<String, String> given = new LinkedHashMap<>();
    String last = "";
    for (String pair : query.split("&", -1)) {
      int equals = pair.indexOf('=');
      if (equals > 0) {
        String name = decode(pair.substring(0, equals));
        if (UrlParameters.isSecret(last) && !UrlParameters.isKnown(name)) {
          throw malformed(
              "has an unknown parameter after a password; write & in a value as %26."
                  + Names.suggestion(name, UrlParameters.names()));
        }
        given.put(name, decode(pair.substring(equals + 1)));
        last = name;
      } else if (!pair.isEmpty()) {
        throw malformed("has a parameter that is not name=value; write & in a value as %26");
      }
    }
    return given;
  }

  private static String decode(String text) throws SQLException {
    try {
      return URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException e) {
      throw malformed("has a % that begins no escape; write % in a value as %25");
    }
  }

  private static SQLException malformed(String fault) {
    return Errors.misconfigured(
        "The URL "
            + fault
            + (fault.endsWith("?") ? "" : ".")
            + " The form is jdbc:shard://zk1:2181,zk2:2181/shards/shop?user=app",
        null);
  }

  /** The ZooKeeper servers, as its client takes them. */
  public String ensemble() {
    return ensemble;
  }

  /** The znode that holds the wanted map. */
  public String path() {
    return path;
  }

  /** Empty if none is given. */
  public String user() {
    return parameters.getOrDefault("user", "");
  }

  public int maxPoolSize() {
    return (int) number(Setting.MAX_POOL_SIZE);
  }

  public long poolTimeoutMillis() {
    return number(Setting.POOL_TIMEOUT);
  }

  int silenceTimeoutMillis() {
    return (int) number(Setting.SILENCE_TIMEOUT);
  }

  public int zookeeperTimeoutMillis() {
    return (int) number(Setting.ZOOKEEPER_TIMEOUT);
  }

  public @Nullable String zookeeperUser() {
    return value(Setting.ZOOKEEPER_USER);
  }

  public @Nullable String zookeeperPassword() {
    return value(Setting.ZOOKEEPER_PASSWORD);
  }

  public boolean zookeeperTls() {
    return "true".equals(value(Setting.ZOOKEEPER_TLS));
  }

  public @Nullable Path zookeeperConfig() {
    return file(Setting.ZOOKEEPER_CONFIG);
  }

  /** Null if any host will do. */
  @Nullable String allowedHosts() {
    return value(Setting.ALLOWED_HOSTS);
  }

  public @Nullable Path mapCache() {
    return file(Setting.MAP_CACHE);
  }

  private @Nullable Path file(Setting setting) {
    String file = value(setting);
    return file == null ? null : Path.of(file);
  }

  public boolean rejectsScatter() {
    return "reject".equals(value(Setting.SCATTER));
  }

  public long gatherLimit() {
    return number(Setting.GATHER_LIMIT);
  }

  public boolean rehearses() {
    return "true".equals(value(Setting.REHEARSE));
  }

  public boolean nonAtomic() {
    return "true".equals(value(Setting.NON_ATOMIC));
  }

  /** The hook's name, or {@code atomic}; null if there is none. */
  public @Nullable String sagaHook() {
    return hook != null ? hook.name() : value(Setting.SAGA_HOOK);
  }

  /** With this hook in place of any that it names. */
  public ShardUrl withHook(SagaHook given) {
    return new ShardUrl(ensemble, path, parameters, given);
  }

  /** The application's own hook, made anew if the URL names its class. */
  public @Nullable SagaHook loadHook() throws SQLException {
    String name = value(Setting.SAGA_HOOK);
    if (hook != null || name == null || name.equals("atomic")) {
      return hook;
    }
    try {
      return Class.forName(name, false, Thread.currentThread().getContextClassLoader())
          .asSubclass(SagaHook.class)
          .getConstructor()
          .newInstance();
    } catch (ReflectiveOperationException | ClassCastException | LinkageError e) {
      throw Errors.misconfigured(
          "The sagaHook %s cannot be made: %s. Give atomic, or a public class on the class path that implements %s and has a public constructor without parameters."
              .formatted(name, e.getCause() == null ? e : e.getCause(), SagaHook.class.getName()),
          e);
    }
  }

  public Freshness read() {
    return read;
  }

  public @Nullable String region() {
    return value(Setting.REGION);
  }

  /** What the application gave for one of Connector/J's properties. */
  public @Nullable String connectorProperty(String name) {
    return parameters.get(name);
  }

  /** Whether Connector/J is left to send text as UTF-8. */
  public boolean speaksUnicode() {
    return unicode;
  }

  Map<String, String> connectorProperties() {
    Map<String, String> theirs = new TreeMap<>(parameters);
    theirs.keySet().removeIf(name -> Setting.named(name) != null);
    return theirs;
  }

  /** The credentials and Averti's own settings. Passwords' values are left out. */
  public DriverPropertyInfo[] propertyInfo() {
    List<DriverPropertyInfo> all = new ArrayList<>();
    all.add(describe("user", parameters.get("user"), "the MySQL user, on every shard"));
    all.add(describe("password", parameters.get("password"), "that user's password"));
    for (Setting setting : Setting.values()) {
      all.add(describe(setting.key(), value(setting), setting.meaning()));
    }
    return all.toArray(DriverPropertyInfo[]::new);
  }

  private static DriverPropertyInfo describe(String name, @Nullable String value, String meaning) {
    DriverPropertyInfo info =
        new DriverPropertyInfo(name, UrlParameters.isSecret(name) ? null : value);
    info.description = meaning;
    return info;
  }

  /** The names of the passwords that could be given, and are not. */
  public List<String> absentPasswords() {
    return UrlParameters.names().stream()
        .filter(name -> UrlParameters.isSecret(name) && !parameters.containsKey(name))
        .toList();
  }

  /** The URL with all its parameters and properties but the secret ones. */
  public String withoutPassword() {
    String query =
        parameters.entrySet().stream()
            .filter(each -> !UrlParameters.isSecret(each.getKey()))
            .map(each -> each.getKey() + "=" + URLEncoder.encode(each.getValue(), UTF_8))
            .collect(joining("&"));
    return PREFIX + "//" + ensemble + path + (query.isEmpty() ? "" : "?" + query);
  }

  private @Nullable String value(Setting setting) {
    return parameters.getOrDefault(setting.key(), setting.defaultValue());
  }

  private long number(Setting setting) {
    return Long.parseLong(requireNonNull(value(setting)));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ShardUrl that
        && ensemble.equals(that.ensemble)
        && path.equals(that.path)
        && parameters.equals(that.parameters)
        && Objects.equals(hook, that.hook);
  }

  @Override
  public int hashCode() {
    return hash;
  }

  @Override
  public String toString() {
    return withoutPassword();
  }
}
