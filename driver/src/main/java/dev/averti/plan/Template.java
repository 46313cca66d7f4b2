package dev.averti.plan;

import dev.averti.map.Shard;
import dev.averti.sql.Dialect;
import dev.averti.sql.Shield;
import dev.averti.sql.Token;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** SQL for a shard: the user's own text, with the places that an execution fills in. */
public final class Template {
  /**
   * SQL ready to send.
   *
   * @param parameters for each of its marks, the caller's parameter; null for the caller's own text
   * @param usual the SQL as it would be if no move had made copies to keep it from
   */
  public record Text(String sql, @Nullable List<Integer> parameters, String usual) {
    public Text(String sql, @Nullable List<Integer> parameters) {
      this(sql, parameters, sql);
    }

    public static Text of(String sql) {
      return new Text(sql, List.of());
    }

    /** As Connector/J must be given it. The caller's own text fares as it would on one server. */
    public Text shielded(Dialect dialect, boolean prepared) throws SQLException {
      return parameters == null
          ? this
          : new Text(Shield.of(sql, dialect, prepared), parameters, usual);
    }

    public Text plus(String more) {
      return new Text(sql + more, parameters);
    }
  }

  /** A place whose text the executor supplies. */
  public static final class Hole {}

  interface Piece {
    void render(Output out) throws SQLException;
  }

  /** SQL being put together for one shard. */
  public static final class Output {
    final StringBuilder sql = new StringBuilder();
    final List<Integer> parameters = new ArrayList<>();
    private final Bindings values;
    final Shard shard;
    private final Map<Hole, ?> fills;
    private boolean varies;

    /** Where each guard begins and ends, last first. */
    private final List<int[]> guards = new ArrayList<>();

    /** A fill is SQL, or the Integer index of a parameter to bind in its place. */
    public Output(Bindings values, Shard shard, Map<Hole, ?> fills) {
      this.values = values;
      this.shard = shard;
      this.fills = fills;
    }

    Bindings values() {
      varies = true;
      return values;
    }

    Token token(Token planned) {
      return values.token(planned);
    }

    /** Whether the same text, shard and fills could give other SQL in another execution. */
    public boolean varies() {
      return varies;
    }

    public Output add(Template template) throws SQLException {
      for (Piece piece : template.pieces) {
        piece.render(this);
      }
      return this;
    }

    public Output add(String text) {
      sql.append(text);
      return this;
    }

    /** Adds text that is there only because of a move's copies. */
    void addGuard(String text) {
      guards.add(0, new int[] {sql.length(), sql.length() + text.length()});
      sql.append(text);
    }

    boolean fills(Hole hole) {
      return fills.containsKey(hole);
    }

    void add(Hole hole) {
      Object fill = Objects.requireNonNull(fills.get(hole));
      if (fill instanceof Integer parameter) {
        parameters.add(parameter);
      }
      sql.append(fill instanceof Integer ? "?" : fill);
    }

    public Text text() {
      if (guards.isEmpty()) {
        return new Text(sql.toString(), parameters);
      }
      StringBuilder usual = new StringBuilder(sql);
      guards.forEach(guard -> usual.delete(guard[0], guard[1]));
      return new Text(sql.toString(), parameters, usual.toString());
    }
  }

  private final List<Piece> pieces;

  Template(List<Piece> pieces) {
    this.pieces = pieces;
  }

  public Text render(Bindings values, Shard shard) throws SQLException {
    return render(values, shard, Map.of());
  }

  public Text render(Bindings values, Shard shard, Map<Hole, String> fills) throws SQLException {
    return new Output(values, shard, fills).add(this).text();
  }
}
