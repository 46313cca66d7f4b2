package dev.averti.it.commit;

import dev.averti.examples.Bank;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;

/** Makes seeded random transfers until it is stopped, and tells how each one ended. */
final class Teller extends Thread {
  static final String DONE = "done";
  static final String SAYS = "transfer ";

  /** Bounds the load, also while every transfer fails at once. */
  private static final long PAUSE_NANOS = 25_000_000;

  private final Connection connection;
  private final BiConsumer<String, String> outcomes;
  private volatile boolean stopped;

  Teller(String name, Connection connection, BiConsumer<String, String> outcomes) {
    super(name);
    this.connection = connection;
    this.outcomes = outcomes;
    setDaemon(true);
    start();
  }

  @Override
  public void run() {
    Random random = new Random(getName().hashCode());
    for (int n = 0; !stopped; n++) {
      String reference = getName() + "." + n;
      int from = random.nextInt(Books.ACCOUNTS);
      int to = (from + 1 + random.nextInt(Books.ACCOUNTS - 1)) % Books.ACCOUNTS;
      try {
        Bank.transfer(connection, from, to, 1 + random.nextInt(100), reference);
        outcomes.accept(reference, DONE);
      } catch (SQLException e) {
        outcomes.accept(reference, String.valueOf(e.getSQLState()));
      } catch (RuntimeException e) {
        outcomes.accept(reference, e.toString());
      }
      LockSupport.parkNanos(PAUSE_NANOS);
    }
  }

  void finish() throws InterruptedException {
    stopped = true;
    join();
  }

  /** Takes a name and URLs, and runs two tellers on each until its standard input ends. */
  public static void main(String[] args) throws IOException, SQLException, InterruptedException {
    List<Teller> tellers = new ArrayList<>();
    for (int n = 2; n < 2 * args.length; n++) {
      Connection connection = DriverManager.getConnection(args[n / 2]);
      connection.setAutoCommit(false);
      tellers.add(
          new Teller(
              args[0] + "." + n,
              connection,
              (reference, outcome) -> System.out.println(SAYS + reference + " " + outcome + ";")));
    }
    System.in.readAllBytes();
    for (Teller teller : tellers) {
      teller.finish();
    }
  }
}
