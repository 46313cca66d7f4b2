package dev.averti.map;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Places keys: a key hashes to a partition, and a shard owns each partition. Shards are given by
 * their {@link Shard#index()}. In a map that is not yet complete, a scheme may have no owners.
 */
public final class Scheme {
  private final String name;
  private final int partitions;
  private final int[] owners;

  Scheme(String name, int partitions, int[] owners) {
    this.name = name;
    this.partitions = partitions;
    this.owners = owners;
  }

  public String name() {
    return name;
  }

  public int partitions() {
    return partitions;
  }

  public boolean hasOwners() {
    return owners.length > 0;
  }

  public int owner(int partition) {
    return owners[partition];
  }

  /** The shards that own a partition. */
  public BitSet shards() {
    BitSet shards = new BitSet();
    Arrays.stream(owners).forEach(shards::set);
    return shards;
  }

  public BitSet partitionsOf(int shard) {
    BitSet owned = new BitSet();
    for (int partition = 0; partition < owners.length; partition++) {
      owned.set(partition, owners[partition] == shard);
    }
    return owned;
  }

  /** The fraction of the partitions that the shard owns. */
  public double share(int shard) {
    return (double) partitionsOf(shard).cardinality() / partitions;
  }

  Scheme ownedBy(Shard shard) {
    int[] all = new int[partitions];
    Arrays.fill(all, shard.index());
    return new Scheme(name, partitions, all);
  }

  /** Smooth weighted round-robin, which is plain turns when the weights are equal. */
  Scheme dealtTo(List<Shard> shards) {
    int total = shards.stream().mapToInt(Shard::weight).sum();
    int[] credit = new int[shards.size()];
    int[] dealt = new int[partitions];
    for (int partition = 0; partition < partitions; partition++) {
      int next = 0;
      for (Shard shard : shards) {
        credit[shard.index()] += shard.weight();
        if (credit[shard.index()] > credit[next]) {
          next = shard.index();
        }
      }
      credit[next] -= total;
      dealt[partition] = next;
    }
    return new Scheme(name, partitions, dealt);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Scheme that
        && name.equals(that.name)
        && partitions == that.partitions
        && Arrays.equals(owners, that.owners);
  }

  @Override
  public int hashCode() {
    return 31 * name.hashCode() + Arrays.hashCode(owners);
  }

  @Override
  public String toString() {
    return name;
  }
}
