package dev.averti.plan;

import dev.averti.plan.Relation.Ref;
import dev.averti.schema.ShardKey;
import dev.averti.sql.Expr;
import dev.averti.sql.Hints;
import dev.averti.sql.Keywords;
import dev.averti.sql.Query;
import dev.averti.sql.Span;
import dev.averti.sql.Statement;
import dev.averti.sql.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** All that is known of one statement, for the planners of each kind to draw on. */
final class Analysis {
  final Statement statement;
  final Query query;
  final Bound bound;
  final Links links;
  final Locality locality;
  final Route route;
  final Splice splice;
  final OwnRows ownRows;
  private final boolean assigns;

  /** Calls that only home can answer: of stored functions, and on named locks. */
  private final InOrder<Expr.Call> homeCalls;

  /** The query is the statement's own, or the one by which a write finds its rows. */
  Analysis(Statement statement, Query query, Hints hints, Schema schema) throws SQLException {
    this.statement = statement;
    this.query = query;
    this.assigns = statement.into() || statement.sql().find(":=") >= 0;
    this.bound = Binder.bind(query, schema);
    this.links = new Links(bound);
    this.locality = new Locality(bound, links);
    this.splice = Whole.splice(statement, schema);
    for (Expr.Column column : bound.throughStar) {
      String qualified = Objects.requireNonNull(bound.ref(column)).sql();
      splice.replace(column.span(), writer -> writer.text(qualified));
    }
    FullText.refuseExpansion(statement, bound);
    FullText.refuseRelevance(statement, bound);
    this.ownRows = new OwnRows(statement, bound, links, schema);
    schema.hold(statement, bound.outputs);
    List<Expr.Call> ofHome = new ArrayList<>();
    for (Expr.Call call : statement.calls()) {
      boolean stored =
          Planner.mayBeStored(call) && schema.routine(call.database(), call.name()) != null;
      if (Keywords.LOCKS.contains(call.name()) || (stored && hints.key() == null)) {
        ofHome.add(call);
      } else if (stored) {
        KeyHint.checkOneShard(Objects.requireNonNull(hints.key()), bound);
      }
    }
    this.homeCalls = new InOrder<>(ofHome, Expr::span);
    this.route =
        new Route(bound, links, statement.span(), hints.key(), schema.map(), !ofHome.isEmpty());
  }

  /** Whether the span gives the same on any shard, however often it is evaluated. */
  boolean isRepeatable(Span span) {
    for (int i = span.from(); i < span.to(); i++) {
      Token token = statement.sql().at(i);
      if (token.is(":=")
          || token.kind() == Token.Kind.SYSTEM_VARIABLE
          || (Keywords.VOLATILE.contains(token.word()) && statement.sql().at(i + 1).is("("))) {
        return false;
      }
    }
    return !needsHome(span);
  }

  boolean needsHome(Span span) {
    return !homeCalls.inside(span).isEmpty();
  }

  /** Whether a SUM or AVG of this may carry more digits inside the server than it shows. */
  boolean hasHiddenDigits(Expr expr, Block block) {
    return involves(expr, block, token -> token.is("/") || token.is("AVG"));
  }

  /** Whether it may be a product, which hides digits if it has more than a DECIMAL can show. */
  boolean multiplies(Expr expr, Block block) {
    return involves(expr, block, token -> token.is("*"));
  }

  boolean roundsQuotients() {
    return statement.sql().dialect().roundsQuotients();
  }

  private boolean involves(Expr expr, Block block, Predicate<Token> operator) {
    boolean computed = expr.anyMatch(e -> e instanceof Expr.Column && bound.column(e) == null);
    return has(expr.span(), operator) || (computed && has(block.select.source(), operator));
  }

  private boolean has(Span span, Predicate<Token> test) {
    return statement.sql().tokens().subList(span.from(), span.to()).stream().anyMatch(test);
  }

  /** Whether the statement sets variables as it runs. */
  boolean assigns() {
    return assigns;
  }

  /** The edits for SQL that goes to a shard as it is, and must not meet a move's copies there. */
  Splice ownSplice() {
    Splice own = splice.fork();
    ownRows.addTo(own);
    return own;
  }

  /** The statement as it goes whole to a shard that may have such copies. */
  Whole onOwnRows(Whole whole) {
    return ownRows.areAll()
        ? whole
        : whole.besideCopies(ownSplice().write().copy(statement.span()).done());
  }

  /** The edits for SQL that reads one shard's own rows: lists of keys lose the other shards'. */
  Splice localSplice() {
    Splice local = ownSplice();
    for (Relation.Table table : bound.tables) {
      table.filters.forEach(filter -> splitKeyLists(filter.condition(), local));
    }
    return local;
  }

  private void splitKeyLists(Expr condition, Splice local) {
    List<Expr> operands = condition.children();
    if (condition.is(Expr.Operator.AND) || condition.is(Expr.Operator.OR)) {
      operands.forEach(operand -> splitKeyLists(operand, local));
    }
    Ref subject = condition.is(Expr.Operator.IN) ? bound.origin(bound.ref(operands.get(0))) : null;
    if (subject == null || !subject.isKey() || operands.size() < 3) {
      return;
    }
    ShardKey key = subject.table().key();
    List<Expr> values = operands.subList(1, operands.size());
    if (values.stream().allMatch(value -> KeyConditions.isKeyValue(value, key.column()))) {
      KeyList list = new KeyList(key, values, splice);
      local.replace(
          condition.span(),
          writer -> writer.copy(operands.get(0).span()).text(" IN (").piece(list).text(")"));
    }
  }
}
