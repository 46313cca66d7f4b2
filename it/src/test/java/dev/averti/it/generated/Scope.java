package dev.averti.it.generated;

import java.util.List;
import java.util.stream.Stream;

/**
 * The columns that an expression may name.
 *
 * @param keys those to favour in conditions, because they may decide the shards
 */
record Scope(List<Term> columns, List<Term> keys) {
  static final Scope EMPTY = new Scope(List.of(), List.of());

  /** The columns of a derived table, any of which may carry a key. */
  static Scope of(List<Term> columns) {
    return new Scope(columns, columns.stream().filter(c -> c.kind() != Kind.JSON).toList());
  }

  Scope and(Scope other) {
    return new Scope(
        Stream.concat(columns.stream(), other.columns.stream()).toList(),
        Stream.concat(keys.stream(), other.keys.stream()).toList());
  }

  Scope qualified(String alias) {
    return new Scope(qualified(alias, columns), qualified(alias, keys));
  }

  private static List<Term> qualified(String alias, List<Term> terms) {
    return terms.stream().map(term -> term.as(alias + "." + term.sql())).toList();
  }

  List<Term> columns(Kind kind) {
    return columns.stream().filter(column -> column.kind() == kind).toList();
  }

  List<Term> keys(Kind kind) {
    return keys.stream().filter(column -> column.kind() == kind).toList();
  }
}
