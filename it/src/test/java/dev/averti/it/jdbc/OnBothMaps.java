package dev.averti.it.jdbc;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs a test with the {@link Sides} of a one-shard map, and of a four-shard one. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@MethodSource("dev.averti.it.jdbc.OnBothMaps$Maps#both")
@interface OnBothMaps {
  /** Made once, since tests put their rows back. */
  final class Maps {
    private static List<Sides> both;

    private Maps() {}

    static synchronized List<Sides> both() throws IOException, SQLException {
      if (both == null) {
        both = List.of(new Sides(1), new Sides(4));
      }
      return both;
    }

    static Sides one() throws IOException, SQLException {
      return both().get(0);
    }

    static Sides four() throws IOException, SQLException {
      return both().get(1);
    }
  }
}
