package dev.averti.cluster;

/** The one line of the status znode. */
public record Status(String line) {
  private static final String REJECTED = "rejected: ";
  private static final String FOR_NOW = " Drivers will try this edit again.";

  static Status adopted(long epoch) {
    return new Status("adopted as epoch " + epoch);
  }

  static Status rejected(String reason) {
    return new Status(REJECTED + reason.replaceAll("\\s*\\R\\s*", " "));
  }

  /** The edit could not be judged: a shard was down, say, or the judge's user lacked a grant. */
  static Status postponed(String reason) {
    return rejected(reason + FOR_NOW);
  }

  boolean isFinal() {
    return !line.endsWith(FOR_NOW);
  }
}
