package dev.averti.schema;

import static dev.averti.schema.ShardKey.UNKNOWN;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.averti.map.MapReader;
import dev.averti.map.MappedTable;
import dev.averti.map.TableKey;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** With a shard for each of 1024 partitions, a key's shard is its partition. */
class ShardKeyTest {
  private static final MappedTable.Sharded TABLE =
      new MappedTable.Sharded("t", "default", TableKey.of("k"), Set.of(), false, null);
  private static final String MAP =
      IntStream.range(0, 1024)
          .mapToObj(i -> "  s%1$s: {url: \"jdbc:mysql://db/s%1$s\"}\n".formatted(i))
          .collect(Collectors.joining("", "shards:\n", "home: s5\ntables: {t: {key: k}}"));

  private static Column column(String type, long size, boolean unsigned, boolean nullable) {
    String collation = type.endsWith("char") ? "utf8mb4_general_ci" : null;
    return new Column(
        "k", type, size, unsigned, collation, nullable, null, false, false, false, true, false,
        null);
  }

  private static KeyColumn keyColumn(Column column) throws SQLException {
    return KeyColumn.of(
        TABLE, new Definition("t", List.of(column), List.of(), List.of(), List.of(), null));
  }

  private static ShardKey key(Column column, KeyType type) throws Exception {
    KeyPart part = new KeyPart("t.k", column, type);
    return new ColumnKey(
        MapReader.read(MAP).withOwnersDealt().scheme(TABLE),
        5,
        part,
        new Hashing(1024, part::bytesIn));
  }

  private static ShardKey integer(String type, boolean unsigned) throws Exception {
    Column column = column(type, 0, unsigned, false);
    return key(column, new IntegerKey(column));
  }

  private static ShardKey time(String type, int precision, boolean mariaDb) throws Exception {
    Column column = column(type, precision, false, false);
    return key(column, new TimeKey(column, mariaDb));
  }

  /** Rows are stored by these numbers, so they must never be edited. */
  @Test
  void placementsStayAsTheyAre() throws Exception {
    ShardKey signed = integer("bigint", false);
    assertThat(signed.shardMatching(1L)).isEqualTo(951);
    assertThat(signed.shardMatching(42L)).isEqualTo(136);
    assertThat(signed.shardMatching(-7L)).isEqualTo(287);
    assertThat(signed.shardMatching(Long.MIN_VALUE)).isEqualTo(779);
    assertThat(integer("bigint", true).shardMatching(new BigDecimal("18446744073709551615")))
        .isEqualTo(282);

    Column text = column("varchar", 20, false, false);
    // These are the weights of utf8mb4_general_ci for capitals and the space.
    KeyType capitals = new TextKey(text, "utf8mb4_general_ci", value -> value.getBytes(UTF_16BE));
    assertThat(key(text, capitals).shardMatching("ELISE  ")).isEqualTo(765);

    Column binary = column("binary", 16, false, false);
    assertThat(key(binary, new BinaryKey(binary, true)).shardMatching(new byte[] {0, -1, 16, 0}))
        .isEqualTo(4);

    assertThat(time("date", 0, false).shardMatching("2026-1-31")).isEqualTo(986);
    assertThat(time("datetime", 3, false).shardMatching("2026-01-31T09:05:00.75")).isEqualTo(246);
  }

  @Test
  void equalNumbersMatchAlike() throws Exception {
    ShardKey key = integer("int", false);
    for (Object value : List.of("42", " +042.0 ", 42.0, new BigDecimal("42.00"))) {
      assertThat(key.shardMatching(value)).as("%s", value).isEqualTo(136);
    }
  }

  @Test
  void exactNumbersThatNoRowCanHaveNeedOnlyOneShard() throws Exception {
    ShardKey key = integer("int", true);
    for (Object value : List.of(1L << 40, new BigDecimal("0.5"))) {
      assertThat(key.shardMatching(value)).as("%s", value).isNotEqualTo(UNKNOWN);
    }
  }

  @Test
  void numbersThatAServerMayReadWithAnotherSignProveNothing() throws Exception {
    assertThat(integer("bigint", true).shardMatching(-1L)).isEqualTo(UNKNOWN);
    assertThat(integer("bigint", false).shardMatching(new BigDecimal("1e19"))).isEqualTo(UNKNOWN);
  }

  @Test
  void doubtfulNumbersAreUnknown() throws Exception {
    ShardKey key = integer("bigint", true);
    for (Object value :
        List.of(
            "42abc",
            "",
            "9007199254740993",
            42.5,
            0x1p53,
            Double.NaN,
            new BigDecimal("1e999999999"),
            new BigDecimal("1e-999999999"),
            new byte[] {42},
            42)) {
      assertThat(key.shardMatching(value)).as("%s", value).isEqualTo(UNKNOWN);
    }
  }

  @Test
  void nullGoesHomeOrToTheImplicitDefault() throws Exception {
    Column nullable = column("int", 0, false, true);
    assertThat(key(nullable, new IntegerKey(nullable)).shardStoring(null)).isEqualTo(5);
    ShardKey required = integer("int", false);
    assertThat(required.shardMatching(null)).isEqualTo(5);
    assertThat(required.shardStoring(null)).isEqualTo(required.shardMatching(0L));
  }

  @Test
  void aGeneratedIdIsUnknown() throws Exception {
    Column id =
        new Column("k", "int", 0, false, null, false, null, false, true, false, true, false, null);
    ShardKey key = key(id, new IntegerKey(id));
    assertThat(key.shardStoring(null)).isEqualTo(UNKNOWN);
    assertThat(key.shardStoring(0L)).isEqualTo(UNKNOWN);
    assertThat(key.shardStoring(0L, "NO_AUTO_VALUE_ON_ZERO")).isEqualTo(key.shardMatching(0L));
  }

  @Test
  void aFractionThatMayRoundUpNeedsTheSqlMode() throws Exception {
    String value = "2026-01-31 09:05:00.75";
    assertThat(time("datetime", 0, false).shardStoring(value)).isEqualTo(UNKNOWN);
    assertThat(time("datetime", 0, false).shardStoring(value, "")).isEqualTo(96);
    assertThat(time("datetime", 0, true).shardStoring(value, "")).isEqualTo(246);
    assertThat(time("date", 0, false).shardStoring(value)).isEqualTo(986);
  }

  @Test
  void refusesAKeyThatCannotBePlaced() {
    for (String type : List.of("timestamp", "decimal", "float", "enum", "text", "year", "bit")) {
      assertThatThrownBy(() -> keyColumn(column(type, 0, false, false)))
          .isInstanceOf(SQLFeatureNotSupportedException.class)
          .hasMessageContaining("t.k has the type " + type);
    }
    Column generated =
        new Column("k", "int", 0, false, null, true, null, false, false, true, true, false, null);
    assertThatThrownBy(() -> keyColumn(generated)).hasMessageContaining("generated");
    Column other =
        new Column("kk", "int", 0, false, null, true, null, false, false, false, true, false, null);
    assertThatThrownBy(() -> keyColumn(other)).hasMessageContaining("Did you mean 'kk'?");
  }

  @Test
  void keysAgreeByKindAndMayOnlyWiden() throws Exception {
    KeyColumn unsignedInt = keyColumn(column("int", 0, true, false));
    KeyColumn bigint = keyColumn(column("bigint", 0, false, false));
    assertThatCode(() -> bigint.checkAgreesWith(unsignedInt)).doesNotThrowAnyException();
    assertThatCode(() -> unsignedInt.checkMayBecome(bigint)).doesNotThrowAnyException();
    assertThatThrownBy(() -> bigint.checkMayBecome(unsignedInt)).hasMessageContaining("widened");
    assertThatThrownBy(() -> bigint.checkAgreesWith(keyColumn(column("char", 9, false, false))))
        .hasMessageContaining("must agree");
  }
}
