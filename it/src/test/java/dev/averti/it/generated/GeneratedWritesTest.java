package dev.averti.it.generated;

import static org.assertj.core.api.Assertions.assertThat;

import dev.averti.it.generated.Round.Verdict;
import dev.averti.it.kit.Call.Client;
import dev.averti.it.kit.Twin;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Generated writes on four shards and on one server. docs/testing.md says how to run more. */
@Timeout(value = 1, unit = TimeUnit.DAYS)
class GeneratedWritesTest {
  private static final int WRITES = Integer.getInteger("writes", 600);
  private static final int SEEDS_PER_DATA_SET = 6;

  private final Map<Verdict, Integer> verdicts = new EnumMap<>(Verdict.class);

  @Test
  void withTheAtomicHookEveryTableEqualsOneServers() throws Exception {
    play(true, false);

    assertThat(count(Verdict.CHANGED_SEVERAL_SHARDS)).isGreaterThan(WRITES / 10);
  }

  @Test
  void withoutAHookExactlyTheWritesToTwoShardsAreRejected() throws Exception {
    play(false, false);

    assertThat(count(Verdict.REJECTED_AS_CROSS_SHARD)).isGreaterThan(WRITES / 10);
    assertThat(count(Verdict.CHANGED_ONE_SHARD)).isGreaterThan(WRITES / 10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void inMidMoveNoWriteMeetsACopy(boolean hooked) throws Exception {
    play(hooked, true);
    assertThat(count(Verdict.REFUSED_FOR_THE_MOVE)).isLessThan(WRITES / 5);
    assertThat(count(Verdict.CHANGED_ONE_SHARD)).isGreaterThan(WRITES / 20);
  }

  private int count(Verdict verdict) {
    return verdicts.getOrDefault(verdict, 0);
  }

  private void play(boolean hooked, boolean moving) throws Exception {
    List<Long> wrong = new ArrayList<>();
    // Between them, the tests meet every placement.
    long first =
        Long.getLong("seed", 2L * SEEDS_PER_DATA_SET * ((hooked ? 0 : 1) + (moving ? 2 : 0)));
    long end = first + WRITES / Round.WRITES;
    for (long seed = first; seed < end; ) {
      long dataSet = seed / SEEDS_PER_DATA_SET;
      try (Twin twin = new Twin(Table.fixture(dataSet, Placement.inTurn(dataSet)));
          Referee referee = new Referee(twin, moving)) {

        for (; seed < end && seed / SEEDS_PER_DATA_SET == dataSet; seed++) {
          if (!isRight(seed, hooked, twin, referee)) {
            wrong.add(seed);
          }
          referee.execute("ROLLBACK");
          twin.restore();
        }
      }
      System.out.println("Seeds " + first + " to " + (seed - 1) + ": " + verdicts);
    }
    assertThat(wrong).as("seeds that went wrong, printed above").isEmpty();
    assertThat(count(Verdict.REFUSED)).as("refused").isLessThanOrEqualTo(WRITES / 100);
  }

  private boolean isRight(long seed, boolean hooked, Twin twin, Referee referee) throws Exception {
    String url = twin.cluster().url() + (hooked ? "&sagaHook=atomic" : "");
    try (Client sharded = new Client(DriverManager.getConnection(url))) {
      Round round = new Round(seed, hooked, twin, sharded, referee, verdicts);
      try {
        round.play();
        return true;
      } catch (AssertionError | Exception e) {
        System.out.printf("Wrong, -Dseed=%d%n%s%n%s%n%n", seed, String.join("\n", round.log), e);
        return false;
      }
    }
  }
}
