package dev.averti.map;

/**
 * One database that holds a part of the rows.
 *
 * @param index its place in {@link ShardMap#shards()}, which is the order in which shards are read
 * @param database the database that its URL names
 */
public record Shard(int index, String name, String url, String database, int weight) {}
