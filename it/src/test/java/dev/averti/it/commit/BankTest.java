package dev.averti.it.commit;

import static dev.averti.it.commit.Books.ATOMIC;
import static dev.averti.it.commit.Books.SAGA;
import static dev.averti.it.commit.Steps.after;
import static dev.averti.it.commit.Steps.before;
import static dev.averti.it.kit.Await.eventually;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.examples.local.LocalCluster;
import dev.averti.examples.local.LocalServer;
import dev.averti.examples.local.Relay.Step;
import dev.averti.it.kit.ChildJvm;
import dev.averti.it.kit.SharedServers;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Tellers in several JVMs move money, with both kinds of commit, while connections, JVMs and
 * servers are killed. A connection is killed at every step. So are a JVM and a server with {@code
 * -Dbank=full}, and otherwise at the steps that leave most to recover.
 */
class BankTest {
  private static final List<Step> ALL =
      Stream.concat(Steps.ATOMIC.stream(), Steps.SAGA.stream()).toList();
  private static final boolean FULL = "full".equals(System.getProperty("bank"));
  private static final List<Step> CLIENT_KILLS =
      FULL ? ALL : List.of(after(Steps.PREPARE), after(Steps.DECISION), after(Steps.FIRST_COMMIT));
  private static final List<Step> SHARD_KILLS =
      FULL
          ? ALL
          : List.of(after(Steps.DECISION), before(Steps.SECOND_PHASE), before(Steps.SECOND_COMMIT));

  private final Map<String, String> outcomes = new ConcurrentHashMap<>();
  private final List<Process> children = new ArrayList<>();
  private final List<Thread> listeners = new ArrayList<>();

  @Test
  @Timeout(value = 60, unit = MINUTES)
  void noMoneyIsMadeOrLost() throws Exception {
    List<LocalServer> servers = LocalServer.start(2);
    // The third shard shares a server with the first.
    List<LocalServer> shards = List.of(servers.get(0), servers.get(1), servers.get(0));
    LocalCluster cluster =
        LocalCluster.create(SharedServers.zooKeeper(), SharedServers.freshName(), shards);
    try (Books books = new Books(cluster, "")) {
      List<Teller> tellers = new ArrayList<>();
      for (int n = 0; n < 6; n++) {
        tellers.add(
            new Teller("own" + n, books.connect("own", n % 2 == 0 ? ATOMIC : SAGA), outcomes::put));
      }
      Process steady = startChild(books, "steady");

      kill(books);

      steady.getOutputStream().close();
      for (Teller teller : tellers) {
        teller.finish();
      }
      for (Thread listener : listeners) {
        listener.join();
      }
      books.audit();
      auditEachTransfer(books);
    } finally {
      children.forEach(Process::destroyForcibly);
      servers.forEach(LocalServer::close);
    }
  }

  private void kill(Books books) throws Exception {
    for (Step step : ALL) {
      cut(books, "own", step, server -> {});
    }
    for (Step step : CLIENT_KILLS) {
      String name = "victim" + children.size();
      Process victim = startChild(books, name);
      // By its handle, so that what it has printed can still be read.
      cut(
          books,
          name,
          step,
          server -> {
            victim.toHandle().destroyForcibly();
            victim.onExit().join();
          });
    }
    for (Step step : SHARD_KILLS) {
      cut(books, "own", step, LocalServer::stop).restart();
    }
    long done = done();
    eventually(() -> assertThat(done()).isGreaterThan(done + 20));
  }

  private static LocalServer cut(Books books, String client, Step step, Consumer<LocalServer> kill)
      throws Exception {
    return books.relay.cut(client, step, kill).get(5, MINUTES);
  }

  private long done() {
    return outcomes.values().stream().filter(Teller.DONE::equals).count();
  }

  private Process startChild(Books books, String name) throws IOException {
    String url = books.relay.url(name);
    Process child = ChildJvm.start(Teller.class, name, url + ATOMIC, url + SAGA);
    children.add(child);
    Thread listener =
        new Thread(
            () ->
                child
                    .inputReader()
                    .lines()
                    .filter(line -> line.startsWith(Teller.SAYS) && line.endsWith(";"))
                    .map(line -> line.substring(0, line.length() - 1).split(" ", 3))
                    .forEach(words -> outcomes.put(words[1], words[2])));
    listener.start();
    listeners.add(listener);
    return child;
  }

  /** Each transfer's entries cancel out, and are what its teller was told. */
  private void auditEachTransfer(Books books) throws SQLException {
    assertThat(
            books.everywhere(
                "SELECT id FROM accounts WHERE cents <> "
                    + Books.OPENING
                    + " + (SELECT COALESCE(SUM(cents), 0) FROM entries WHERE account_id = id)"))
        .isEmpty();
    Map<String, Map<String, List<Long>>> transfers = new HashMap<>();
    for (String entry :
        books.everywhere("SELECT CONCAT_WS(' ', reference, account_id, cents) FROM entries")) {
      String[] fields = entry.split(" ", 3);
      transfers
          .computeIfAbsent(fields[0], reference -> new HashMap<>())
          .computeIfAbsent(fields[1], account -> new ArrayList<>())
          .add(Long.parseLong(fields[2]));
    }
    transfers.forEach(
        (reference, accounts) -> {
          List<Long> cents = accounts.values().stream().flatMap(List::stream).toList();
          assertThat(cents).as(reference).hasSize(2);
          assertThat(cents.get(0) + cents.get(1)).as(reference).isZero();
        });
    outcomes.forEach(
        (reference, outcome) -> {
          Map<String, List<Long>> accounts = transfers.getOrDefault(reference, Map.of());
          switch (outcome) {
            case Teller.DONE -> assertThat(accounts).as(reference).hasSize(2);
            case "25S01" -> assertThat(accounts).as(reference).hasSize(1);
            case "08007" -> {}
            default -> {
              assertThat(outcome).as(reference).isIn("40001", "08001", "08S01");
              assertThat(accounts).as(reference).isEmpty();
            }
          }
        });
    System.out.println(
        "Transfers by outcome: "
            + outcomes.values().stream()
                .collect(groupingBy(state -> state, TreeMap::new, counting())));
  }
}
