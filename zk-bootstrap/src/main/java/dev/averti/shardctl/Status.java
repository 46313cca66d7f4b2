package dev.averti.shardctl;

import dev.averti.cluster.Active;
import dev.averti.cluster.Adoption;
import dev.averti.cluster.Znodes;
import dev.averti.cluster.Znodes.Registration;
import dev.averti.map.Scheme;
import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import dev.averti.pool.Connector;
import dev.averti.pool.ShardUrl;
import dev.averti.support.Threads;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;

@Command(
    name = "status",
    description = "Show each shard's share, size and health, and the connected drivers.")
final class Status extends UrlCommand {
  @Override
  void run(ShardUrl url) throws SQLException {
    try (Znodes znodes = Znodes.connect(url)) {
      Active active = new Adoption(znodes).current();
      var status = znodes.status();
      String verdict = status == null ? "not judged yet" : status.line();
      List<Health> shards = examine(active, url);
      if (json) {
        printJson(active.map(), verdict, shards, znodes.drivers());
      } else {
        out().printf("%s is at epoch %s%n", url.path(), active.map().epoch());
        out().printf("last edit: %s%n%n", verdict);
        printShards(active.map(), shards);
        printDrivers(znodes.drivers());
      }
    }
  }

  /** All at once, so that dead shards cost one time-out between them. */
  private static List<Health> examine(Active active, ShardUrl url) {
    Connector connector = new Connector(url, active);
    Executor threads = task -> Threads.named("status").newThread(task).start();
    List<CompletableFuture<Health>> asked =
        active.map().shards().stream()
            .map(shard -> CompletableFuture.supplyAsync(() -> Health.of(shard, connector), threads))
            .toList();
    return asked.stream().map(CompletableFuture::join).toList();
  }

  private void printShards(ShardMap map, List<Health> shards) {
    Table table = new Table(out(), "shard", "share", "tables", "~rows", "~size", "health", "url");
    for (Health health : shards) {
      Shard shard = health.shard();
      String name = shard.name() + (shard.equals(map.home()) ? " (home)" : "");
      String share = percentages(shares(map, shard));
      if (health.fault() == null) {
        String size = size(health.bytes());
        table.add(name, share, health.tables(), health.rows(), size, "up", shard.url());
      } else {
        table.add(name, share, "-", "-", "-", "DOWN", shard.url());
      }
    }
    table.flush();
    shards.stream()
        .filter(health -> health.fault() != null)
        .forEach(health -> out().printf("%n%s%n", health.fault()));
  }

  private void printDrivers(List<Registration> drivers) {
    out().println();
    if (drivers.isEmpty()) {
      out().println("No driver is connected.");
      return;
    }
    Table table = new Table(out(), "driver", "epoch", "runs as");
    drivers.forEach(driver -> table.add(driver.id(), driver.epoch(), driver.description()));
    table.flush();
  }

  private void printJson(
      ShardMap map, String verdict, List<Health> shards, List<Registration> drivers) {
    var status =
        Json.object(
            "epoch", map.epoch(),
            "status", verdict,
            "shards", shards.stream().map(health -> toJson(map, health)).toList(),
            "drivers", drivers.stream().map(Status::toJson).toList());
    out().println(Json.write(status));
  }

  private static Object toJson(ShardMap map, Health health) {
    Shard shard = health.shard();
    boolean up = health.fault() == null;
    return Json.object(
        "name", shard.name(),
        "url", shard.url(),
        "home", shard.equals(map.home()),
        "share", shares(map, shard),
        "up", up,
        "fault", health.fault(),
        "tables", up ? health.tables() : null,
        "rows", up ? health.rows() : null,
        "bytes", up ? health.bytes() : null);
  }

  private static Object toJson(Registration driver) {
    return Json.object(
        "id", driver.id(), "epoch", driver.epoch(), "description", driver.description());
  }

  private static Map<String, Double> shares(ShardMap map, Shard shard) {
    Map<String, Double> shares = new LinkedHashMap<>();
    for (Scheme scheme : map.schemes().values()) {
      shares.put(scheme.name(), scheme.share(shard.index()));
    }
    return shares;
  }

  private static String percentages(Map<String, Double> shares) {
    if (shares.isEmpty()) {
      return "-";
    }
    return shares.entrySet().stream()
        .map(
            share ->
                String.format(Locale.ROOT, "%5.1f%%", 100 * share.getValue())
                    + (shares.size() == 1 ? "" : " " + share.getKey()))
        .collect(Collectors.joining(", "));
  }

  private static String size(long bytes) {
    int power = Math.max(1, (63 - Long.numberOfLeadingZeros(bytes)) / 10);
    return String.format(
        Locale.ROOT, "%6.1f %ciB", bytes / Math.pow(1024, power), "KMGTPE".charAt(power - 1));
  }
}
