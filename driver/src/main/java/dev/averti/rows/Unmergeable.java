package dev.averti.rows;

import java.sql.SQLFeatureNotSupportedException;

/** The shards' rows turned out to be of a kind that only a server can sort or group. */
public final class Unmergeable extends SQLFeatureNotSupportedException {
  private static final long serialVersionUID = 1;

  public Unmergeable(String why) {
    super(
        "The shards' rows cannot be merged as they stream, because "
            + why
            + ". Read the result without streaming or locks, or sort by something else.",
        "42000",
        1235);
  }
}
