package dev.averti.sql;

import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A SELECT, INSERT, REPLACE, UPDATE, DELETE, DO or SET, with lists of what stands anywhere in it.
 *
 * @param span without a closing semicolon
 * @param selects those that may have an ORDER BY of their own, unlike a bare branch of a UNION
 * @param qualifiers the tokens that name a database
 * @param withClauses the span of each WITH clause
 * @param locks whether it has FOR UPDATE, FOR SHARE or LOCK IN SHARE MODE
 * @param into whether its values go into variables or a file, or nowhere, rather than to the caller
 */
public record Statement(
    Sql sql,
    Span span,
    Body body,
    List<From.Table> tables,
    List<Query.Select> selects,
    List<Query.Item> items,
    List<Expr.Call> calls,
    List<Qualifier> qualifiers,
    List<Span> withClauses,
    boolean locks,
    boolean into) {

  /** The most levels to which expressions, joins and queries may nest. */
  public static final int MAX_DEPTH = 400;

  /** Reads a statement, and refuses one that it does not wholly understand. */
  public static Statement parse(Sql sql) throws SQLException {
    return new StatementParser(sql).statement();
  }

  /** A database's name before a table's or function's, or before a column's table. */
  public record Qualifier(int token, boolean ofColumn) {}

  /** What the statement does. */
  public sealed interface Body {}

  /** A query. */
  public record Read(Query query) implements Body {}

  /**
   * An INSERT or REPLACE. The SET form counts as one row.
   *
   * @param columns null where the statement lists none
   * @param afterColumns the token after the list of columns, or in the place of one
   * @param columnAliases any names that ON DUPLICATE KEY UPDATE has for the new values, in order
   */
  public record Insert(
      From.Table table,
      @Nullable List<String> columns,
      int afterColumns,
      List<Row> rows,
      @Nullable Query query,
      List<String> columnAliases,
      List<Assignment> onDuplicate,
      boolean replace,
      boolean ignore)
      implements Body {}

  /** One row of an INSERT, with its parentheses. */
  public record Row(Span span, List<Expr> values) {}

  /**
   * An UPDATE, or a DELETE, which has no assignments.
   *
   * @param deleted the aliases of the tables that a DELETE removes rows from
   * @param fromSpan the span of the tables and their joins
   */
  public record Change(
      From from,
      Span fromSpan,
      List<Assignment> assignments,
      List<String> deleted,
      @Nullable Expr where,
      Query.Tail tail,
      boolean ignore)
      implements Body {}

  /** A column and its new value. */
  public record Assignment(Expr.Column column, Expr value, Span valueSpan) {}
}
