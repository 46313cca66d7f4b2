package dev.averti.examples;

import dev.averti.api.CrossShardTransactionException;
import dev.averti.examples.local.LocalCluster;
import java.io.IOException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;

/** A small shop in plain JDBC. Only its URL says that it is sharded. */
public final class Tour {
  private static final String TABLES =
      """
      tables:
        customers: {key: id}
        orders:    {key: customer_id}
      """;
  private static final List<String> LANDS = List.of("DE", "FR", "JP", "NO", "US");
  private static final int CUSTOMERS = 12;
  private static final int ORDERS = 36;

  private final LocalCluster cluster;
  private final Connection connection;
  private final PrintStream out;

  private Tour(LocalCluster cluster, Connection connection, PrintStream out) {
    this.cluster = cluster;
    this.connection = connection;
    this.out = out;
  }

  /** Runs the tour on empty shards that have no map yet. */
  public static void run(LocalCluster cluster, PrintStream out)
      throws IOException, SQLException, InterruptedException {
    out.printf(
        "%n== The map, in the znode %s%n%n%s", cluster.path(), cluster.map(TABLES).indent(4));
    cluster.writeMap(TABLES);
    try (Connection connection = DriverManager.getConnection(cluster.url())) {
      Tour tour = new Tour(cluster, connection, out);
      tour.loadTheShop();
      tour.readOneCustomer();
      tour.readEveryShard();
      tour.writeTwoShards();
      tour.heading("With a saga hook it may write on several, and is compensated if it fails");
      SagaTour.run(cluster, out);
      tour.editTheMap();
    }
  }

  private void loadTheShop() throws SQLException {
    heading("Rows land on the shard that owns their key");
    execute("CREATE TABLE customers (id BIGINT PRIMARY KEY, land CHAR(2), credit DECIMAL(8,2))");
    execute(
        "CREATE TABLE orders (customer_id BIGINT, id BIGINT, total DECIMAL(8,2),"
            + " PRIMARY KEY (customer_id, id))");
    try (PreparedStatement customer =
            connection.prepareStatement("INSERT INTO customers VALUES (?, ?, 100)");
        PreparedStatement order =
            connection.prepareStatement("INSERT INTO orders VALUES (?, ?, ?)")) {
      for (int id = 1; id <= CUSTOMERS; id++) {
        customer.setLong(1, id);
        customer.setString(2, LANDS.get(id % LANDS.size()));
        customer.executeUpdate();
      }
      for (int id = 1; id <= ORDERS; id++) {
        order.setLong(1, 1 + id % CUSTOMERS);
        order.setLong(2, id);
        order.setBigDecimal(3, BigDecimal.valueOf(id * 737 % 9000, 2));
        order.addBatch();
      }
      order.executeBatch();
    }
    out.printf("%n  After %d customers and %d orders, the servers hold:%n", CUSTOMERS, ORDERS);
    showEachShard("orders");
  }

  private void readOneCustomer() throws SQLException {
    heading("A query that names the key goes to one shard, join and all");
    String sql =
        "SELECT c.land, o.id, o.total FROM customers c JOIN orders o ON o.customer_id = c.id"
            + " WHERE c.id = 7";
    show(sql);
    show("EXPLAIN SHARDS " + sql);
  }

  private void readEveryShard() throws SQLException {
    heading("A query over all shards gives what one server would");
    String sql =
        "SELECT land, SUM(total) AS sales FROM customers c JOIN orders ON customer_id = c.id"
            + " GROUP BY land ORDER BY sales DESC LIMIT 3";
    show(sql);
    show("EXPLAIN SHARDS " + sql);
  }

  private void writeTwoShards() throws SQLException {
    heading("A transaction may write on one shard, and is stopped at a second");
    connection.setAutoCommit(false);
    try {
      execute("UPDATE customers SET credit = credit - 10 WHERE id = 1");
      execute("UPDATE customers SET credit = credit + 10 WHERE id = 2");
      connection.commit();
    } catch (CrossShardTransactionException e) {
      out.println("    " + e);
      connection.rollback();
    }
    connection.setAutoCommit(true);
    show("SELECT id, credit FROM customers WHERE id IN (1, 2) ORDER BY id");
  }

  private void editTheMap() throws IOException, SQLException, InterruptedException {
    heading("The map is edited in ZooKeeper while the program runs");
    propose("Add the table reviews", TABLES + "  reviews: {key: customer_id}\n");
    execute("CREATE TABLE reviews (customer_id BIGINT PRIMARY KEY, stars INT)");
    execute("INSERT INTO reviews VALUES (1, 5)");
    execute("INSERT INTO reviews VALUES (2, 4)");
    showEachShard("reviews");
    out.println();
    propose(
        "Shard orders by id, which would strand their rows",
        TABLES.replace("customer_id", "id") + "  reviews: {key: customer_id}\n");
  }

  /** Writes the wanted map as zkCli.sh would, and waits for a driver's verdict. */
  private void propose(String what, String tables) throws IOException, InterruptedException {
    String before = status();
    cluster.writeMap(tables);
    Instant deadline = Instant.now().plusSeconds(60);
    while (status().equals(before)) {
      if (Instant.now().isAfter(deadline)) {
        throw new IOException("No driver has judged the edit of " + cluster.path());
      }
      Thread.sleep(50);
    }
    out.printf("  %s%n    status: %s%n", what, status());
  }

  private String status() throws IOException {
    return cluster.zooKeeper().read(cluster.path() + "/status").orElse("");
  }

  /** Asks each server directly, past the driver. */
  private void showEachShard(String table) throws SQLException {
    Table shards = new Table("shard", table, "of the customers");
    String sql =
        "SELECT COUNT(*), COALESCE(GROUP_CONCAT(DISTINCT customer_id ORDER BY customer_id), '')"
            + " FROM "
            + table;
    for (int n = 0; n < cluster.shards().size(); n++) {
      try (Connection direct = cluster.shard(n).connect();
          ResultSet row = direct.createStatement().executeQuery(sql)) {
        row.next();
        shards.add("s" + n, row.getString(1), row.getString(2));
      }
    }
    shards.print(out);
  }

  private void show(String sql) throws SQLException {
    out.printf("  > %s%n", sql);
    try (Statement statement = connection.createStatement()) {
      Table.of(statement.executeQuery(sql)).print(out);
    }
  }

  private void execute(String sql) throws SQLException {
    out.printf("  > %s%n", sql);
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private void heading(String text) {
    out.printf("%n== %s%n%n", text);
  }
}
