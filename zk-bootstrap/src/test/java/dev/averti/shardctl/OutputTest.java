package dev.averti.shardctl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.List;
import org.junit.jupiter.api.Test;

class OutputTest {
  @Test
  void tablesAlignAndEscape() {
    StringWriter text = new StringWriter();
    Table table = new Table(new PrintWriter(text), "id", "name");
    table.add(new BigDecimal("1E+3"), "a\nb\u001b");
    table.add(7, null);
    table.flush();
    assertThat(text.toString().lines())
        .containsExactly("  id  name", "----  --------", "1000  a\\nb\\x1b", "   7  NULL");
  }

  @Test
  void jsonEscapes() {
    assertThat(Json.write(Json.object("a\"", List.of(1, true, "\\\n\té"), "b", null)))
        .isEqualTo("{\"a\\\"\":[1,true,\"\\\\\\n\\u0009é\"],\"b\":null}");
  }
}
