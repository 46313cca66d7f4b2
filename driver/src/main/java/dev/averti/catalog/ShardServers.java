package dev.averti.catalog;

import dev.averti.schema.Servers;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Answers a key's questions from whichever shard is up. */
final class ShardServers implements Servers {
  private final Shards shards;
  private final boolean mayRecord;
  private final Map<String, Weights> weights = new ConcurrentHashMap<>();

  /** Only a map that is in force may record fingerprints on its shards. */
  ShardServers(Shards shards, boolean mayRecord) {
    this.shards = shards;
    this.mayRecord = mayRecord;
  }

  @Override
  public boolean areMariaDb() throws SQLException {
    return shards.server().mariaDb();
  }

  @Override
  public boolean readUtf8() throws SQLException {
    return shards.server().clientCharset().startsWith("utf8");
  }

  @Override
  public Weights weights(String collation) throws SQLException {
    Weights known = weights.get(collation);
    if (known != null) {
      return known;
    }
    Weights learnt = new LearntWeights(shards, new Collation(collation), mayRecord);
    return weights.computeIfAbsent(collation, name -> learnt);
  }
}
