package dev.averti.plan;

import dev.averti.plan.Template.Hole;
import dev.averti.plan.Template.Piece;
import dev.averti.sql.Expr;
import dev.averti.sql.Span;
import dev.averti.sql.Sql;
import dev.averti.sql.Token;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A statement's tokens and some edits to them, from which templates are written. */
final class Splice {
  private record Edit(Span span, Consumer<Writer> replacement) {}

  /** Text between two tokens, which is written only where all of its scope is copied. */
  private record Insertion(Span scope, Consumer<Writer> text) {}

  private final Sql sql;
  private final Map<Integer, List<Insertion>> before = new HashMap<>();
  private final Map<Integer, List<Insertion>> after = new HashMap<>();
  private final Map<Integer, List<Edit>> edits = new HashMap<>();

  Splice(Sql sql) {
    this.sql = sql;
  }

  /** The same edits, to add to without changing these. */
  Splice fork() {
    Splice fork = new Splice(sql);
    edits.forEach((start, list) -> fork.edits.put(start, new ArrayList<>(list)));
    before.forEach((token, list) -> fork.before.put(token, new ArrayList<>(list)));
    after.forEach((token, list) -> fork.after.put(token, new ArrayList<>(list)));
    return fork;
  }

  /** Of edits that start at one token, the widest applies. It must not copy its own span. */
  void replace(Span span, Consumer<Writer> replacement) {
    edits.computeIfAbsent(span.from(), start -> new ArrayList<>()).add(new Edit(span, replacement));
  }

  /** Has a token that names the logical database name each shard's own. */
  void renameDatabase(int token) {
    replace(
        new Span(token, token + 1),
        writer -> writer.piece(out -> out.add(Names.quote(out.shard.database()))));
  }

  /** Writes before a token of the scope. */
  void insert(Span scope, int token, Consumer<Writer> text) {
    before.computeIfAbsent(token, at -> new ArrayList<>()).add(new Insertion(scope, text));
  }

  /**
   * Writes after the scope. Texts that follow one token keep the order in which they were added.
   */
  void append(Span scope, Consumer<Writer> text) {
    after.computeIfAbsent(scope.to() - 1, at -> new ArrayList<>()).add(new Insertion(scope, text));
  }

  Writer write() {
    return new Writer();
  }

  /** Writes one template. */
  final class Writer {
    private final List<Piece> pieces = new ArrayList<>();
    private final StringBuilder pending = new StringBuilder();

    Writer text(String text) {
      pending.append(text);
      return this;
    }

    Writer piece(Piece piece) {
      flush();
      pieces.add(piece);
      return this;
    }

    Writer hole(Hole hole) {
      return piece(out -> out.add(hole));
    }

    /** The hole's text where the executor supplies one, and otherwise the template. */
    Writer hole(Hole hole, Template unfilled) {
      return piece(
          out -> {
            if (out.fills(hole)) {
              out.add(hole);
            } else {
              out.add(unfilled);
            }
          });
    }

    Writer with(Consumer<Writer> part) {
      part.accept(this);
      return this;
    }

    <T> Writer each(List<T> items, String separator, BiConsumer<Writer, T> part) {
      for (int i = 0; i < items.size(); i++) {
        part.accept(text(i == 0 ? "" : separator), items.get(i));
      }
      return this;
    }

    /** An expression, enclosed so that it keeps its meaning beside any operator. */
    Writer operand(Expr expr) {
      return expr instanceof Expr.Column
          ? copy(expr.span())
          : text("(").copy(expr.span()).text(")");
    }

    Writer copy(int from, int to) {
      return copy(new Span(from, to));
    }

    Writer copy(Span span) {
      for (int i = span.from(); i < span.to(); ) {
        Token token = sql.at(i);
        Edit edit = widestEdit(i, span);
        insertions(before.get(i), span, edit);
        boolean glued = token.lead().isEmpty() && (i == span.from() || edit != null) && !isOpen();
        text(glued ? " " : token.lead());
        if (edit == null) {
          token(token);
          i++;
        } else {
          edit.replacement().accept(this);
          i = edit.span().to();
        }
        insertions(after.get(i - 1), span, edit);
      }
      return this;
    }

    /** Those whose scope an edit replaces are that edit's to copy or drop. */
    private void insertions(@Nullable List<Insertion> all, Span copied, @Nullable Edit edit) {
      for (Insertion insertion : all == null ? List.<Insertion>of() : all) {
        if (copied.contains(insertion.scope)
            && (edit == null || !edit.span.contains(insertion.scope))) {
          insertion.text.accept(this);
        }
      }
    }

    /** Whether a token may follow with no space before it. */
    private boolean isOpen() {
      return pending.isEmpty()
          ? pieces.isEmpty()
          : " (".indexOf(pending.charAt(pending.length() - 1)) >= 0;
    }

    private @Nullable Edit widestEdit(int start, Span within) {
      Edit widest = null;
      for (Edit edit : edits.getOrDefault(start, List.of())) {
        if (within.contains(edit.span())
            && (widest == null || edit.span().contains(widest.span()))) {
          widest = edit;
        }
      }
      return widest;
    }

    private void token(Token token) {
      if (token.kind() == Token.Kind.PARAMETER) {
        piece(out -> out.add("?").parameters.add(token.slot()));
      } else if (token.slot() != Token.FIXED) {
        piece(out -> out.add(out.token(token).text()));
      } else if (token.labelOf().stream().anyMatch(part -> part.slot() != Token.FIXED)) {
        piece(out -> out.add(label(token.labelOf(), out.values())));
      } else {
        text(token.text());
      }
    }

    private void flush() {
      if (!pending.isEmpty()) {
        String text = pending.toString();
        pieces.add(out -> out.add(text));
        pending.setLength(0);
      }
    }

    Template done() {
      flush();
      return new Template(List.copyOf(pieces));
    }
  }

  private static String label(List<Token> tokens, Bindings values) throws SQLException {
    StringBuilder label = new StringBuilder();
    for (Token token : tokens) {
      label.append(label.isEmpty() ? "" : token.lead());
      // Connector/J sends a null parameter in lower case.
      label.append(
          token.kind() != Token.Kind.PARAMETER
              ? values.token(token).text()
              : values.isPreparedOnServer()
                  ? token.text()
                  : values.parameterText(token.slot()).replaceFirst("^NULL$", "null"));
    }
    return Token.alias(label);
  }
}
