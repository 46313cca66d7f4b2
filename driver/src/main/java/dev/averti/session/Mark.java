package dev.averti.session;

/** One setting of a savepoint. A later one of the same name is another, so equality is identity. */
final class Mark {
  private final String name;

  Mark(String name) {
    this.name = name;
  }

  String name() {
    return name;
  }
}
