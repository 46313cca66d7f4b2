package dev.averti.schema;

/** What DDL can create in a database. The names are SQL's own. */
public enum ObjectKind {
  TABLE,
  VIEW,
  PROCEDURE,
  FUNCTION,
  TRIGGER,
  EVENT
}
