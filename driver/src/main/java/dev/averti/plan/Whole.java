package dev.averti.plan;

import dev.averti.map.Shard;
import dev.averti.plan.Bindings.Diagnostic;
import dev.averti.plan.Template.Text;
import dev.averti.sql.Span;
import dev.averti.sql.Sql;
import dev.averti.sql.Statement;
import dev.averti.sql.Token;
import dev.averti.support.Literals;
import dev.averti.support.Names;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A statement as it goes to one shard. That is the caller's very text, unless it names the database
 * and the shard's has another name, reads what the previous statement left behind, or has a view.
 */
public final class Whole {
  static final Whole AS_IT_IS = new Whole();

  private static final Map<String, Diagnostic> DIAGNOSTICS =
      Map.of(
          "row_count", Diagnostic.ROW_COUNT,
          "found_rows", Diagnostic.FOUND_ROWS,
          "warning_count", Diagnostic.WARNING_COUNT,
          "error_count", Diagnostic.ERROR_COUNT);

  private @Nullable Template template;
  private @Nullable Template besideCopies;
  private String database = "";
  private boolean always;

  private Whole() {}

  /** A parsed statement; {@code expanded} if views in it have been written out. */
  static Whole of(Statement statement, boolean expanded, Schema schema) throws SQLException {
    Whole whole = new Whole();
    whole.always = expanded;
    return whole.of(statement.sql(), statement.span(), qualifiers(statement), schema);
  }

  /** A statement that is not parsed, in which any {@code database.} is taken for a qualifier. */
  static Whole of(Sql sql, Schema schema) throws SQLException {
    return new Whole().of(sql, sql.span(), dottedNames(sql), schema);
  }

  private Whole of(Sql sql, Span span, List<Integer> qualifiers, Schema schema)
      throws SQLException {
    Splice splice = splice(sql, qualifiers, schema);
    if (always || !database.isEmpty()) {
      template = splice.write().copy(span).done();
    }
    return this;
  }

  /** The edits that any part of this statement needs on its way to a shard. */
  static Splice splice(Statement statement, Schema schema) throws SQLException {
    return new Whole().splice(statement.sql(), qualifiers(statement), schema);
  }

  private static List<Integer> qualifiers(Statement statement) {
    return statement.qualifiers().stream().map(Statement.Qualifier::token).toList();
  }

  private static List<Integer> dottedNames(Sql sql) {
    return IntStream.range(0, sql.size())
        .filter(i -> sql.at(i).isName() && sql.at(i + 1).is(".") && !sql.at(i - 1).is("."))
        .boxed()
        .toList();
  }

  private Splice splice(Sql sql, List<Integer> qualifiers, Schema schema) throws SQLException {
    Splice splice = new Splice(sql);
    for (int qualifier : qualifiers) {
      if (schema.isLogical(sql.at(qualifier).name())) {
        database = schema.map().database();
        splice.renameDatabase(qualifier);
      }
    }
    for (int i = 0; i < sql.size(); i++) {
      Token token = sql.at(i);
      boolean call = token.kind() == Token.Kind.WORD && sql.has(i + 1, "(", ")");
      if (call && (token.is("DATABASE") || token.is("SCHEMA"))) {
        database = schema.map().database();
        always |= !schema.isLogical(schema.database());
        String name = "CONCAT(" + Literals.text(schema.database()) + ")";
        splice.replace(new Span(i, i + 3), writer -> writer.text(name));
      } else if (call || token.kind() == Token.Kind.SYSTEM_VARIABLE) {
        diagnostic(splice, token, new Span(i, i + (call ? 3 : 1)));
      }
    }
    return splice;
  }

  private void diagnostic(Splice splice, Token token, Span span) {
    Diagnostic diagnostic = DIAGNOSTICS.get(Names.fold(token.name()).replace("session.", ""));
    if (diagnostic == null) {
      return;
    }
    always = true;
    boolean call = token.kind() == Token.Kind.WORD;
    // The original stays, for the width that it gives the column and the warning that it raises.
    String type = " + 0 * " + token.text() + (call ? "() AS SIGNED)" : " AS UNSIGNED)");
    splice.replace(
        span,
        writer ->
            writer.piece(out -> out.add("CAST(" + out.values().diagnostic(diagnostic) + type)));
  }

  /** The same, but with this text for a run that may meet the copies that a move has made. */
  Whole besideCopies(Template filtered) {
    Whole whole = new Whole();
    whole.template = template;
    whole.database = database;
    whole.always = always;
    whole.besideCopies = filtered;
    return whole;
  }

  public Text render(Bindings values, Shard shard) throws SQLException {
    Text usual =
        template == null || (!always && shard.database().equals(database))
            ? new Text(values.sql().text(), null)
            : template.render(values, shard);
    if (besideCopies == null || values.meetsNoCopies()) {
      return usual;
    }
    Text guarded = besideCopies.render(values, shard);
    return new Text(guarded.sql(), guarded.parameters(), usual.sql());
  }
}
