package dev.averti.sql;

import dev.averti.sql.Statement.Assignment;
import dev.averti.sql.Statement.Body;
import dev.averti.sql.Statement.Row;
import java.sql.SQLException;
import java.util.List;

/** Reads a whole statement. */
final class StatementParser extends QueryParser {
  StatementParser(Sql sql) {
    super(sql);
  }

  Statement statement() throws SQLException {
    with();
    Body body;
    if (sees("INSERT") || sees("REPLACE")) {
      body = insert();
    } else if (take("UPDATE")) {
      body = update();
    } else if (take("DELETE")) {
      body = delete();
    } else if (sees("DO") || sees("SET")) {
      into = true;
      boolean set = sql.at(at++).is("SET");
      List<Expr> values = list(() -> set ? variableValue() : expression());
      body = new Statement.Read(Query.Select.of(values, since(0), null, null, null));
    } else {
      body = new Statement.Read(query());
    }
    Span span = since(0);
    while (take(";")) {
      // The server ignores semicolons at the end.
    }
    if (token().kind() != Token.Kind.END) {
      throw unexpected();
    }
    return new Statement(
        sql, span, body, tables, selects, items, calls, qualifiers, withClauses, locks, into);
  }

  /** Only a SET of user variables is parsed, for the sake of the subqueries in it. */
  private Expr variableValue() throws SQLException {
    if (sql.at(at++).kind() != Token.Kind.USER_VARIABLE || !takeAny("=", ":=")) {
      throw unexpected();
    }
    return expression();
  }

  /** Steps over a statement's options, and says whether IGNORE is among them. */
  private boolean options() {
    boolean ignore = false;
    while (sees("IGNORE") || takeAny("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK")) {
      ignore |= take("IGNORE");
    }
    return ignore;
  }

  private Body insert() throws SQLException {
    boolean replace = sql.at(at++).is("REPLACE");
    boolean ignore = options();
    take("INTO");
    From.Table table = table(false);
    List<String> columns = null;
    if (sees("(") && !enclosesQuery()) {
      columns = enclosedList(() -> column().name());
    }
    int afterColumns = at;
    List<Row> rows = List.of();
    Query query = null;
    if (columns == null && take("SET")) {
      int start = at;
      List<Assignment> assignments = list(this::assignment);
      columns = assignments.stream().map(assignment -> assignment.column().name()).toList();
      rows = List.of(new Row(since(start), assignments.stream().map(Assignment::value).toList()));
    } else if (takeAny("VALUES", "VALUE")) {
      rows = list(this::row);
    } else {
      query = subquery();
    }
    List<String> columnAliases = List.of();
    if (take("AS")) {
      name();
      columnAliases = sees("(") ? enclosedList(this::name) : columnAliases;
    }
    List<Assignment> onDuplicate =
        take("ON", "DUPLICATE", "KEY", "UPDATE") ? list(this::assignment) : List.of();
    return new Statement.Insert(
        table, columns, afterColumns, rows, query, columnAliases, onDuplicate, replace, ignore);
  }

  private Row row() throws SQLException {
    int start = at;
    take("ROW");
    List<Expr> values = enclosedList(this::expression);
    return new Row(since(start), values);
  }

  private Assignment assignment() throws SQLException {
    Expr.Column column = column();
    if (!take(":=")) {
      expect("=");
    }
    int start = at;
    Expr value = expression();
    return new Assignment(column, value, since(start));
  }

  private Body update() throws SQLException {
    boolean ignore = options();
    int start = at;
    From from = tableList();
    Span fromSpan = since(start);
    expect("SET");
    return change(from, fromSpan, list(this::assignment), List.of(), ignore);
  }

  private Body delete() throws SQLException {
    boolean ignore = options();
    boolean fromFirst = take("FROM");
    int afterNames = at;
    while (sql.at(afterNames).isName() && !Keywords.isReserved(sql.at(afterNames))) {
      afterNames += sql.has(afterNames + 1, ".", "*") ? 3 : 1;
      if (!sql.at(afterNames).is(".") && !sql.at(afterNames).is(",")) {
        break;
      }
      afterNames++;
    }
    if (fromFirst && !sql.at(afterNames).is("USING")) {
      From.Table table = table(true);
      return change(table, table.span(), List.of(), List.of(table.alias()), ignore);
    }
    List<String> deleted = list(this::deletedTable);
    expect(fromFirst ? "USING" : "FROM");
    int start = at;
    From from = tableList();
    return change(from, since(start), List.of(), deleted, ignore);
  }

  private String deletedTable() throws SQLException {
    if (peek(1).is(".") && !peek(2).is("*")) {
      qualifiers.add(new Statement.Qualifier(at, false));
      at += 2;
    }
    String name = name();
    take(".", "*");
    return name;
  }

  private Body change(
      From from, Span fromSpan, List<Assignment> assignments, List<String> deleted, boolean ignore)
      throws SQLException {
    Expr where = take("WHERE") ? expression() : null;
    return new Statement.Change(from, fromSpan, assignments, deleted, where, tail(), ignore);
  }
}
