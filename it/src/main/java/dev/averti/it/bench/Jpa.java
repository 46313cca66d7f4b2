package dev.averti.it.bench;

import static java.util.Objects.requireNonNull;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import java.sql.Connection;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionTemplate;

/** The JPA workloads. Each is one transaction, through Spring Data repositories. */
final class Jpa {
  @Entity(name = "customers")
  static class Customer {
    @Id long id;
    String name = "";
    int visits;
  }

  @Entity(name = "orders")
  static class Order {
    @Id long id;

    /** The peer refuses an UPDATE that sets its shard key. */
    @Column(name = "customer_id", updatable = false)
    long customer;

    String status = "";
    long cents;
    int views;
  }

  @Entity(name = "payments")
  static class Payment {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    @Nullable Long id;

    @Column(name = "customer_id")
    long customer;

    long cents;
  }

  interface Customers extends CrudRepository<Customer, Long> {}

  interface Orders extends CrudRepository<Order, Long> {}

  interface Payments extends CrudRepository<Payment, Long> {}

  /**
   * All sides share one application, whose data source gives the connection of the side in turn.
   */
  @Configuration(proxyBeanMethods = false)
  @EnableJpaRepositories(considerNestedRepositories = true)
  static class Application {
    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory() {
      LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
      factory.setPackagesToScan(Jpa.class.getPackageName());
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setJpaPropertyMap(
          Map.of(
              "hibernate.boot.allow_jdbc_metadata_access", "false",
              "jakarta.persistence.database-product-name", "MySQL"));
      factory.setDataSource(
          new DelegatingDataSource() {
            @Override
            public Connection getConnection() {
              return requireNonNull(CURRENT.get());
            }
          });
      return factory;
    }

    @Bean
    JpaTransactionManager transactionManager(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }
  }

  private static final ThreadLocal<@Nullable Connection> CURRENT = new ThreadLocal<>();

  static {
    System.setProperty("org.jboss.logging.provider", "slf4j");
  }

  private static final ApplicationContext SPRING =
      new AnnotationConfigApplicationContext(Application.class);
  private static final Customers CUSTOMERS = SPRING.getBean(Customers.class);
  private static final Orders ORDERS = SPRING.getBean(Orders.class);
  private static final Payments PAYMENTS = SPRING.getBean(Payments.class);
  private static final TransactionTemplate TRANSACTIONS =
      new TransactionTemplate(SPRING.getBean(JpaTransactionManager.class));

  private Jpa() {}

  static long find(Connection connection, long key) {
    CURRENT.set(connection);
    return CUSTOMERS.findById(key).orElseThrow().name.hashCode();
  }

  /** By an id that is not the shard key, which only routing by hand is told. */
  static long load(Connection connection, long key) {
    CURRENT.set(connection);
    return ORDERS.findById(Shop.firstOrderOf(key)).orElseThrow().cents + 1;
  }

  static long save(Connection connection, long key) {
    CURRENT.set(connection);
    Payment payment = new Payment();
    payment.customer = key;
    payment.cents = key;
    return Long.signum(requireNonNull(PAYMENTS.save(payment).id));
  }

  /** Neither the read nor the write names the shard key, which only routing by hand is told. */
  static long update(Connection connection, long key) {
    CURRENT.set(connection);
    return TRANSACTIONS.execute(
        transaction -> {
          Order order = ORDERS.findById(Shop.firstOrderOf(key)).orElseThrow();
          order.views++;
          return ORDERS.save(order).cents + 1;
        });
  }
}
