package dev.averti.plan;

import dev.averti.schema.Column;
import dev.averti.sql.Expr;
import dev.averti.sql.Expr.Operator;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query.Select;
import dev.averti.sql.Token;
import java.util.Set;

/**
 * Says where SUM / COUNT can stand for AVG. Both show the same digits, but an expression round them
 * may be given more, and then not always the same.
 */
final class Averages {
  /** The functions that work out an exact number from exact numbers. */
  private static final Set<String> ROUNDING =
      Keywords.words("ABS CEIL CEILING FLOOR ROUND TRUNCATE");

  /** The functions whose result is exact if their arguments are. */
  private static final Set<String> KEEPING =
      Keywords.words("AVG COALESCE GREATEST IF IFNULL LEAST MAX MIN NULLIF SUM");

  private final Bound bound;

  private Averages(Bound bound) {
    this.bound = bound;
  }

  static boolean canBeQuotients(Analysis analysis, Block block) {
    Averages averages = new Averages(analysis.bound);
    Select select = block.select;
    if (block.aggregates.stream().noneMatch(averages::isAverage)) {
      return true;
    }
    if (analysis.roundsQuotients()) {
      return block.equals(analysis.bound.blockOf.get(analysis.query))
          && select.results().stream()
              .flatMap(result -> result.children().stream())
              .noneMatch(operand -> operand.anyMatch(averages::isAverage));
    }
    // In a temporary table of groups the server itself keeps a sum and a count, and divides them.
    boolean stored =
        !select.groupBy().isEmpty()
            && !select.rollup()
            && block.aggregates.stream().noneMatch(Expr.Call::distinct);
    return stored
        || (analysis.bound.compared.stream().noneMatch(span -> span.contains(select.span()))
            && select.results().stream().noneMatch(averages::readsAsFloat));
  }

  /** An AVG of exact numbers, or an alias, which may be of one. */
  private boolean isAverage(Expr expr) {
    if (expr instanceof Expr.Call call && call.isAggregate() && call.name().equals("AVG")) {
      Column column = call.arguments().size() == 1 ? bound.column(call.arguments().get(0)) : null;
      return column == null || !column.type().matches("float|double");
    }
    return expr instanceof Expr.Column && bound.ref(expr) == null;
  }

  /** Asked for a float, an AVG divides floats, while a quotient only converts its decimals. */
  private boolean readsAsFloat(Expr expr) {
    return !isExact(expr)
        && expr.children().stream().anyMatch(child -> handsOn(child) || readsAsFloat(child));
  }

  /** Whether asking this for a float may ask an average for one, as it does through a CASE. */
  private boolean handsOn(Expr expr) {
    boolean works =
        expr instanceof Expr.Call call
            ? ROUNDING.contains(call.name())
            : !expr.is(Operator.OTHER) && !expr.is(Operator.ROW);
    return isAverage(expr) || (!works && expr.children().stream().anyMatch(this::handsOn));
  }

  private boolean isExact(Expr expr) {
    if (expr instanceof Expr.Value value) {
      Token token = value.token();
      return token.kind() == Token.Kind.WORD
          || (token.kind() == Token.Kind.NUMBER && !token.isFloat());
    }
    if (expr instanceof Expr.Column) {
      Column column = bound.column(expr);
      return column != null && (column.isInteger() || column.type().equals("decimal"));
    }
    if (expr instanceof Expr.Call call && call.name().equals("COUNT")) {
      return true;
    }
    boolean keeps =
        expr instanceof Expr.Call call
            ? ROUNDING.contains(call.name()) || KEEPING.contains(call.name())
            : !expr.children().isEmpty();
    return keeps && expr.children().stream().allMatch(this::isExact);
  }
}
