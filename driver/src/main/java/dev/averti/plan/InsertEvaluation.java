package dev.averti.plan;

import dev.averti.plan.Splice.Writer;
import dev.averti.plan.Template.Hole;
import dev.averti.schema.Definition;
import dev.averti.sql.Expr;
import dev.averti.sql.Hints;
import dev.averti.sql.Query;
import dev.averti.sql.Span;
import dev.averti.sql.Statement;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Plans an INSERT as an {@link Action.Evaluate}, where a query must give its values first. */
record InsertEvaluation(Analysis analysis, Statement.Insert insert, Hints hints) {
  /** Works out these of its listed values, and writes them in as literals. */
  Action ofValues(List<Expr> unknown, Definition table, List<String> columns) {
    Statement statement = analysis.statement;
    Splice plain = new Splice(statement.sql());
    Splice filled = plain.fork();
    List<Hole> holes = new ArrayList<>();
    for (Expr value : unknown) {
      Hole hole = new Hole();
      holes.add(hole);
      filled.replace(value.span(), writer -> writer.hole(hole));
    }
    Map<Span, String> columnAt = new HashMap<>();
    for (Statement.Row row : insert.rows()) {
      for (int i = 0; i < columns.size(); i++) {
        columnAt.put(row.values().get(i).span(), columns.get(i));
      }
    }
    List<String> targets = unknown.stream().map(value -> columnAt.get(value.span())).toList();
    Writer query = plain.write().text(hintText() + "SELECT ").each(unknown, ", ", Writer::operand);
    return new Action.Evaluate(
        query.done(),
        filled.write().copy(statement.span()).done(),
        holes,
        false,
        types(table, targets),
        sourceLocks(unknown.stream().map(Expr::span).toList()));
  }

  /** Reads the query's rows first, and inserts them as listed ones. */
  Action ofRows(Query query, List<String> types) throws SQLException {
    Statement statement = analysis.statement;
    int start = insert.afterColumns();
    Block first = analysis.bound.firstBlock(query);
    if (first != null
        && first.outputs.stream()
            .map(Relation.Output::expr)
            .anyMatch(
                e ->
                    e != null
                        && e.is(Expr.Operator.ARITHMETIC)
                        && analysis.hasHiddenDigits(e, first))) {
      throw Errors.refused(
          "INSERT ... SELECT across shards would store a quotient with fewer digits than one server"
              + " does. Say how many with ROUND or CAST.");
    }
    int end =
        insert.onDuplicate().isEmpty()
            ? statement.span().to()
            : insert.onDuplicate().get(0).column().span().from() - 4;
    Splice plain = new Splice(statement.sql());
    Hole rows = new Hole();
    return new Action.Evaluate(
        plain.write().text(hintText()).copy(start, end).done(),
        plain
            .write()
            .copy(0, start)
            .text(" VALUES ")
            .hole(rows)
            .copy(end, statement.span().to())
            .done(),
        List.of(rows),
        true,
        types,
        sourceLocks(List.of(query.span())));
  }

  private SourceLocks sourceLocks(List<Span> evaluated) {
    return evaluated.stream().allMatch(span -> analysis.bound.tablesIn(span).isEmpty())
        ? SourceLocks.NEVER
        : SourceLocks.of(analysis.statement, insert.query() != null);
  }

  private String hintText() {
    return hints.equals(Hints.NONE) ? "" : analysis.statement.sql().preamble();
  }

  static List<String> types(Definition table, List<String> columns) {
    return columns.stream().map(table::column).map(c -> c == null ? "" : c.type()).toList();
  }
}
