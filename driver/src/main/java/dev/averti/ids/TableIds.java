package dev.averti.ids;

import static java.math.BigInteger.ONE;
import static java.math.BigInteger.ZERO;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.averti.cluster.Topology;
import dev.averti.map.MappedTable;
import dev.averti.schema.Column;
import dev.averti.schema.Definition;
import dev.averti.support.Errors;
import dev.averti.support.SqlSupplier;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The ids of one sharded or reference table, shared by all of a JVM's connections to its home. */
public final class TableIds {
  private record Key(String home, String table) {}

  /** One that is evicted only leaves a gap. */
  private static final Cache<Key, TableIds> ALL =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  private static final BigInteger MOST_SIGNED = BigInteger.valueOf(Long.MAX_VALUE);

  private final ReentrantLock lock = new ReentrantLock();
  private final Sequence sequence;
  private final Snowflakes snowflakes;
  private final Set<Claim> claims = ConcurrentHashMap.newKeySet();
  private final AtomicLong arrivals = new AtomicLong();

  /** When a statement that had ids last ended, by {@link System#nanoTime}. */
  private final AtomicLong usedAt = new AtomicLong(System.nanoTime() - Long.MAX_VALUE / 2);

  private TableIds(String table) {
    sequence = new Sequence(table);
    snowflakes = new Snowflakes(table, System::currentTimeMillis);
  }

  public static TableIds of(Topology topology, String table) throws SQLException {
    Key key = new Key(topology.map().home().url(), topology.catalog().comparable(table));
    return ALL.get(key, absent -> new TableIds(absent.table));
  }

  /** The highest id that a column can hold. */
  public static BigInteger most(Column id) {
    int bits =
        switch (id.type()) {
          case "tinyint" -> 8;
          case "smallint" -> 16;
          case "mediumint", "float" -> 24;
          case "int" -> 32;
          case "double" -> 53;
          default -> 64;
        };
    int value = id.unsigned() ? bits : bits - 1;
    return value == 63 ? MOST_SIGNED : ONE.shiftLeft(value).subtract(ONE);
  }

  public static BigInteger least(Column id) {
    return id.unsigned() ? ZERO : most(id).not();
  }

  private static BigInteger most(Definition table) {
    return most(Objects.requireNonNull(table.autoIncrement()));
  }

  /** The stride of a session that has not set its own, which is that of home. */
  public static Stride defaultStride(Topology topology) throws SQLException {
    return topology
        .era()
        .shared(
            Stride.class,
            () -> topology.pool(topology.map().home().index()).withReserved(TableIds::readStride));
  }

  private static Stride readStride(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      ResultSet row =
          statement.executeQuery("SELECT @@auto_increment_increment, @@auto_increment_offset");
      row.next();
      return new Stride(row.getInt(1), row.getInt(2));
    }
  }

  /** New ids in ascending order. */
  public List<BigInteger> next(
      Topology topology, Claim claim, Definition table, int count, Stride stride)
      throws SQLException {
    boolean snowflake = isSnowflake(topology, table);
    if (snowflake && (most(table).compareTo(MOST_SIGNED) < 0 || stride.increment() != 1)) {
      throw Errors.refused(
          "The snowflake ids of "
              + table.name()
              + " need a BIGINT column, and auto_increment_increment = 1. Provide those, or remove"
              + " 'ids: snowflake' from the map.");
    }
    List<BigInteger> ids = new ArrayList<>(count);
    return locked(
        () -> {
          while (snowflake && ids.size() < count) {
            long id =
                snowflakes.next(topology, () -> signed(sequence.highest(topology, most(table))));
            ids.add(BigInteger.valueOf(id));
          }
          while (ids.size() < count) {
            ids.add(
                ids.isEmpty()
                    ? sequence.take(topology, most(table), count, stride)
                    : stride.after(ids.get(ids.size() - 1)));
          }
          claims.add(claim);
          ids.forEach(id -> claim.add(id, Claim.ANY_SHARD));
          return ids;
        });
  }

  /**
   * Moves past the ids that a statement gives, and claims each for its shard.
   *
   * @param asks whether the caller wants to know which ids are unused, which may cost a round trip
   * @return an id above which no row had one, or null if that is not known
   */
  public @Nullable BigInteger pass(
      Topology topology, Claim claim, Definition table, Map<BigInteger, Integer> ids, boolean asks)
      throws SQLException {
    BigInteger id = Collections.max(ids.keySet());
    boolean snowflake = isSnowflake(topology, table);
    Optional<BigInteger> inUse =
        locked(
            () -> {
              for (Claim earlier : asks ? claims : Set.<Claim>of()) {
                if (!earlier.equals(claim)) {
                  claim.yieldTo(earlier, ids);
                }
              }
              claims.add(claim);
              ids.forEach(claim::add);
              if (asks && !snowflake) {
                return Optional.ofNullable(sequence.claim(topology, most(table), id));
              }
              sequence.pass(topology, most(table), id);
              snowflakes.pass(snowflake ? signed(id) : 0);
              return Optional.<BigInteger>empty();
            });
    return inUse.orElse(null);
  }

  void release(Claim claim) {
    if (claims.contains(claim)) {
      usedAt.accumulateAndGet(System.nanoTime(), (last, now) -> now - last > 0 ? now : last);
      claims.remove(claim);
    }
  }

  /** Notes that rows have reached another shard, and have yet to be committed there. */
  public void noteArrival() {
    arrivals.incrementAndGet();
  }

  /** A look at the shards during which this changes may have missed a row on both of its shards. */
  public long arrivals() {
    return arrivals.get();
  }

  /** Throws now what {@link #afterSchemaChange} would throw too late, for want of a grant. */
  public static void beforeSchemaChange(Topology topology) throws SQLException {
    Sequence.requireWritable(topology);
  }

  /** See {@link Sequence#resurvey}. */
  public void afterSchemaChange(Topology topology, boolean restarts, long began)
      throws SQLException {
    locked(
        () -> {
          // A statement that had its ids during the DDL may store them after the survey.
          boolean idle = claims.isEmpty() && usedAt.get() - began < 0;
          sequence.resurvey(topology, restarts && idle, began);
          return this;
        });
  }

  private static long signed(BigInteger id) {
    return id.min(MOST_SIGNED).longValue();
  }

  private static boolean isSnowflake(Topology topology, Definition table) throws SQLException {
    return topology.catalog().mapped(table.name()) instanceof MappedTable.Sharded sharded
        && sharded.snowflake();
  }

  private <T> T locked(SqlSupplier<T> work) throws SQLException {
    lock.lock();
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }
}
