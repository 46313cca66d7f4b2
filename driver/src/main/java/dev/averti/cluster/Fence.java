package dev.averti.cluster;

import static dev.averti.cluster.Answers.SILENCE_MILLIS;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import dev.averti.catalog.TriggerNotes;
import dev.averti.map.ShardMap;
import dev.averti.pool.Faults;
import dev.averti.pool.Identity;
import dev.averti.pool.Marks;
import dev.averti.pool.ShardPool;
import dev.averti.support.Errors;
import dev.averti.support.Literals;
import dev.averti.support.Queries;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlSupplier;
import dev.averti.support.Workers;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that no work which a committed epoch forbids is running, or can ever start.
 *
 * <ol>
 *   <li>Each driver says in ZooKeeper that it has the epoch, and that such work of its own is over.
 *   <li>Each shard's identity row is raised to the epoch.
 *   <li>The marked connections of every other driver, known or not, are killed.
 * </ol>
 *
 * A connection marks itself and then reads the row. So it is either killed in step 3, or it tells
 * its driver of the epoch before any statement uses it; see {@link Flight#isFencedOut}. Raising the
 * rows only after the wait means that a driver which answers never has work turned away.
 */
final class Fence {
  private static final int NOT_OWNER = 1095;

  private static final String OTHER_DEFINERS =
      """
      SELECT definer FROM (
        SELECT definer FROM information_schema.triggers WHERE event_object_schema = DATABASE()
        UNION ALL SELECT definer FROM information_schema.routines
        WHERE routine_schema NOT IN ('mysql', 'sys')
          AND (security_type = 'DEFINER' OR routine_type = 'FUNCTION')) code
      WHERE definer <> '' AND CAST(SUBSTRING_INDEX(definer, '@', 1) AS BINARY)
        <> CAST(SUBSTRING_INDEX(CURRENT_USER(), '@', 1) AS BINARY) LIMIT 1""";

  private final Map<ShardPool, List<String>> definers = new HashMap<>();
  private final Registry registry;
  private final Answers answers;
  private final String mapId;
  private final String ownId;
  private final String user;

  Fence(Znodes znodes, String mapId, String ownId) {
    this.registry = znodes.registry;
    this.answers = new Answers(registry);
    this.mapId = mapId;
    this.ownId = ownId;
    this.user = znodes.url().user();
  }

  /**
   * Fences the shards, unless a live driver holds that up for longer than the patience.
   *
   * @return what holds it up; null once it is done
   */
  @Nullable String raise(ShardMap map, List<ShardPool> pools, long patienceMillis)
      throws SQLException {
    return pass(map, pools, patienceMillis, pool -> Roster.tell(pool, mapId, map, user));
  }

  /** The same for the replicas of fenced shards, whose rows are raised by replication. */
  @Nullable String reachReplicas(ShardMap map, List<ShardPool> pools, long patienceMillis)
      throws SQLException {
    return pools.isEmpty()
        ? null
        : pass(map, pools, patienceMillis, pool -> awaitReplica(pool, map.epoch(), patienceMillis));
  }

  private static void awaitReplica(ShardPool pool, long epoch, long patienceMillis)
      throws SQLException {
    String fault = "has not caught up in " + patienceMillis + " ms";
    try {
      if (await(
          () ->
              pool.briefly(c -> Identity.read(c, pool.shard(), Long.MAX_VALUE))
                      .map(Identity::epoch)
                      .orElse(0L)
                  >= epoch,
          patienceMillis)) {
        return;
      }
    } catch (SQLException e) {
      fault = "cannot be asked (" + e.getMessage() + ")";
    }
    throw Errors.misconfigured(
        "The replica %s %s, so a paused driver could go on reading it under an old map. Mend it, or take it out of the map."
            .formatted(pool.shard().url(), fault),
        null);
  }

  private @Nullable String pass(
      ShardMap map, List<ShardPool> pools, long patienceMillis, Workers.Step<ShardPool> raise)
      throws SQLException {
    Set<String> cleared = ConcurrentHashMap.newKeySet();
    cleared.add(ownId);
    String obstacle = answers.await(map.epoch(), cleared, Math.min(patienceMillis, SILENCE_MILLIS));
    if (obstacle != null && patienceMillis > SILENCE_MILLIS) {
      killUnanswering(map.epoch(), pools);
      obstacle = answers.await(map.epoch(), cleared, patienceMillis - SILENCE_MILLIS);
    }
    if (obstacle != null) {
      return obstacle;
    }
    List<ShardPool> doubtful = new ArrayList<>();
    Set<ShardPool> clean = ConcurrentHashMap.newKeySet();
    Workers.run(
        pools,
        pool -> {
          raise.run(pool);
          if (strays(pool, cleared).isEmpty()) {
            clean.add(pool);
          }
        });
    requireSight(pools);
    pools.stream().filter(pool -> !clean.contains(pool)).forEach(doubtful::add);
    if (doubtful.isEmpty()) {
      return null;
    }
    // A driver that has only just started is no stray.
    obstacle = answers.await(map.epoch(), cleared, patienceMillis);
    if (obstacle == null) {
      Workers.run(doubtful, pool -> kill(pool, cleared));
    }
    return obstacle;
  }

  /** Ends every driver's connections to a shard that the map has closed. */
  void expel(ShardMap map, ShardPool pool) throws SQLException {
    // A driver that lacks the map would only connect again.
    answers.await(map.epoch(), new HashSet<>(), SILENCE_MILLIS);
    requireSight(List.of(pool));
    kill(pool, Set.of(ownId));
  }

  /** The work that holds a fence up may be waiting for the locks of a driver that is paused. */
  private void killUnanswering(long epoch, List<ShardPool> pools) throws SQLException {
    Set<String> alive = answers.notSilent(epoch);
    alive.add(ownId);
    Workers.run(pools, pool -> kill(pool, alive));
  }

  /** The marked connections to a shard that belong to none of these drivers. */
  private static List<Long> strays(ShardPool pool, Set<String> drivers) throws SQLException {
    String sql =
        "SELECT id FROM information_schema.processlist WHERE "
            + holds(Marks.ofShard(pool.shard()))
            + drivers.stream()
                .map(id -> " AND NOT " + holds(Marks.ofDriver(id)))
                .collect(joining());
    return pool.briefly(connection -> Queries.all(connection, sql, row -> row.getLong(1)));
  }

  private static String holds(String mark) {
    return "(IS_USED_LOCK(CONCAT(" + Literals.text(mark) + ", id)) <=> id)";
  }

  /** Without PROCESS, a user's list of connections has only its own. */
  private void requireSight(List<ShardPool> pools) throws SQLException {
    String other = registry.userOtherThan(user);
    for (ShardPool pool : pools) {
      String hidden = other != null ? other : otherDefiner(pool);
      if (hidden == null) {
        continue;
      }
      try {
        String sql = "SELECT 1 FROM information_schema.innodb_trx LIMIT 1";
        pool.once(
            Fence.class,
            () -> pool.briefly(connection -> Queries.all(connection, sql, row -> true)));
      } catch (SQLException e) {
        throw e.getErrorCode() == ServerErrors.NEEDS_PRIVILEGE ? cannotEnd(pool, hidden, e) : e;
      }
    }
  }

  /** While a connection runs a trigger or routine, the list has it under that one's definer. */
  private @Nullable String otherDefiner(ShardPool pool) throws SQLException {
    if (!definers.containsKey(pool)) {
      definers.put(pool, pool.briefly(connection -> otherDefiners(connection, pool)));
    }
    return requireNonNull(definers.get(pool)).stream().findFirst().orElse(null);
  }

  private static List<String> otherDefiners(Connection connection, ShardPool pool)
      throws SQLException {
    return Stream.concat(
            Queries.all(connection, OTHER_DEFINERS, row -> row.getString(1)).stream()
                .map(definer -> "the triggers and routines that '" + definer + "' has defined"),
            new TriggerNotes(connection, pool.shard())
                .hidden().stream()
                    .map(
                        name -> "whoever defined the trigger '" + name + "', which it may not see"))
        .toList();
  }

  private void kill(ShardPool pool, Set<String> cleared) throws SQLException {
    List<Long> strays = strays(pool, cleared);
    for (long id : strays) {
      try {
        pool.kill(id);
      } catch (SQLException e) {
        throw e.getErrorCode() == NOT_OWNER ? cannotEnd(pool, "another user", e) : e;
      }
    }
    String sql =
        strays.stream()
            .map(String::valueOf)
            .collect(
                joining(",", "SELECT id FROM information_schema.processlist WHERE id IN (", ")"));
    SqlSupplier<Boolean> gone =
        () ->
            strays.isEmpty()
                || pool.briefly(connection -> Queries.all(connection, sql, row -> true)).isEmpty();
    if (!await(gone, 60_000)) {
      throw Errors.unreachable(
          Faults.name(pool.shard()) + " is still rolling back a killed connection. Try again.",
          null);
    }
  }

  private SQLException cannotEnd(ShardPool pool, String whose, SQLException cause) {
    return Errors.misconfigured(
        ("%s does not let user '%s' see and end the connections of %s, so a paused driver could not be held back."
                + " Use a user with PROCESS and CONNECTION_ADMIN (on MariaDB, CONNECTION ADMIN).")
            .formatted(Faults.name(pool.shard()), user, whose),
        cause);
  }

  /** A prepared branch outlives its connection. Returns what is still prepared, or null. */
  @Nullable String awaitPrepared(List<ShardPool> pools, long patienceMillis) throws SQLException {
    Set<String> stuck = ConcurrentHashMap.newKeySet();
    Workers.run(
        pools,
        pool -> {
          Prepared prepared = new Prepared(mapId, pool);
          List<Xid> earlier = prepared.list();
          if (!earlier.isEmpty()
              && !await(
                  () -> prepared.list().stream().noneMatch(earlier::contains), patienceMillis)) {
            stuck.add(pool.shard().name());
          }
        });
    return stuck.isEmpty()
        ? null
        : "A commit is unfinished on "
            + String.join(", ", stuck)
            + ". Any running driver finishes it; see shardctl sagas.";
  }

  private static boolean await(SqlSupplier<Boolean> condition, long patienceMillis)
      throws SQLException {
    long start = System.nanoTime();
    while (!condition.get()) {
      if (System.nanoTime() - start > MILLISECONDS.toNanos(patienceMillis)) {
        return false;
      }
      pause(start);
    }
    return true;
  }

  /** Looks often while moving keys may be waiting, and ever more rarely after. */
  static void pause(long since) throws SQLException {
    LockSupport.parkNanos(
        Math.min(MILLISECONDS.toNanos(50), 300_000 + (System.nanoTime() - since) / 16));
    if (Thread.currentThread().isInterrupted()) {
      throw Errors.interrupted("waiting for a change of the map", null);
    }
  }
}
