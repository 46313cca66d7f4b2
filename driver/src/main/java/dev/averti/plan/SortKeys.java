package dev.averti.plan;

import static dev.averti.plan.Merge.NONE;

import dev.averti.plan.Merge.SortKey;
import dev.averti.plan.Splice.Writer;
import dev.averti.schema.Column;
import dev.averti.sql.Expr;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query.Item;
import dev.averti.sql.Token;
import dev.averti.support.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Adds to a select list the helper columns by which the driver can compare as the server does. */
final class SortKeys {
  private static final Set<String> PLAIN =
      Keywords.words(
          """
          bigint binary blob date datetime decimal int longblob mediumblob mediumint smallint time
          tinyblob tinyint varbinary year
          """);
  private static final Set<String> NUMERIC_CALLS = Keywords.words("AVG COUNT RAND SUM");

  private final Analysis analysis;
  private final List<Item> items;
  private final List<Consumer<Writer>> helpers = new ArrayList<>();

  SortKeys(Analysis analysis, List<Item> items) {
    this.analysis = analysis;
    this.items = items;
  }

  int count() {
    return helpers.size();
  }

  static String name(int helper) {
    return "_averti_" + ~helper;
  }

  void write(Writer writer) {
    for (int i = 0; i < helpers.size(); i++) {
      writer.text(", ").with(helpers.get(i)).text(" AS " + name(~i));
    }
  }

  int helper(Consumer<Writer> expression) {
    helpers.add(expression);
    return -helpers.size();
  }

  /** The position of the item that is this expression, or NONE. */
  int selected(Expr expr) {
    for (int i = 0; i < items.size(); i++) {
      Expr item = items.get(i).expr();
      if (item == null) {
        break;
      }
      if (same(item, expr)) {
        return i;
      }
    }
    return NONE;
  }

  /** The position of a column with this expression's value, which is added if need be. */
  int column(Expr expr) {
    int selected = selected(expr);
    return selected == NONE ? helper(writer -> writer.operand(expr)) : selected;
  }

  /** Whether two expressions are sure to have the same value in every execution. */
  @SuppressWarnings("ReferenceEquality")
  boolean same(Expr a, Expr b) {
    if (a == b || a instanceof Expr.Column) {
      Relation.Ref ref = analysis.bound.ref(a);
      return a == b || (ref != null && ref.equals(analysis.bound.ref(b)));
    }
    int length = a.span().to() - a.span().from();
    boolean same = length == b.span().to() - b.span().from() && analysis.isRepeatable(a.span());
    for (int i = 0; same && i < length; i++) {
      Token one = analysis.statement.sql().at(a.span().from() + i);
      Token other = analysis.statement.sql().at(b.span().from() + i);
      same = one.slot() == other.slot() && one.text().equals(other.text());
    }
    return same;
  }

  /**
   * The key for an expression, or null if only the server can compare its values.
   *
   * @param value the position of its value, or NONE to find or add one where it is needed
   * @param grouped whether the shards group by it; ONLY_FULL_GROUP_BY then lets no function but an
   *     aggregate take it
   */
  @Nullable SortKey key(Expr expr, int value, boolean grouped) {
    boolean wrap = grouped && !(expr instanceof Expr.Column);
    Consumer<Writer> text =
        writer -> writer.text(wrap ? "MIN(" : "").operand(expr).text(wrap ? ")" : "");
    boolean extreme = isExtreme(expr);
    Column column = analysis.bound.column(extreme ? expr.children().get(0) : expr);
    int known = value == NONE ? selected(expr) : value;
    if (column == null) {
      int own = known == NONE ? helper(text) : known;
      if (isNumeric(expr)) {
        return new SortKey(own, NONE, NONE, false);
      }
      Consumer<Writer> empty = writer -> writer.text("LEFT(").with(text).text(", 0)");
      return analysis.isRepeatable(expr.span())
          ? new SortKey(
              own, weight(text), pad(w -> w.text("CONCAT(").with(empty).text(", ' ')")), false)
          : null;
    }
    String type = column.type();
    String collation = column.collation();
    // MIN and MAX compare an ENUM's text, and ORDER BY its number.
    if (type.equals("bit") || ((type.equals("enum") || type.equals("set")) && !extreme)) {
      return valueKey(helper(writer -> writer.text("CAST(").with(text).text(" AS UNSIGNED)")));
    }
    if (collation != null) {
      String charset = collation.split("_", -1)[0];
      String space =
          "CONVERT(' ' USING " + Names.quote(charset) + ") COLLATE " + Names.quote(collation);
      return new SortKey(NONE, weight(text), pad(writer -> writer.text(space)), false);
    }
    Transfer transfer = Transfer.of(column);
    if (transfer == Transfer.APPROXIMATE || transfer == Transfer.INSTANT) {
      return valueKey(helper(writer -> transfer.write(writer, text)));
    }
    return PLAIN.contains(type) ? valueKey(known == NONE ? helper(text) : known) : null;
  }

  static boolean isExtreme(Expr expr) {
    return expr instanceof Expr.Call call
        && call.isAggregate()
        && call.arguments().size() == 1
        && (call.name().equals("MIN") || call.name().equals("MAX"));
  }

  private static boolean isNumeric(Expr expr) {
    return expr instanceof Expr.Call call
        ? NUMERIC_CALLS.contains(call.name())
        : expr instanceof Expr.Operation operation && operation.operator() != Expr.Operator.OTHER;
  }

  private static SortKey valueKey(int column) {
    return new SortKey(column, NONE, NONE, false);
  }

  private int weight(Consumer<Writer> text) {
    return helper(writer -> writer.text("WEIGHT_STRING(").with(text).text(")"));
  }

  private int pad(Consumer<Writer> space) {
    return helper(
        w -> w.text("IF(").with(space).text(" = '', WEIGHT_STRING(").with(space).text("), x'')"));
  }
}
