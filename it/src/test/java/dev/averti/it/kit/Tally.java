package dev.averti.it.kit;

import com.mysql.cj.Query;
import com.mysql.cj.protocol.Resultset;
import com.mysql.cj.protocol.ServerSession;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Counts the queries of a table, and their rows, for the URLs that have {@link #PARAMETER}. A
 * shared server's own counters would include the background work of earlier tests' drivers.
 */
public final class Tally {
  public static final String PARAMETER = Bystander.parameter(Interceptor.class);

  private static volatile @Nullable Tally latest;

  private final Pattern reads;
  private final AtomicLong queries = new AtomicLong();
  private final AtomicLong rows = new AtomicLong();

  private Tally(String table) {
    reads = Pattern.compile("FROM (\\S+\\.)?`?" + table + "\\b");
  }

  /** It counts until the next is made. */
  public static Tally of(String table) {
    Tally tally = new Tally(table);
    latest = tally;
    return tally;
  }

  public long queries() {
    return queries.get();
  }

  public long rows() {
    return rows.get();
  }

  /** Adds to the latest tally. */
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public static final class Interceptor extends Bystander {
    @Override
    public <T extends Resultset> @Nullable T postProcess(
        Supplier<String> sql, Query query, T result, ServerSession session) {
      Tally tally = latest;
      if (tally != null
          && result != null
          && result.hasRows()
          && tally.reads.matcher(sql.get()).find()) {
        tally.queries.incrementAndGet();
        tally.rows.addAndGet(result.getRows().size());
      }
      return null;
    }

    @Override
    public boolean executeTopLevelOnly() {
      return true;
    }
  }
}
