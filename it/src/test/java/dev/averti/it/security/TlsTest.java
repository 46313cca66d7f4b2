package dev.averti.it.security;

import static dev.averti.it.kit.Await.eventually;
import static dev.averti.it.security.Steps.USERS;
import static dev.averti.it.security.Steps.apply;
import static dev.averti.it.security.Steps.ask;
import static dev.averti.it.security.Steps.shardctl;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.ShardDataSource;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.it.kit.ChildJvm;
import dev.averti.it.kit.Page;
import dev.averti.it.kit.SharedServers;
import dev.averti.shardctl.Shardctl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A ZooKeeper that speaks only TLS, and a server whose user must. */
class TlsTest {
  /** A JVM on a busy machine can take longer than the default to load TLS. */
  private static final String PATIENTLY = "&zookeeperTimeout=60000";

  @TempDir static Path folder;
  private static Certificates known;
  private static Certificates unknown;
  private static Certificates app;
  private static LocalServer server;
  private static SecureZooKeeper zooKeeper;
  private static String zooKeeperAddress;

  @BeforeAll
  static void start() throws Exception {
    known = Certificates.make(folder.resolve("known"));
    unknown = Certificates.make(folder.resolve("unknown"));
    app = Certificates.make(folder.resolve("app"));
    Path clients = folder.resolve("clients.pem");
    for (Certificates each : List.of(known, unknown, app)) {
      Files.write(clients, Files.readAllBytes(each.certificate()), CREATE, APPEND);
    }
    Map<String, String> stores = new HashMap<>(stores(known));
    stores.put("zookeeper.ssl.trustStore.location", clients.toString());
    zooKeeper = SecureZooKeeper.withTls(folder.resolve("zookeeper"), stores);
    server = LocalServer.start("--ssl-cert=" + known.certificate(), "--ssl-key=" + known.key());
    server.executeAsRoot(
        "CREATE USER app IDENTIFIED BY '%s' REQUIRE SSL".formatted(Database.PASSWORD));
    zooKeeperAddress = zooKeeper.address();
  }

  @AfterAll
  static void stop() {
    zooKeeper.close();
    server.close();
  }

  private static LocalCluster cluster(int shards) throws SQLException {
    return LocalCluster.create(
        SharedServers.zooKeeper(),
        SharedServers.freshName(),
        List.of(server, server).subList(0, shards));
  }

  private static String trusting(Certificates certificates) {
    return "&trustCertificateKeyStoreUrl=%s&trustCertificateKeyStorePassword=%s"
        .formatted(certificates.trustStore().toUri(), Certificates.PASSWORD);
  }

  @Test
  void rowsMoveBetweenShardsThatRequireTls() throws Exception {
    LocalCluster cluster = cluster(2);
    String url = cluster.url() + "&sslMode=VERIFY_IDENTITY" + trusting(known);
    apply(url, cluster.map(USERS));
    Steps.createUsers(url);
    assertThatThrownBy(() -> ask(cluster.url() + "&sslMode=DISABLED", "SELECT * FROM users"))
        .hasMessageContaining("Access denied");
    Steps.move(
        url, cluster.map("schemes: {default: {type: hash, owners: {s0: 0-1023}}}\n" + USERS));
    assertThat(ask(url, "/* shard: on=s0 */ SELECT COUNT(*) FROM users")).containsExactly("4");
  }

  @ParameterizedTest
  @CsvSource({
    "sslMode=DISABLED, '', TLSv1.3",
    "useSSL=false, &requireSSL=true, TLSv1.3",
    "tlsVersions=TLSv1.2, '', TLSv1.3",
    "tlsCiphersuites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, '', TLSv1.3",
    "tlsVersions=TLSv1.3, &tlsVersions=TLSv1.2, TLSv1.2"
  })
  void aMapCannotWeakenTheLink(String map, String application, String version) throws Exception {
    LocalCluster cluster = cluster(1);
    String url = cluster.url() + application;
    apply(url, "shards: {s0: {url: '%s?%s'}}".formatted(cluster.shard(0).url(), map));
    assertThat(shardctl(0, "SHOW SESSION STATUS LIKE 'Ssl_version'", "sql", url)).contains(version);
  }

  @ParameterizedTest
  @CsvSource({
    "sslMode=REQUIRED, &sslMode=VERIFY_CA",
    "sslMode=REQUIRED, &verifyServerCertificate=true",
    "useSSL=false, &verifyServerCertificate=true",
    "sslMode=VERIFY_CA, &useSSL=true"
  })
  void aCertificateIsCheckedIfEitherAsks(String map, String application) throws Exception {
    LocalCluster cluster = cluster(1);
    String url = cluster.url() + application;
    apply(
        url + trusting(known),
        "shards: {s0: {url: '%s?%s'}}".formatted(cluster.shard(0).url(), map));
    assertThatThrownBy(() -> ask(url + trusting(unknown), "SELECT 1"))
        .hasMessageContaining("certificate");
  }

  private static Map<String, String> stores(Certificates trusted) {
    return Map.of(
        "zookeeper.ssl.keyStore.location",
        known.keyStore().toString(),
        "zookeeper.ssl.keyStore.password",
        Certificates.PASSWORD,
        "zookeeper.ssl.trustStore.location",
        trusted.trustStore().toString(),
        "zookeeper.ssl.trustStore.password",
        Certificates.PASSWORD);
  }

  private static String config(String name, Map<String, String> properties) throws Exception {
    List<String> lines = properties.entrySet().stream().map(Object::toString).toList();
    return "&zookeeperTls=true&zookeeperConfig=" + Files.write(folder.resolve(name), lines);
  }

  @Test
  void zooKeeperSpeaksTlsAndNoPasswordIsOnACommandLine() throws Exception {
    LocalCluster cluster = cluster(2);
    String plain = "jdbc:shard://%s/shop?user=app&zookeeperUser=ops".formatted(zooKeeperAddress);
    String url = plain + config("good", stores(known)) + PATIENTLY;
    String passwords = "&zookeeperPassword=s3cret&password=" + Database.PASSWORD;

    ProcessBuilder command =
        ChildJvm.command(
            List.of(
                "-XX:TieredStopAtLevel=1",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=trace",
                "-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper=trace",
                "-Dorg.slf4j.simpleLogger.log.org.apache.curator=trace"),
            Shardctl.class,
            "apply",
            url + "&sslMode=VERIFY_CA&trustCertificateKeyStoreUrl=" + known.trustStore().toUri(),
            Files.writeString(folder.resolve("map.yaml"), cluster.map(USERS)).toString());
    command.environment().put("SHARD_PASSWORD", Database.PASSWORD);
    command.environment().put("SHARD_ZOOKEEPER_PASSWORD", "s3cret");
    command.environment().put("SHARD_TRUST_CERTIFICATE_KEY_STORE_PASSWORD", Certificates.PASSWORD);
    assertThat(new String(command.start().getInputStream().readAllBytes(), UTF_8))
        .contains("adopted as epoch 1", "DEBUG org.apache.zookeeper")
        .doesNotContain("s3cret", Database.PASSWORD, "EOFException");

    Steps.createUsers(url + passwords);
    assertThat(ask(url + passwords, "SELECT COUNT(*) FROM users")).containsExactly("4");

    String brief = passwords + "&zookeeperTimeout=500";
    assertThat(shardctl(1, "", "get", plain + brief)).contains("did not answer");
    assertThat(shardctl(1, "", "get", plain + brief + config("wary", stores(unknown))))
        .contains("must trust");
    assertThat(
            shardctl(
                1,
                "",
                "get",
                plain
                    + brief
                    + config(
                        "locked",
                        Map.of("zookeeper.ssl.keyStore.location", known.keyStore().toString()))))
        .contains("TLS to ZooKeeper cannot be set up");
    assertThat(shardctl(1, "", "get", plain + brief + "&zookeeperConfig=" + folder.resolve("none")))
        .contains("cannot be read");
  }

  /** The settings of docs/security.md, for a client that has this certificate. */
  private static String presenting(Certificates own) throws Exception {
    String properties =
        Page.of("docs/security.md")
            .block("properties")
            .replace("/etc/shop/trust.p12", known.trustStore().toString())
            .replace("/etc/shop/client.p12", own.keyStore().toString())
            .replace("...", Certificates.PASSWORD);
    Path file = Files.writeString(own.folder().resolve("zookeeper.properties"), properties);
    return "&zookeeperTls=true&zookeeperConfig=" + file + PATIENTLY;
  }

  /** Under no parent, which would belong to whoever came first. */
  private static String secured(LocalCluster cluster) {
    return cluster.url().replace(cluster.zooKeeper().address() + "/shards", zooKeeperAddress);
  }

  @Test
  void certificatesSayWhoMayWriteTheMap() throws Exception {
    LocalCluster cluster = cluster(2);
    String url = secured(cluster);
    String operator = url + presenting(known);
    String driver = url + presenting(app);
    String stranger = url + presenting(unknown);
    assertThat(apply(operator, cluster.map(USERS))).doesNotContain("Anyone");
    assertThat(shardctl(1, cluster.map(""), "apply", driver, "-"))
        .contains("denies access", "protect");
    assertThat(ask(driver, "SELECT 1")).containsExactly("1");
    assertThatThrownBy(() -> ask(driver + "&user=root&password=", "SELECT 1"))
        .hasMessageContainingAll("certificate", "protect --driver");

    assertThat(shardctl(0, "", "protect", operator, "--driver", "x509:CN=app", "--private"))
        .containsPattern("x509:CN=known +operator")
        .containsPattern("x509:CN=app +driver");

    String pinned = cluster.map("schemes: {default: {pins: {\"9\": s0}}}\n" + USERS);
    assertThat(shardctl(1, "", "get", stranger)).contains("denies access");
    assertThat(shardctl(1, cluster.map(""), "apply", driver, "-")).contains("denies access");
    try (ShardDataSource source = new ShardDataSource(driver);
        Connection connection = source.getConnection()) {
      assertThat(ask(connection, "SELECT 1")).containsExactly("1");
      assertThat(apply(operator, pinned)).contains("1 pinned", "adopted");
      eventually(
          () -> assertThat(shardctl(0, "", "status", operator)).contains("user app, process"));
    }
  }

  @Test
  void anOperatorsPasswordGivesNoRightsToItsCertificate() throws Exception {
    LocalCluster cluster = cluster(1);
    String shared = secured(cluster) + presenting(known);
    String operator = shared + "&zookeeperUser=ops&zookeeperPassword=s3cret";
    apply(operator, cluster.map(""));
    assertThat(shardctl(1, cluster.map(USERS), "apply", shared, "-")).contains("denies access");
    assertThat(shardctl(0, "", "protect", operator))
        .containsPattern("digest:ops +operator")
        .doesNotContain("x509");

    String lost = operator.replace("/" + cluster.name() + "?", "/" + cluster.name() + "-anew?");
    shardctl(0, "", "repair", lost, "--from", cluster.shard(0).url(), "--yes");
    assertThat(shardctl(1, "", "protect", lost.replaceFirst("&zookeeperUser.*", "")))
        .contains("denies access");
  }
}
