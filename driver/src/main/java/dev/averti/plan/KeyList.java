package dev.averti.plan;

import dev.averti.schema.ShardKey;
import dev.averti.sql.Expr;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The values of {@code key IN (...)}, of which each shard is sent only its own. */
final class KeyList implements Template.Piece {
  private final ShardKey key;
  private final List<Expr> values;
  private final List<Template> texts;

  KeyList(ShardKey key, List<Expr> values, Splice splice) {
    this.key = key;
    this.values = values;
    this.texts = values.stream().map(value -> splice.write().copy(value.span()).done()).toList();
  }

  @Override
  public void render(Template.Output out) throws SQLException {
    Dealt dealt = out.values().once(this, () -> deal(out.values()));
    List<Template> own = dealt.byShard.getOrDefault(out.shard.index(), List.of());
    String separator = "";
    for (List<Template> some : List.of(own, dealt.forAll)) {
      for (Template text : some) {
        out.add(separator).add(text);
        separator = ",";
      }
    }
    if (separator.isEmpty()) {
      out.add(texts.get(0));
    }
  }

  private record Dealt(Map<Integer, List<Template>> byShard, List<Template> forAll) {}

  private Dealt deal(Bindings bindings) throws SQLException {
    Map<Integer, List<Template>> byShard = new HashMap<>();
    List<Template> nulls = List.of();
    for (int i = 0; i < values.size(); i++) {
      Object value = bindings.valueOf((Expr.Value) values.get(i));
      if (value == null) {
        nulls = List.of(texts.get(i));
        continue;
      }
      int shard = key.shardMatching(value);
      if (shard == ShardKey.UNKNOWN) {
        // A value of another type changes how all of them are compared.
        return new Dealt(Map.of(), texts);
      }
      byShard.computeIfAbsent(shard, first -> new ArrayList<>()).add(texts.get(i));
    }
    return new Dealt(byShard, nulls);
  }
}
