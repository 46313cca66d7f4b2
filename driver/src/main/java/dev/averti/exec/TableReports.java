package dev.averti.exec;

import com.mysql.cj.jdbc.result.ResultSetInternalMethods;
import dev.averti.exec.Results.Result;
import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.plan.Action.Access;
import dev.averti.plan.SchemaChange;
import dev.averti.schema.Catalog;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Puts together the shards' rows for CHECK, ANALYZE, OPTIMIZE, REPAIR and CHECKSUM TABLE. */
final class TableReports {
  private static final int MESSAGE_TYPE = 2;
  private static final int MESSAGE = 3;

  private final Execution execution;

  /** By the table's name in the logical database; each row's first cell is that name. */
  private final Map<String, List<List<@Nullable String>>> rows = new LinkedHashMap<>();

  private TableReports(Execution execution) {
    this.execution = execution;
  }

  /** Home's rows for each table, unless another shard reports trouble with it. */
  static Results messages(Execution execution, Map<Shard, Results> reports) throws SQLException {
    TableReports merged = new TableReports(execution);
    for (Map.Entry<Shard, Results> report : reports.entrySet()) {
      Shard shard = report.getKey();
      for (var table : merged.read(shard, report.getValue()).entrySet()) {
        var known = merged.rows.putIfAbsent(table.getKey(), table.getValue());
        if (known != null
            && !isTrouble(known)
            && isTrouble(table.getValue())
            && merged.holds(shard, table.getKey())) {
          table
              .getValue()
              .forEach(row -> row.set(MESSAGE, "Shard " + shard.name() + ": " + row.get(MESSAGE)));
          merged.rows.put(table.getKey(), table.getValue());
        }
      }
    }
    return merged.like(reports.values().iterator().next());
  }

  private static boolean isTrouble(List<List<@Nullable String>> rows) {
    return rows.stream()
        .anyMatch(row -> String.valueOf(row.get(MESSAGE_TYPE)).matches("(?i)error|warning"));
  }

  /** A server's checksum is the sum of its rows' in 32 bits, so the shards' add up to it. */
  static Results checksums(Execution execution, SchemaChange change) throws SQLException {
    TableReports merged = new TableReports(execution);
    Results onHome = checksum(execution, change, execution.home());
    merged.rows.putAll(merged.read(execution.home(), onHome));
    for (Shard shard : execution.topology.map().shards()) {
      if (shard.equals(execution.home())) {
        continue;
      }
      for (var table : merged.read(shard, checksum(execution, change, shard)).entrySet()) {
        if (merged.mapped(table.getKey()) instanceof MappedTable.Sharded
            && merged.holds(shard, table.getKey())) {
          String part = table.getValue().get(0).get(1);
          merged
              .rows
              .getOrDefault(table.getKey(), List.of())
              .forEach(row -> row.set(1, sum(row.get(1), part)));
        }
      }
    }
    return merged.like(onHome);
  }

  private static Results checksum(Execution execution, SchemaChange change, Shard shard)
      throws SQLException {
    var text = Rollout.text(execution, change, shard);
    return Rollout.buffered(execution, execution.session.link(shard.index()), Access.READ, text);
  }

  private static @Nullable String sum(@Nullable String a, @Nullable String b) {
    return a == null || b == null
        ? null
        : Integer.toUnsignedString(Integer.parseUnsignedInt(a) + Integer.parseUnsignedInt(b));
  }

  private String shortName(String table) {
    return table.substring(table.indexOf('.') + 1);
  }

  private @Nullable MappedTable mapped(String table) throws SQLException {
    Catalog catalog = execution.topology.catalog();
    return catalog.mapped(shortName(table));
  }

  private boolean holds(Shard shard, String table) throws SQLException {
    return execution.topology.catalog().holding(shortName(table)).contains(shard);
  }

  private Map<String, List<List<@Nullable String>>> read(Shard shard, Results report)
      throws SQLException {
    Catalog catalog = execution.topology.catalog();
    ResultSet result = Objects.requireNonNull(report.peek().rows());
    Map<String, List<List<@Nullable String>>> read = new LinkedHashMap<>();
    while (result.next()) {
      String table = result.getString(1);
      if (!shard.equals(execution.home())) {
        table = catalog.comparable(catalog.map().database()) + "." + shortName(table);
      }
      List<@Nullable String> row = new ArrayList<>(List.of(table));
      for (int i = 2; i <= result.getMetaData().getColumnCount(); i++) {
        row.add(result.getString(i));
      }
      read.computeIfAbsent(table, name -> new ArrayList<>()).add(row);
    }
    return read;
  }

  /** The rows, with the columns and warnings of one shard's report. */
  private Results like(Results report) throws SQLException {
    var model = (ResultSetInternalMethods) Objects.requireNonNull(report.peek().rows());
    ResultSet merged =
        execution
            .executor
            .host()
            .of(
                List.of(model.getColumnDefinition().getFields()),
                rows.values().stream().flatMap(List::stream).toList());
    Results results = new Results(Result.of(merged, Map.of()));
    results.conditions = execution.diagnostics().conditions = report.conditions;
    return results;
  }
}
