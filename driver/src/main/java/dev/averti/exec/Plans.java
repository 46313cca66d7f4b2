package dev.averti.exec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.averti.cluster.Topology;
import dev.averti.plan.AsIfSpread;
import dev.averti.plan.ConnectionKey;
import dev.averti.plan.Plan;
import dev.averti.plan.Planner;
import dev.averti.pool.Server;
import dev.averti.schema.Catalog;
import dev.averti.sql.Dialect;
import dev.averti.sql.Sql;
import dev.averti.support.ServerErrors;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The plans under one placement, shared by all its connections and bounded by their size. */
final class Plans {
  /** A statement's tokens, and the plan for its shape. */
  record Planned(Sql sql, Plan plan) {}

  /** What besides its text decides a statement's plan. */
  record Context(Dialect dialect, String database, int hash) {
    Context(Dialect dialect, String database) {
      this(dialect, database, Objects.hash(dialect, database));
    }
  }

  /** A record's own methods are slow enough to show in a keyed statement's time. */
  private record Key(Context context, String text, boolean shape) {
    @Override
    public int hashCode() {
      return 31 * text.hashCode() + context.hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key that
          && shape == that.shape
          && text.equals(that.text)
          && Objects.equals(context, that.context);
    }
  }

  /** The context of the first connection, and what it was made from. */
  private record Usual(Server server, String sqlMode, Context context) {
    boolean isFor(Server other, String mode, String database) {
      return server.mariaDb() == other.mariaDb()
          && server.version() == other.version()
          && sqlMode.equals(mode)
          && context.database.equals(database);
    }
  }

  private static final int MOST_BYTES = 16 << 20;

  private final Catalog catalog;
  private final boolean scripts;
  private volatile @Nullable Plans rehearsed;
  private volatile @Nullable Usual usual;
  private final Cache<Key, Planned> cache =
      Caffeine.newBuilder()
          .maximumWeight(MOST_BYTES)
          .weigher((Key key, Planned planned) -> weight(planned))
          .executor(Runnable::run)
          .build();

  private Plans(Catalog catalog, boolean scripts) {
    this.catalog = catalog;
    this.scripts = scripts;
  }

  static Plans of(Topology topology, boolean scripts) throws SQLException {
    return topology.era().shared(Plans.class, () -> new Plans(topology.catalog(), scripts));
  }

  /** Connections that are alike share one object, so that a lookup need not compare two. */
  Context context(Server server, String sqlMode, String database) {
    Usual known = usual;
    if (known != null && known.isFor(server, sqlMode, database)) {
      return known.context;
    }
    Context context = new Context(server.dialect(sqlMode), database);
    usual = known == null ? new Usual(server, sqlMode, context) : known;
    return context;
  }

  /** The plans for the same map, as if it had many shards. */
  Plans rehearsed() {
    Plans known = rehearsed;
    if (known == null) {
      rehearsed = known = new Plans(new AsIfSpread(catalog), scripts);
    }
    return known;
  }

  /** The plan may be that of another text, with other literals. */
  private static int weight(Planned planned) {
    long bytes = planned.plan().bytes() + 2L * planned.sql().text().length();
    return (int) Math.min(Integer.MAX_VALUE, bytes);
  }

  /** What is remembered for this very text, current or not. */
  @Nullable Planned known(String text, Context context) {
    return cache.getIfPresent(new Key(context, text, false));
  }

  /** A call that needs the hint {@code key=} takes the connection's key, if it has one. */
  Planned get(String text, boolean recurs, Context context, @Nullable ConnectionKey key)
      throws SQLException {
    try {
      return get(text, recurs, context);
    } catch (SQLFeatureNotSupportedException refusal) {
      Sql sql = Sql.bounded(text, context.dialect());
      Plan plan = key == null ? null : Planner.planCall(sql, catalog, context.database(), key);
      if (plan == null) {
        throw refusal;
      }
      return new Planned(sql, plan);
    }
  }

  /** Text that is likely to come again is remembered as it is, which saves lexing it. */
  private Planned get(String text, boolean recurs, Context context) throws SQLException {
    Key exact = new Key(context, text, false);
    Planned known = recurs ? cache.getIfPresent(exact) : null;
    if (known != null && known.plan().isCurrent()) {
      return known;
    }
    Sql sql = Sql.bounded(text, context.dialect());
    Key key = Planner.dependsOnShapeAlone(sql) ? new Key(context, sql.shape(), true) : exact;
    Planned shaped = cache.getIfPresent(key);
    if (shaped == null || !shaped.plan().isCurrent()) {
      shaped = new Planned(sql, plan(sql, context));
      cache.put(key, shaped);
    }
    Planned planned = new Planned(sql, shaped.plan());
    if (recurs) {
      cache.put(exact, planned);
    }
    return planned;
  }

  private Plan plan(Sql sql, Context context) throws SQLException {
    try {
      return Planner.plan(sql, catalog, context.database(), scripts);
    } catch (SQLException e) {
      if (e.getErrorCode() != ServerErrors.WRONG_VALUE_COUNT) {
        throw e;
      }
      // The table may have been altered behind our back.
      catalog.forget();
      return Planner.plan(sql, catalog, context.database(), scripts);
    }
  }
}
