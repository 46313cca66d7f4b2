package dev.averti.exec;

import com.mysql.cj.MysqlType;
import com.mysql.cj.result.Field;
import com.mysql.cj.util.LazyString;
import dev.averti.plan.Gather;
import dev.averti.plan.Gather.Doubt;
import dev.averti.plan.Gather.Part;
import dev.averti.plan.Gather.Shipped;
import dev.averti.plan.Template;
import dev.averti.plan.Template.Text;
import dev.averti.rows.Cells;
import dev.averti.rows.Rows;
import dev.averti.rows.ServerRows;
import dev.averti.rows.Unmergeable;
import dev.averti.schema.Column;
import dev.averti.session.Link;
import dev.averti.session.State;
import dev.averti.support.Names;
import dev.averti.support.ServerErrors;
import dev.averti.support.SqlFunction;
import dev.averti.support.Workers;
import dev.averti.support.Workers.Outcome;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a gather's copies, in temporary tables on the connection that finishes it. Its statements
 * run in order on another thread, so that they take no time from fetching the next rows.
 */
final class Copier {
  /** Short enough for an index on any row format. */
  private static final int LONGEST_INDEXED = 191;

  /** The most SQL that waits its turn before fetching pauses. */
  private static final int MOST_QUEUED = 1 << 19;

  /** What {@code sql_require_primary_key} and {@code innodb_force_primary_key} answer. */
  private static final Set<Integer> NEEDS_PRIMARY_KEY = Set.of(3750, 1173);

  /** AUTO_INCREMENT would change LAST_INSERT_ID(). */
  private static final String HIDDEN_KEY =
      "_averti_row BINARY(16) NOT NULL DEFAULT (UNHEX(REPLACE(UUID(), '-', ''))) INVISIBLE PRIMARY KEY";

  private final Execution execution;
  private final Link link;
  private final State loading;
  private final IdentityHashMap<Part, String> tables = new IdentityHashMap<>();
  private final Map<String, Part> parts = new HashMap<>();
  private CompletableFuture<Outcome<Object>> last =
      CompletableFuture.completedFuture(new Outcome<>(null, null));
  private int queued;
  private volatile boolean altered;

  Copier(Execution execution, Link link, State loading) {
    this.execution = execution;
    this.link = link;
    this.loading = loading;
  }

  /** Starts to create a part's table, and notes what metadata is to call it. */
  void create(Part part, Map<String, String> names) throws SQLException {
    String name = "_averti_copy" + tables.size();
    String table = Names.quote(link.shard().database()) + "." + name;
    Text shape = part.shape().render(execution, link.shard());
    checkStar(part);
    tables.put(part, table);
    names.put(name, part.table());
    parts.put(name, part);
    submit(
        loading,
        ready -> {
          List<String> declared = declarations(part);
          declared.addAll(bigIntegers(part, shape, ready));
          try {
            return execution.statements().update(ready, creation(table, declared, shape));
          } catch (SQLException e) {
            if (!NEEDS_PRIMARY_KEY.contains(e.getErrorCode())) {
              throw e;
            }
            List<String> keyed = Stream.concat(Stream.of(HIDDEN_KEY), declared.stream()).toList();
            return execution.statements().update(ready, creation(table, keyed, shape));
          }
        });
  }

  /** The keys, and the columns that the part's shape does not define rightly. */
  private static List<String> declarations(Part part) {
    List<String> declared = new ArrayList<>();
    for (Shipped shipped : part.columns()) {
      String name = Names.quote(shipped.name());
      Column column = shipped.column();
      Column.Declaration own = column == null ? null : column.declaration();
      if (column != null && own != null) {
        String nulls = column.nullable() || part.isAggregates() ? " NULL" : " NOT NULL";
        String check = own.checksJson() ? " CHECK (JSON_VALID(" + name + "))" : "";
        declared.add(name + " " + own.type() + nulls + check);
      }
      if (shipped.joined() && isIndexable(column)) {
        declared.add("KEY (" + name + ")");
      }
    }
    return declared;
  }

  /** Declares the BIGINTs among the values in doubt, which only the server can pick out. */
  private List<String> bigIntegers(Part part, Text shape, Link ready) throws SQLException {
    List<String> declared = new ArrayList<>();
    if (part.columns().stream().noneMatch(shipped -> shipped.doubts().contains(Doubt.WIDTH))) {
      return declared;
    }
    Field[] fields = new ServerRows(execution.statements().query(ready, shape)).fields();
    for (int i = 0; i < fields.length; i++) {
      Shipped shipped = part.columns().get(i);
      if (shipped.doubts().contains(Doubt.WIDTH)
          && fields[i].getMysqlTypeId() == MysqlType.FIELD_TYPE_LONGLONG) {
        String sign = fields[i].isUnsigned() ? " UNSIGNED" : "";
        declared.add(Names.quote(shipped.name()) + " BIGINT" + sign);
      }
    }
    return declared;
  }

  private static Text creation(String table, List<String> declared, Text shape) {
    String list = declared.isEmpty() ? "" : " (" + String.join(", ", declared) + ")";
    return new Text(
        "CREATE TEMPORARY TABLE " + table + list + " AS " + shape.sql(), shape.parameters());
  }

  private static boolean isIndexable(@Nullable Column column) {
    return column != null
        && (column.isInteger()
            || column.type().matches("char|varchar|binary|varbinary|date|datetime|decimal"))
        && (column.isInteger() || column.size() <= LONGEST_INDEXED);
  }

  /**
   * A column that was added a moment ago would be missing from a star, with no error to show it.
   */
  private void checkStar(Part part) throws SQLException {
    Template star = part.star();
    if (star == null) {
      return;
    }
    Text text = star.render(execution, link.shard());
    submit(
        loading,
        ready -> {
          Field[] now = new ServerRows(execution.statements().query(ready, text)).fields();
          if (!Arrays.stream(now)
              .map(Field::getName)
              .toList()
              .equals(part.columns().stream().map(Shipped::name).toList())) {
            throw new SQLException(
                "The table " + part.table() + " is being altered. Run the statement again.",
                "21S01",
                ServerErrors.WRONG_VALUE_COUNT);
          }
          return now;
        });
  }

  /** Starts to fill a part's table, and returns the SQL that stands for it. */
  String fill(Part part, Field[] fields, Rows rows) throws SQLException {
    // A table's columns are selected by their Transfer, so these can only be computed ones.
    if (Arrays.stream(fields)
        .anyMatch(field -> Cells.isInexact(field) || field.getMysqlType() == MysqlType.TIMESTAMP)) {
      throw new Unmergeable("a computed value's text does not say exactly what it is");
    }
    for (int i = 0; i < fields.length; i++) {
      Shipped shipped = part.columns().get(i);
      if (shipped.column() == null && fields[i].getMysqlType() == MysqlType.JSON) {
        throw new Unmergeable("a computed document's text does not say which types it holds");
      }
      if (shipped.doubts().contains(Doubt.COLLATION) && Cells.isText(fields[i])) {
        throw new Unmergeable("stored text does not yield its collation as computed text may");
      }
      if (shipped.doubts().contains(Doubt.DIGITS)) {
        Reads.requireAllDigits(fields[i]);
      }
    }
    List<@Nullable Column> columns = new ArrayList<>();
    part.columns().forEach(column -> columns.add(column.column()));
    String table = tables.get(part);
    RowLoader.load("INSERT INTO " + table, columns, fields, rows, sql -> load(part, Text.of(sql)));
    return table + " " + Names.quote(part.alias());
  }

  private Text load(Part part, Text text) throws SQLException {
    if (queued > MOST_QUEUED) {
      await();
    }
    queued += text.sql().length();
    submit(
        loading,
        ready -> {
          Statements.Update loaded = execution.statements().update(ready, text);
          // A server may give an expression's copy too narrow a type, and then only warns.
          if (part.isAggregates() && !loaded.conditions().isEmpty()) {
            altered = true;
          }
          return loaded;
        });
    return text;
  }

  /** The fields of a result that was read from the copies, as the tables would have given them. */
  Field[] describe(Field[] fields) {
    return Arrays.stream(fields).map(this::describe).toArray(Field[]::new);
  }

  private Field describe(Field field) {
    Part part = parts.get(field.getOriginalTableName());
    if (part == null) {
      return field;
    }
    for (Shipped shipped : part.columns()) {
      if (shipped.name().equalsIgnoreCase(field.getOriginalName())) {
        Column column = shipped.column();
        if (column != null && column.autoIncrement()) {
          field.setFlags((short) (field.getFlags() | MysqlType.FIELD_FLAG_AUTO_INCREMENT));
        }
        Gather.Origin origin = shipped.origin();
        return origin == null ? field : renamed(field, part.alias(), origin);
      }
    }
    return field;
  }

  private static Field renamed(Field field, String copy, Gather.Origin origin) {
    return new Field(
        new LazyString(field.getDatabaseName()),
        new LazyString(copy.equals(field.getTableName()) ? origin.alias() : field.getTableName()),
        new LazyString(origin.table()),
        new LazyString(field.getName()),
        new LazyString(origin.name()),
        field.getLength(),
        field.getMysqlTypeId(),
        field.getFlags(),
        field.getDecimals(),
        field.getCollationIndex(),
        field.getEncoding(),
        field.getMysqlType());
  }

  /** Starts to put the connection in the state for the statement that reads the copies. */
  void thenPrepare(State state) {
    submit(state, ready -> ready);
  }

  /** After a failure the rest is skipped. */
  private void submit(State state, SqlFunction<Link, Object> work) {
    execution.executor.trace.reached(link.shard().name());
    last = Workers.after(last, link, own -> execution.shards.within(own, state, false, work));
  }

  /** Waits for all that has been started. */
  void await() throws SQLException {
    SQLException error = last.join().error();
    queued = 0;
    if (error != null) {
      throw execution.shards.failure(link, error, false);
    }
    if (altered) {
      throw new Unmergeable("a computed value does not fit the type of its copy");
    }
  }

  /** Drops the copies; if that fails, closing the connection does. */
  void drop() {
    SQLException error = last.join().error();
    if (error != null) {
      // Another failure may have come first, so that nobody has seen whether this one lost it.
      execution.session.unseenFailure(link, error);
    }
    try {
      if (!tables.isEmpty()) {
        link.execute("DROP TEMPORARY TABLE IF EXISTS " + String.join(", ", tables.values()));
      }
    } catch (SQLException e) {
      link.spoil();
    }
  }
}
