package dev.averti.commit;

import dev.averti.api.Saga;
import dev.averti.api.Saga.Part;
import dev.averti.api.Saga.Write;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A saga as it is stored: lines of a word, a space and a value, in which %0A is a line break and
 * %25 a percent sign. Every later release must read it.
 */
public final class SagaText {
  private SagaText() {}

  public static String write(Saga saga) {
    StringBuilder text = new StringBuilder();
    if (saga.note() != null) {
      line(text, "note", saga.note());
    }
    for (Part part : saga.parts()) {
      line(text, "shard", part.shard());
      for (Write write : part.writes()) {
        line(text, "sql", write.sql());
        write.parameters().forEach(value -> parameter(text, value));
      }
    }
    return text.toString();
  }

  private static void parameter(StringBuilder text, @Nullable Object value) {
    if (value == null) {
      line(text, "null", "");
    } else if (value instanceof byte[] bytes) {
      line(text, "bytes", HexFormat.of().formatHex(bytes));
    } else if (value instanceof Long) {
      line(text, "long", value);
    } else if (value instanceof BigDecimal) {
      line(text, "decimal", value);
    } else {
      line(text, value instanceof Double ? "double" : "text", value);
    }
  }

  private static void line(StringBuilder text, String word, Object value) {
    String escaped = value.toString().replace("%", "%25").replace("\n", "%0A");
    text.append(word).append(' ').append(escaped).append('\n');
  }

  /** Throws IllegalArgumentException for a word that this release does not know. */
  static Saga read(String id, String text, Predicate<String> committed) {
    String note = null;
    List<Part> parts = new ArrayList<>();
    List<Write> writes = new ArrayList<>();
    List<@Nullable Object> values = new ArrayList<>();
    for (String line : text.split("\n", -1)) {
      int space = line.indexOf(' ');
      String word = line.substring(0, Math.max(space, 0));
      String value = line.substring(space + 1).replace("%0A", "\n").replace("%25", "%");
      switch (word) {
        case "" -> {}
        case "note" -> note = value;
        case "shard" -> {
          writes = new ArrayList<>();
          parts.add(new Part(value, committed.test(value), Collections.unmodifiableList(writes)));
        }
        case "sql" -> {
          values = new ArrayList<>();
          writes.add(new Write(value, Collections.unmodifiableList(values)));
        }
        case "null" -> values.add(null);
        case "bytes" -> values.add(HexFormat.of().parseHex(value));
        case "long" -> values.add(Long.valueOf(value));
        case "decimal" -> values.add(new BigDecimal(value));
        case "double" -> values.add(Double.valueOf(value));
        case "text" -> values.add(value);
        default -> throw new IllegalArgumentException("Saga " + id + " needs a later release.");
      }
    }
    return new Saga(id, note, List.copyOf(parts));
  }
}
