package dev.averti.plan;

import dev.averti.schema.Column;
import dev.averti.sql.Expr;
import dev.averti.sql.Span;
import dev.averti.sql.Sql;
import dev.averti.sql.Statement;
import dev.averti.sql.Token;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * An ENUM or SET is a text in some places and a number in others, but a write imports only its
 * text. So it may stand only where it is sure to be read as one.
 */
public final class ImportedEnums {
  private static final Set<String> OPENERS =
      Set.of("WHERE", "ON", "HAVING", "AND", "OR", "NOT", "WHEN", "(");
  private static final Set<String> COMPARISONS =
      Set.of("=", "<=>", "<>", "!=", "<", "<=", ">", ">=");
  private static final Set<String> CLOSERS =
      Set.of("AND", "OR", "THEN", ")", "SET", "WHERE", "JOIN", "LEFT", "GROUP", "ORDER", "LIMIT");
  private static final Set<String> OF_TEXT =
      Set.of("COUNT", "MIN", "MAX", "CONCAT", "UPPER", "LOWER");

  private final Sql sql;
  private final Bound bound;
  private final List<Expr.Value> comparands = new ArrayList<>();

  private ImportedEnums(Sql sql, Bound bound) {
    this.sql = sql;
    this.bound = bound;
  }

  /** Refuses any other use, and returns the values that must turn out not to be numbers. */
  static List<Expr.Value> check(
      Analysis analysis, Statement.Change change, Predicate<Relation.Table> stays)
      throws SQLException {
    ImportedEnums uses = new ImportedEnums(analysis.statement.sql(), analysis.bound);
    for (Expr.Column use : analysis.bound.columns) {
      Relation.Ref ref = analysis.bound.origin(analysis.bound.ref(use));
      if (ref != null
          && ref.column().type().matches("enum|set")
          && !stays.test(ref.table())
          && !uses.isReadAsText(use.span())
          && change.assignments().stream()
              .noneMatch(a -> a.value().equals(use) && isText(analysis.bound.column(a.column())))) {
        throw refusal();
      }
    }
    return uses.comparands;
  }

  public static SQLException refusal() {
    return Errors.refused(
        "A write can read an ENUM or SET column from other shards only as text: compared with a"
            + " text, or assigned to one. Put it in CONCAT(), or read it first and bind its value.");
  }

  private static boolean isText(@Nullable Column column) {
    return column != null && column.collation() != null;
  }

  private boolean is(int at, Set<String> words) {
    return words.stream().anyMatch(sql.at(at)::is);
  }

  private boolean isReadAsText(Span use) {
    int before = use.from() - 1;
    int after = use.to();
    if (sql.at(before).is("(") && is(before - 1, OF_TEXT) && is(after, Set.of(")", ","))) {
      return true;
    }
    if (is(before, COMPARISONS) && closes(after)) {
      return bound.columns.stream()
          .anyMatch(
              other ->
                  other.span().to() == before
                      && is(other.span().from() - 1, OPENERS)
                      && isText(bound.column(other)));
    }
    if (!is(before, OPENERS)) {
      return false;
    }
    int operator = sql.at(after).is("NOT") ? after + 1 : after;
    if (sql.has(after, "IS", "NULL")
        || sql.has(after, "IS", "NOT", "NULL")
        || sql.has(operator, "LIKE")) {
      return true;
    } else if (sql.has(operator, "BETWEEN")) {
      return addComparand(operator + 1)
          && sql.has(operator + 2, "AND")
          && addComparand(operator + 3)
          && closes(operator + 4);
    } else if (sql.has(operator, "IN", "(")) {
      int at = operator + 1;
      while (!sql.at(at).is(")")) {
        if (!addComparand(at + 1) || !is(at + 2, Set.of(")", ","))) {
          return false;
        }
        at += 2;
      }
      return true;
    }
    return is(after, COMPARISONS)
        && ((closes(after + 2) && addComparand(after + 1))
            || bound.columns.stream()
                .anyMatch(
                    other ->
                        other.span().from() == after + 1
                            && closes(other.span().to())
                            && isText(bound.column(other))));
  }

  private boolean closes(int at) {
    return at >= sql.size() || is(at, CLOSERS);
  }

  private boolean addComparand(int at) {
    Token token = sql.at(at);
    return (token.kind() == Token.Kind.PARAMETER || token.kind() == Token.Kind.STRING)
        && comparands.add(new Expr.Value(new Span(at, at + 1), token, Expr.Value.Form.PLAIN));
  }
}
