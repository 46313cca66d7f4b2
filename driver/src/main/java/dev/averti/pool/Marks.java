package dev.averti.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.averti.map.Shard;
import java.util.HexFormat;
import java.util.UUID;

/**
 * The named locks that every physical connection holds. Each name ends in the connection's id, so
 * that a fence can tell from PROCESSLIST and IS_USED_LOCK which shard and driver it serves.
 */
public final class Marks {
  private Marks() {}

  /** The start of the name that marks a connection to this shard. A lock's name is short. */
  public static String ofShard(Shard shard) {
    UUID digest = UUID.nameUUIDFromBytes(shard.database().getBytes(UTF_8));
    return "averti.shard." + HexFormat.of().toHexDigits(digest.getLeastSignificantBits()) + ".";
  }

  /** The start of the name that marks a connection of this driver. */
  public static String ofDriver(String driverId) {
    return "averti.driver." + driverId + ".";
  }
}
