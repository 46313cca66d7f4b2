package dev.averti.schema;

import java.util.BitSet;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The key of a table that lies whole on one shard. No column has a say. */
record WholeTable(String scheme, int shard) implements ShardKey {
  /** No table has a column of this name. */
  private static final Column NONE =
      new Column("", "", 0, false, null, false, null, false, false, false, false, false, null);

  @Override
  public ShardKey apart(ToIntFunction<byte[]> shards) {
    return new WholeTable(scheme, shards.applyAsInt(new byte[0]));
  }

  @Override
  public List<Column> columns() {
    return List.of();
  }

  @Override
  public Column column() {
    return NONE;
  }

  @Override
  public boolean isDecidedBy(Column column) {
    return false;
  }

  @Override
  public BitSet shards() {
    BitSet shards = new BitSet();
    shards.set(shard);
    return shards;
  }

  @Override
  public int shardMatching(@Nullable Object value) {
    return shard;
  }

  @Override
  public int shardStoring(@Nullable Object value, @Nullable String sqlMode) {
    return shard;
  }

  @Override
  public String ownedBy(int other, String row, String database) {
    return KeyPart.truth(other == shard);
  }
}
