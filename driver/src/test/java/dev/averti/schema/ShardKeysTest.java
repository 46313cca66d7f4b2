package dev.averti.schema;

import static dev.averti.schema.ShardKey.UNKNOWN;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.map.MapReader;
import dev.averti.map.MappedTable;
import dev.averti.map.ShardMap;
import dev.averti.schema.Restriction.Among;
import dev.averti.schema.Restriction.Within;
import dev.averti.support.Literals;
import java.math.BigDecimal;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rows are stored by the numbers here, so they must never be edited. */
class ShardKeysTest {
  private static final Definition TABLE =
      new Definition(
          "t",
          List.of(
              column("n", "bigint"),
              column("m", "int"),
              column("at", "datetime"),
              column("day", "date"),
              column("word", "varchar"),
              column("token", "binary")),
          List.of(),
          List.of(),
          List.of(),
          null);

  /** A collation that pads, and weighs each character by its number. */
  private static final Servers SERVERS =
      new Servers() {
        @Override
        public boolean areMariaDb() {
          return false;
        }

        @Override
        public boolean readUtf8() {
          return true;
        }

        @Override
        public Weights weights(String collation) {
          return text -> text.getBytes(UTF_16BE);
        }

        @Override
        public Sorting sorting(String collation) {
          return new Sorting(true, Literals::text);
        }
      };

  private static Column column(String name, String type) {
    String collation = type.equals("varchar") ? "utf8mb3_bin" : null;
    long size = type.matches("varchar|binary") ? 16 : 0;
    return new Column(
        name, type, size, false, collation, true, null, false, false, false, true, false, null);
  }

  /** With a shard for each of 1024 partitions, a key's shard is its partition. */
  private static ShardKey key(int shards, String scheme, String table) throws Exception {
    ShardMap map =
        MapReader.read(
                IntStream.range(0, shards)
                        .mapToObj(i -> "s%1$s: {url: \"jdbc:mysql://db/s%1$s\"}".formatted(i))
                        .collect(joining(", ", "shards: {", "}\n"))
                    + "schemes: {default: {%s}}\ntables: {t: {%s}}".formatted(scheme, table))
            .withOwnersDealt();
    return ShardKeys.of((MappedTable.Sharded) map.table("t"), TABLE, map, SERVERS);
  }

  private static int shard(ShardKey key, Object... values) throws Exception {
    return key.shardStoring(Arrays.asList(values));
  }

  private static String shards(ShardKey key, Restriction... restrictions) throws Exception {
    return String.valueOf(key.shardsWhere(List.of(restrictions)));
  }

  private static Among among(int part, Object... values) {
    return new Among(part, Arrays.asList(values));
  }

  @Test
  void moduloIsNeverNegative() throws Exception {
    ShardKey key = key(1024, "type: modulo", "key: n");
    assertThat(key.shardMatching(1025L)).isEqualTo(1);
    assertThat(key.shardMatching(-1L)).isEqualTo(1023);
    assertThat(key.shardMatching(Long.MIN_VALUE)).isEqualTo(0);
    assertThat(key.shardMatching(new BigDecimal(Long.MAX_VALUE))).isEqualTo(1023);
  }

  @Test
  void aCompositeKeyHashesItsPartsWithCommas() throws Exception {
    assertThat(shard(key(1024, "", "key: [n, m]"), 42L, 7L)).isEqualTo(949);
    ShardKey timed = key(1024, "", "key: [n, {column: at, bucket: 10d}]");
    assertThat(shard(timed, 42L, "2026-01-31 09:05:00")).isEqualTo(993);
    assertThat(shard(timed, 42L, "0000-00-00")).isEqualTo(534);
    assertThat(shard(timed, 42L, null)).isEqualTo(0);
    assertThat(shard(key(1024, "", "key: [n, {column: day, bucket: 10d}]"), 42L, "2026-01-31"))
        .isEqualTo(993);
    assertThat(key(1024, "", "key: {column: n, bucket: 1000}").shardStoring(1999L)).isEqualTo(951);
  }

  @Test
  void aSpanOfTimeNamesItsBucketsShards() throws Exception {
    ShardKey key = key(1024, "pins: {9: s5}", "key: [n, {column: at, bucket: 10d}]");
    Within from = new Within(1, "2026-01-29", null, false);
    assertThat(shards(key, among(0, 42L), from, new Within(1, null, "2026-02-08", true)))
        .isEqualTo("{993}");
    assertThat(
            key
                .shardsWhere(List.of(among(0, 42L), from, new Within(1, null, "2026-02-08", false)))
                .stream())
        .hasSize(2);
    assertThat(shards(key, among(0, 42L), from)).isEqualTo("null");
    assertThat(shards(key, among(0, 9L))).isEqualTo("{5}");
  }

  @Test
  void saltsAreDealtToTheShardsInTurn() throws Exception {
    ShardKey key = key(4, "", "key: n, spread: {by: m, keys: {500: 10, 42: 2}}");
    assertThat(List.of(shard(key, 500L, 1L), shard(key, 500L, 2L), shard(key, 500L, null)))
        .containsExactly(1, 1, 2);
    assertThat(shards(key, among(0, 500L))).isEqualTo("{0, 1, 2, 3}");
    assertThat(shards(key, among(0, 42L))).isEqualTo("{0, 1}");
    assertThat(key.shardMatching(500L)).isEqualTo(UNKNOWN);
    assertThat(key.shardMatching(1L)).isEqualTo(951 % 4);
  }

  @Test
  void saltsReachEveryShardHoweverThePartitionsLieButNoPinnedKeysOwn() throws Exception {
    String scheme = "owners: {s0: 0-1000, s1: 1001-1010, s2: 1011-1023}, pins: {7: s3}";
    assertThat(shards(key(4, scheme, "key: n, spread: {by: m, keys: {500: 8}}"), among(0, 500L)))
        .isEqualTo("{0, 1, 2}");
  }

  @Test
  void aRangeBeginsAtItsBound() throws Exception {
    String ranges = "type: range, ranges: [{shard: s0}, {from: %s, shard: s1}]";
    ShardKey numbers = key(2, ranges.formatted("-10"), "key: n");
    assertThat(List.of(numbers.shardMatching(-11L), numbers.shardMatching(-10L)))
        .containsExactly(0, 1);
    ShardKey words = key(2, ranges.formatted("m"), "key: word");
    assertThat(List.of(words.shardMatching("m\t"), words.shardMatching("m ")))
        .containsExactly(0, 1);
    ShardKey tokens = key(2, ranges.formatted("0x80"), "key: token");
    assertThat(tokens.shardMatching(new byte[] {127, -1})).isEqualTo(0);
    assertThat(tokens.shardMatching(new byte[] {-128, 0})).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          type: modulo | key: word | t.word is not an integer
          pins: {abc: s1} | key: n | Write a whole number
          pins: {1.5: s1} | key: n | Write a whole number
          pins: {42: s1, 042: s0} | key: n | '042' equals an earlier key
          pins: {abc: s1} | key: token | in hexadecimal
          pins: {"2026-01-31 09:00": s1} | key: day | Write a day
          pins: {2026-02-30: s1} | key: at | Write a day or second
          type: range, ranges: [{shard: s0}, {from: 10, shard: s1}, {from: 9, shard: s0}] | key: n | rising order
          type: range, ranges: [{shard: s0}, {from: "a ", shard: s1}] | key: word | ends in a space
          type: hash | key: {column: n, bucket: 1d} | does not fit its type
          type: hash | key: {column: at, bucket: 1000} | does not fit its type
          type: hash | key: [n, sent_at] | lacks the column 'sent_at'
          type: hash | key: n, spread: {by: m, keys: {hot: 4}} | Write a whole number
          """)
  void refusesWhatDoesNotFitTheColumn(String scheme, String table, String message) {
    assertThatThrownBy(() -> key(2, scheme, table))
        .isInstanceOf(SQLFeatureNotSupportedException.class)
        .hasMessageContaining(message);
  }
}
