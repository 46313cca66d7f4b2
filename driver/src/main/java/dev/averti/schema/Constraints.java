package dev.averti.schema;

import dev.averti.map.MappedTable;
import dev.averti.schema.Definition.ForeignKey;
import dev.averti.schema.Definition.UniqueKey;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Each shard enforces a constraint on its own rows only. These rules say when that is enough. */
public final class Constraints {
  private Constraints() {}

  /** A sentence or two, with the ways out, for each constraint that sharding would break. */
  public static List<String> broken(Definition definition, Catalog catalog) throws SQLException {
    List<String> problems = new ArrayList<>();
    MappedTable table = catalog.mapped(definition.name());
    if (table instanceof MappedTable.Sharded sharded) {
      for (UniqueKey unique : definition.uniqueKeys()) {
        if (!isLocal(unique, sharded, definition) && !isWaived(unique.name(), sharded)) {
          problems.add(
              ("Unique key '%1$s' of table '%2$s' does not contain the whole shard key '%3$s', so"
                      + " two shards could hold the same value. Add '%3$s' to it, shard the table"
                      + " by one of its columns, or accept that with 'unenforced: [%1$s]' in the"
                      + " map.")
                  .formatted(unique.name(), definition.name(), sharded.key()));
        }
      }
    }
    for (ForeignKey link : definition.foreignKeys()) {
      MappedTable parent = link.parentDatabase() == null ? catalog.mapped(link.parent()) : null;
      String problem = problem(link, table, parent);
      if (problem != null) {
        problems.add(
            "Foreign key '%s' of table '%s' %s".formatted(link.name(), definition.name(), problem));
      }
    }
    return problems;
  }

  /** Whether a unique key holds across shards only because no two have the same id. */
  public static boolean reliesOnId(Definition definition, MappedTable.Sharded table) {
    return definition.uniqueKeys().stream()
        .anyMatch(
            unique ->
                !has(unique.columns(), table.key())
                    && isLocal(unique, table, definition)
                    && !isWaived(unique.name(), table));
  }

  /** Generated ids are unique across shards. */
  private static boolean isLocal(
      UniqueKey unique, MappedTable.Sharded table, Definition definition) {
    Column id = definition.autoIncrement();
    return has(unique.columns(), table.key()) || (id != null && has(unique.columns(), id.name()));
  }

  private static @Nullable String problem(
      ForeignKey link, @Nullable MappedTable table, @Nullable MappedTable parent) {
    String target = "points to '" + link.parent() + "', ";
    if (table instanceof MappedTable.Sharded sharded) {
      return problemOfSharded(link, sharded, parent, target);
    }
    if (parent instanceof MappedTable.Reference || (table == null && parent == null)) {
      return null;
    }
    return table == null
        ? target
            + "whose rows are not all on home. Drop the foreign key, shard both tables by its"
            + " columns in one scheme, or make the parent a reference table."
        : target
            + "which is not on every shard as this reference table is. Drop the foreign key, or"
            + " make the parent a reference table too.";
  }

  private static @Nullable String problemOfSharded(
      ForeignKey link, MappedTable.Sharded table, @Nullable MappedTable parent, String target) {
    boolean joinsKeys =
        parent instanceof MappedTable.Sharded other && joinsKeys(link, table, other);
    // Between two shard keys, a cascade only follows a change that keeps the parent's shard.
    boolean changesKey =
        link.onDelete().startsWith("SET")
            || link.onUpdate().startsWith("SET")
            || (link.onUpdate().equals("CASCADE") && !joinsKeys);
    if (changesKey && has(link.columns(), table.key())) {
      return "would change the shard key '%s' without moving the row. Use RESTRICT for ON UPDATE,"
              .formatted(table.key())
          + " and RESTRICT or CASCADE for ON DELETE.";
    }
    if (joinsKeys || parent instanceof MappedTable.Reference || isWaived(link.name(), table)) {
      return null;
    }
    return target
        + "whose row may be on another shard. Make the parent a reference table, shard both tables"
        + " by the foreign key's columns in one scheme, drop the foreign key, or accept that with"
        + " 'unenforced: ["
        + link.name()
        + "]' in the map.";
  }

  private static boolean joinsKeys(
      ForeignKey link, MappedTable.Sharded child, MappedTable.Sharded parent) {
    return child.scheme().equals(parent.scheme())
        && IntStream.range(0, link.columns().size())
            .anyMatch(
                i ->
                    link.columns().get(i).equalsIgnoreCase(child.key())
                        && link.parentColumns().get(i).equalsIgnoreCase(parent.key()));
  }

  private static boolean isWaived(String constraint, MappedTable.Sharded table) {
    return has(table.unenforced(), constraint);
  }

  private static boolean has(Collection<String> names, String name) {
    return names.stream().anyMatch(name::equalsIgnoreCase);
  }
}
