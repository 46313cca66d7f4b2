package dev.averti.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.averti.map.Shard;
import dev.averti.map.ShardMap;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The name of an XA branch, which is all that a server keeps of a prepared one. It is a stored
 * format. Each half may have 64 bytes, so the map and the shards are given by digests.
 *
 * @param decider the shard whose commit decides the transaction
 * @param epoch the map's, so that a driver with an older one does not ask a former primary
 * @param connection the one that started the branch
 */
public record Xid(
    String map, String transaction, String decider, String shard, long epoch, long connection) {
  /** "AVT1" in ASCII. */
  private static final int FORMAT = 0x41565431;

  private static final Pattern DATA =
      Pattern.compile(
          "([0-9a-f]{16})\\.([0-9a-f]{32})([0-9a-f]{16})\\.([0-9a-f]{16})\\.([0-9a-f]{1,15})\\.([0-9a-f]{1,15})");

  public static Xid of(
      Topology topology, String transaction, Shard decider, Shard shard, long connection) {
    return new Xid(
        digest(topology.mapId()),
        transaction,
        digest(decider.name()),
        digest(shard.name()),
        topology.map().epoch(),
        connection);
  }

  /** Reads a row of XA RECOVER; null for a branch that is not Averti's. */
  static @Nullable Xid parse(long format, String data) {
    Matcher parts = DATA.matcher(data);
    return format == FORMAT && parts.matches()
        ? new Xid(
            parts.group(1),
            parts.group(2),
            parts.group(3),
            parts.group(4),
            Long.parseLong(parts.group(5), 16),
            Long.parseLong(parts.group(6), 16))
        : null;
  }

  /** A new transaction's id: the time in milliseconds, and 80 random bits. */
  public static String newTransaction() {
    UUID random = UUID.randomUUID();
    HexFormat hex = HexFormat.of();
    return hex.toHexDigits(System.currentTimeMillis(), 12)
        + hex.toHexDigits(random.getMostSignificantBits() >>> 32, 8)
        + hex.toHexDigits(random.getLeastSignificantBits(), 12);
  }

  /** When a transaction got its id, by its own machine's clock. */
  public static long millis(String transaction) {
    return HexFormat.fromHexDigitsToLong(transaction, 0, 12);
  }

  long ageMillis() {
    return System.currentTimeMillis() - millis(transaction);
  }

  /** Null if the map is too old to ask it by, or lacks it. */
  public @Nullable Shard deciderIn(ShardMap shards) {
    return shards.shards().stream()
        .filter(each -> epoch <= shards.epoch() && digest(each.name()).equals(decider))
        .findFirst()
        .orElse(null);
  }

  static String digest(String name) {
    return HexFormat.of()
        .toHexDigits(UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).getLeastSignificantBits());
  }

  /** As XA statements take it. */
  @Override
  public String toString() {
    return "'%s.%s', '%s.%s.%x.%x', %s"
        .formatted(map, transaction, decider, shard, epoch, connection, FORMAT);
  }
}
