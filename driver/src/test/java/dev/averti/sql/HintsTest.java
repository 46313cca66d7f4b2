package dev.averti.sql;

import static dev.averti.sql.LexerTest.MYSQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.support.Freshness;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HintsTest {
  private static Hints hints(String text) throws SQLException {
    return Hints.of(Sql.of(text, MYSQL));
  }

  @Test
  void stripsOnlyTheHintsAtTheStart() {
    assertThat(Hints.strip(" /* shard: key=1 */ /*shard:\nscatter*/ CALL p('/* shard: on=s1 */')"))
        .isEqualTo(" CALL p('/* shard: on=s1 */')");
  }

  @Test
  void readsLeadingComments() throws SQLException {
    assertThat(hints("/* app */ /* shard: key=-7, scatter */ /*shard: non-atomic*/ DO 1"))
        .isEqualTo(new Hints("-7", null, true, true, null));
    assertThat(hints("/* shard: on = s1 read=bounded:5s */ DO 1"))
        .isEqualTo(
            new Hints(
                null,
                "s1",
                false,
                false,
                new Freshness(Freshness.Kind.BOUNDED, Duration.ofSeconds(5))));
    assertThat(hints("/* shard: key='o''neil, jr' */ DO 1").key()).isEqualTo("o'neil, jr");
    assertThat(hints("/* shard: key=0x00ff */ DO 1").key()).isEqualTo(new byte[] {0, -1});
  }

  @Test
  void ignoresWhatOnlyLooksLikeAHint() throws SQLException {
    assertThat(hints("-- /* shard: on=s1 */\nSELECT '/* shard: on=s1 */' /* shard: on=s1 */"))
        .isEqualTo(Hints.NONE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " → ",
      quoteCharacter = '~',
      textBlock =
          """
          scater → 'scatter'
          key → needs a value
          scatter=1 → takes no value
          key=1 key=2 → twice
          key=1 on=s1 → Keep one
          key='open → needs a value
          = → cannot be read
          read=soon → eventual
          """)
  void refusesAMistake(String hint, String advice) {
    assertThatThrownBy(() -> hints("/* shard: " + hint + " */ DO 1")).hasMessageContaining(advice);
  }
}
