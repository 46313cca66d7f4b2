package dev.averti.it.kit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.it.kit.Outcome.Failure;
import dev.averti.it.kit.Outcome.Rows;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Compares two outcomes, allowing for what MySQL leaves open.
 *
 * @param ordered whether the order of rows is determined
 * @param anySpelling whether either of two texts that differ in case or accents may stand for both
 */
public record Comparison(boolean ordered, boolean anySpelling) {
  public static final Comparison IN_ANY_ORDER = new Comparison(false, false);

  public void assertSame(Outcome actual, Outcome expected) {
    if (actual instanceof Rows rows && expected instanceof Rows expectedRows) {
      assertThat(rows.columns()).as("columns").containsExactlyElementsOf(expectedRows.columns());
      assertThat(comparable(rows)).as("rows").containsExactlyElementsOf(comparable(expectedRows));
    } else if (actual instanceof Failure failure) {
      if (!(expected instanceof Failure other && failure.kind().equals(other.kind()))) {
        throw new AssertionError(
            "Got %s: %s%nbut expected %s"
                .formatted(failure.kind(), failure.exception().getMessage(), expected),
            failure.exception());
      }
    } else {
      assertThat(actual).isEqualTo(expected);
    }
  }

  private List<String> comparable(Rows result) {
    Stream<String> rows = result.rows().stream().map(Object::toString).map(this::spelling);
    return (ordered ? rows : rows.sorted()).toList();
  }

  private String spelling(String row) {
    if (!anySpelling) {
      return row;
    }
    String unaccented = Normalizer.normalize(row, Normalizer.Form.NFD).replaceAll("\\p{M}", "");
    return unaccented.toLowerCase(Locale.ROOT).replaceAll(" +'", "'");
  }
}
