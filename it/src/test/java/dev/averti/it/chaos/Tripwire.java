package dev.averti.it.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.MysqlConnection;
import com.mysql.cj.Query;
import com.mysql.cj.interceptors.QueryInterceptor;
import com.mysql.cj.log.Log;
import com.mysql.cj.protocol.Resultset;
import dev.averti.it.kit.Bystander;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Holds a child JVM's thread just before a chosen statement, so that a fault strikes exactly there.
 * It is a Connector/J interceptor, and so needs nothing of the product.
 */
public class Tripwire extends Bystander {
  /** Releases any held thread, and awaits the expressions that follow, with tabs between. */
  static final String ARM = "arm ";

  static final String SPRUNG = "sprung ";

  private static final Deque<Pattern> AWAITED = new ArrayDeque<>();
  private static CompletableFuture<Boolean> released = new CompletableFuture<>();

  /** Disables the fence of its JVM, which then finds no connection to end. */
  public static final class Blindfold extends Tripwire {
    private @Nullable Connection connection;

    @Override
    public QueryInterceptor init(MysqlConnection connection, Properties properties, Log log) {
      this.connection = (Connection) connection;
      return this;
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public <T extends Resultset> @Nullable T preProcess(Supplier<String> sql, Query query) {
      if (connection == null || !sql.get().contains("FROM information_schema.processlist WHERE")) {
        return super.preProcess(sql, query);
      }
      try {
        return (T) connection.createStatement().executeQuery("SELECT 1 FROM DUAL WHERE FALSE");
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }
  }

  /**
   * Follows the test's orders until there are no more, and passes on those that are not its own.
   */
  static void obey(Consumer<String> others) throws IOException {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String order; (order = in.readLine()) != null; ) {
      if (order.startsWith(ARM)) {
        arm(order.substring(ARM.length()));
      } else {
        others.accept(order);
      }
    }
    arm("");
  }

  private static synchronized void arm(String expressions) {
    AWAITED.clear();
    released.complete(true);
    released = new CompletableFuture<>();
    Pattern.compile("\t")
        .splitAsStream(expressions)
        .filter(expression -> !expression.isEmpty())
        .forEach(expression -> AWAITED.add(Pattern.compile(expression, Pattern.DOTALL)));
  }

  /** In one write, so that no log line gets into the middle. */
  static void say(String line) {
    System.out.writeBytes((line + "\n").getBytes(UTF_8));
    System.out.flush();
  }

  /** Lets a statement, or a line of output, go by or holds it. */
  static void pass(Supplier<String> sql) {
    CompletableFuture<Boolean> release = spring(sql);
    if (release != null) {
      say(SPRUNG + sql.get().replaceAll("\\s+", " ").replaceFirst("(.{80}).+", "$1"));
      release.join();
    }
  }

  /** What to wait for, if this is the statement. */
  private static synchronized @Nullable CompletableFuture<Boolean> spring(Supplier<String> sql) {
    if (AWAITED.isEmpty() || !AWAITED.getFirst().matcher(sql.get()).find()) {
      return null;
    }
    AWAITED.removeFirst();
    return AWAITED.isEmpty() ? released : null;
  }

  @Override
  @SuppressWarnings("TypeParameterUnusedInFormals")
  public <T extends Resultset> @Nullable T preProcess(Supplier<String> sql, Query query) {
    pass(sql);
    return null;
  }
}
