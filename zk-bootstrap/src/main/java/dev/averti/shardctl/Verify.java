package dev.averti.shardctl;

import dev.averti.catalog.Finding;
import dev.averti.catalog.Verification;
import dev.averti.cluster.Active;
import dev.averti.cluster.Adoption;
import dev.averti.cluster.Znodes;
import dev.averti.pool.Connector;
import dev.averti.pool.ShardPool;
import dev.averti.pool.ShardUrl;
import java.sql.SQLException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(
    name = "verify",
    description = {
      "Check that rows are where the map says, and that copies, schemas and ids agree.",
      "It reads every mapped table, and changes nothing. Any fault gives exit status 1."
    })
final class Verify extends UrlCommand {
  @Override
  void run(ShardUrl url) throws SQLException {
    Active active;
    try (Znodes znodes = Znodes.connect(url)) {
      active = new Adoption(znodes).current();
    }
    Connector connector = new Connector(url, active);
    List<ShardPool> pools =
        active.map().shards().stream().map(shard -> new ShardPool(connector, shard)).toList();
    List<Finding> faults;
    try {
      faults = Verification.of(active.map(), pools);
    } finally {
      pools.forEach(ShardPool::close);
    }
    status = faults.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
    if (json) {
      List<?> list =
          faults.stream()
              .map(
                  f ->
                      Json.object(
                          "check", f.check(), "subject", f.subject(), "message", f.message()))
              .toList();
      out()
          .println(
              Json.write(
                  Json.object(
                      "epoch", active.map().epoch(), "ok", faults.isEmpty(), "faults", list)));
      return;
    }
    faults.forEach(fault -> out().println(fault.check() + ": " + fault.message()));
    out()
        .printf(
            "checked %s on %s: %s%n",
            count(active.map().tables().size(), "mapped table"),
            count(pools.size(), "shard"),
            faults.isEmpty() ? "ok" : count(faults.size(), "fault"));
  }
}
