package dev.averti.plan;

import dev.averti.map.MappedTable;
import dev.averti.map.Shard;
import dev.averti.schema.Definition;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** The hint {@code key=} on a statement whose own text does not say which rows it touches. */
final class KeyHint {
  private KeyHint() {}

  static SQLException needed(String obstacle) {
    return Errors.refused(
        "This statement reaches "
            + obstacle
            + ", and Averti cannot tell which shards it needs. If it touches one key's rows, say so"
            + " with /* shard: key=... */; or send it as it is with /* shard: on=... */.");
  }

  /** The key's scheme is that of the tables that the statement reaches, or else the only one. */
  static Shard shard(Object key, Footprint programs, Schema schema) throws SQLException {
    List<MappedTable.Sharded> tables = new ArrayList<>(programs.sharded);
    for (MappedTable table : tables.isEmpty() ? schema.map().tables() : List.<MappedTable>of()) {
      tables.addAll(table instanceof MappedTable.Sharded sharded ? List.of(sharded) : List.of());
    }
    if (tables.stream().map(MappedTable.Sharded::scheme).distinct().count() == 1) {
      for (MappedTable.Sharded table : tables) {
        Definition definition = schema.definition(schema.map().database(), table.name());
        if (definition != null) {
          Shard shard = schema.map().shards().get(Route.hinted(schema.key(table, definition), key));
          checkReaches(shard, programs, schema);
          return shard;
        }
      }
    }
    throw Errors.refused(
        "The hint key= needs a statement that reaches the sharded tables of one scheme. Name the"
            + " shard with /* shard: on=... */ instead.");
  }

  /** Away from home, a program would stop halfway, at a table that is not there. */
  static void checkReaches(Shard shard, Footprint programs, Schema schema) throws SQLException {
    if (programs.homeTable != null && !shard.equals(schema.map().home())) {
      throw Errors.refused(
          ("The hint's key is on shard %s, but the statement also reaches %s, which only the home"
                  + " shard has. Make that a reference table, or use it in a statement of its own.")
              .formatted(shard.name(), programs.homeTable));
    }
  }
}
