package dev.averti.it.generated;

/**
 * An expression.
 *
 * @param anySpelling whether MySQL may give any of several equal texts for it, so that nothing may
 *     depend on its spelling
 */
record Term(String sql, Kind kind, boolean anySpelling) {
  Term(String sql, Kind kind) {
    this(sql, kind, false);
  }

  /** Another expression with the same values. */
  Term as(String other) {
    return new Term(other, kind, anySpelling);
  }

  /** This, where one value stands for all that equal it. */
  Term representative() {
    return new Term(sql, kind, kind.isText());
  }
}
