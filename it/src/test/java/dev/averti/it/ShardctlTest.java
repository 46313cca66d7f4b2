package dev.averti.it;

import static dev.averti.it.Operator.apply;
import static dev.averti.it.Operator.shardctl;
import static dev.averti.it.kit.Await.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.cluster.Cluster;
import dev.averti.examples.local.Database;
import dev.averti.examples.local.LocalCluster;
import dev.averti.it.Operator.Run;
import dev.averti.it.kit.ChildJvm;
import dev.averti.it.kit.SharedServers;
import dev.averti.shardctl.Shardctl;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ShardctlTest {
  private static final String ORDERS = "tables: {orders: {key: id}}";

  @RegisterExtension final Operator operator = new Operator();
  private LocalCluster cluster;

  @BeforeEach
  void createShards() throws SQLException {
    cluster = SharedServers.newCluster(2);
  }

  private Run run(String input, String command, String... rest) {
    List<String> args = new ArrayList<>(List.of(command, cluster.url()));
    args.addAll(List.of(rest));
    return shardctl(input, args.toArray(String[]::new));
  }

  private String output(String input, String command, String... rest) {
    Run run = run(input, command, rest);
    assertThat(run.status()).as(run.err()).isZero();
    return run.out();
  }

  @Test
  void applyCreatesAndChangesAMap(@TempDir Path folder) throws Exception {
    String file = Files.writeString(folder.resolve("map.yaml"), cluster.map("")).toString();
    assertThat(output("", "apply", file, "--dry-run"))
        .contains("+ shard s1", "would become epoch 1");
    assertThat(cluster.zooKeeper().read(cluster.path())).isEmpty();
    assertThat(output("", "apply", file, "--yes")).contains("adopted as epoch 1");
    assertThat(output("", "apply", file)).startsWith("unchanged");

    Cluster driver = operator.startDriver(cluster.url());
    eventually(() -> assertThat(output("", "status")).contains("user app"));
    assertThat(output(cluster.map(ORDERS), "apply", "-", "--json"))
        .contains("\"epoch\":2,\"changed\":true", "+ table orders: by id in scheme default");
    Operator.awaitEpoch(driver, 2);
    assertThat(cluster.zooKeeper().read(cluster.path())).contains(cluster.map(ORDERS));
  }

  @Test
  void aRefusedApplyChangesNothing() throws Exception {
    Run first = run(cluster.map("home: s7"), "apply", "-");
    assertThat(first.status()).isEqualTo(1);
    assertThat(first.err()).contains("line 4", "Did you mean");
    assertThat(cluster.zooKeeper().read(cluster.path())).isEmpty();

    apply(cluster, cluster.map(""));
    assertThat(run(cluster.map("home: s1"), "apply", "-", "--json").out())
        .startsWith("{\"error\":\"This edit changes where rows belong");
    assertThat(run("", "apply", "missing.yaml").err()).contains("Cannot read", "missing.yaml");
    assertThat(cluster.zooKeeper().read(cluster.path())).contains(cluster.map(""));
    assertThat(Operator.verdict(cluster)).isEqualTo("adopted as epoch 1");
  }

  @Test
  void applyTakesBackWhatGetPrints() {
    apply(cluster, cluster.map(ORDERS));
    assertThat(output("", "get")).contains("# epoch 1", "owners");
    assertThat(output(output("", "get"), "apply", "-")).startsWith("unchanged");
    assertThat(output(output("", "get", "--json"), "apply", "-")).startsWith("unchanged");
  }

  @Test
  void historyListsEarlierMaps() {
    apply(cluster, cluster.map(""));
    apply(cluster, cluster.map(ORDERS));
    assertThat(output("", "history"))
        .containsSubsequence("1  ", "+ shard s0", "2  ", "+ table orders");
    assertThat(output("", "history", "--json")).startsWith("[{\"epoch\":1,\"adopted\":\"");
    assertThat(output("", "get", "--epoch", "1")).contains("s1").doesNotContain("orders");
    assertThat(run("", "get", "--epoch", "3").err()).contains("No map is kept for epoch 3");
  }

  @Test
  void statusShowsSharesHealthAndDrivers() throws Exception {
    apply(cluster, cluster.map(ORDERS));
    assertThat(output("", "status"))
        .contains("adopted as epoch 1", "s0 (home)", "50.0%", " up ", "No driver is connected")
        .doesNotContain(Database.PASSWORD);
    operator.startDriver(cluster.url());
    eventually(
        () ->
            assertThat(output("", "status", "--json"))
                .contains("\"share\":{\"default\":0.5},\"up\":true", "\"description\":\"user app"));
  }

  @Test
  void thePasswordMayComeFromTheEnvironment() throws Exception {
    apply(cluster, cluster.map(""));
    ProcessBuilder command =
        ChildJvm.command(
            List.of(), Shardctl.class, "status", cluster.url().replaceFirst("&password=.*", ""));
    assertThat(Operator.outputOf(command)).contains("DOWN", "Access denied");
    command.environment().put("SHARD_PASSWORD", Database.PASSWORD);
    assertThat(Operator.outputOf(command)).contains(" up ").doesNotContain("DOWN");
  }

  @Test
  void wrongUsageExitsWithTwoAndShowsNoPassword() {
    assertThat(shardctl("").status()).isEqualTo(2);
    assertThat(run("", "apply").status()).isEqualTo(2);
    Run typo = run("", "stauts");
    assertThat(typo.status()).isEqualTo(2);
    assertThat(typo.err()).contains("shardctl status").doesNotContain(Database.PASSWORD);
    assertThat(shardctl("", "apply", "--help").out()).contains("--dry-run", "SHARD_PASSWORD");
    assertThat(run("", "get").err()).contains("has no map at");
  }
}
