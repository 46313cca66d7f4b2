package dev.averti.map;

import dev.averti.support.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a map from YAML or JSON, and checks all that can be checked without a server. */
public final class MapReader {
  private static final String DEFAULT_SCHEME = "default";

  private static final int MOST_ANCESTORS = 60;
  private static final int MOST_WEIGHT = 10_000;
  private static final int MOST_SHARDS_OR_SCHEMES = 1024;

  /** Shards are named in hints and on the command line, so their names need no quoting. */
  private static final Pattern NAME = Pattern.compile("\\w[\\w.-]{0,63}");

  private static final String NAME_RULE =
      "use a name of up to 64 letters, digits, '_', '.' and '-'.";
  private static final String SERVER = "{url: \"jdbc:mysql://db0:3306/shop\"}";

  private final Map<String, Shard> shards = new LinkedHashMap<>();
  private final Map<String, Scheme> schemes = new LinkedHashMap<>();
  private final Map<String, MappedTable> tables = new LinkedHashMap<>();

  private Map<String, Item> listed = Map.of();

  private MapReader() {}

  public static ShardMap read(byte[] bytes) throws InvalidMapException {
    return read(Yaml.decode(bytes));
  }

  /** A scheme whose text gives no owners is left without them. */
  public static ShardMap read(String text) throws InvalidMapException {
    return read(Yaml.parse(text));
  }

  static ShardMap read(Item root) throws InvalidMapException {
    return new MapReader().map(root);
  }

  private ShardMap map(Item root) throws InvalidMapException {
    String example = "shards: {s0: {url: \"jdbc:mysql://db0:3306/shop\"}}";
    Item format = root.entries(example).get("format");
    if (format != null && format.number(1, Integer.MAX_VALUE) > MapWriter.FORMAT) {
      throw format.invalid("a later version of Averti wrote this map. Upgrade to read it.");
    }
    Map<String, Item> fields =
        root.fields(
            example,
            List.of("shards", "home", "schemes", "tables", "format", "epoch", "fences", "move"));
    readShards(fields.get("shards"));
    if (shards.isEmpty()) {
      throw fields
          .getOrDefault("shards", root)
          .invalid("a map needs at least one shard, as in " + example + ".");
    }
    if (shards.values().stream().allMatch(shard -> shard.weight() == 0)) {
      throw fields.getOrDefault("shards", root).invalid("give some shard a weight above 0.");
    }
    List<Shard> ordered = List.copyOf(shards.values());
    Item named = fields.get("home");
    Shard home = named == null ? ordered.get(0) : named.shard(shards);
    SchemeText text = new SchemeText(shards, home);
    for (var entry : named(fields.get("schemes"), "default: {type: hash}").entrySet()) {
      schemes.put(entry.getKey(), text.read(entry.getKey(), entry.getValue()));
    }
    listed = entries(fields.get("tables"), "orders: {key: customer_id}");
    for (var entry : listed.entrySet()) {
      tables.put(entry.getKey(), table(entry.getKey(), entry.getValue(), 0));
    }
    return new ShardMap(ordered, home, schemes, tables)
        .inForce(
            number(fields.get("epoch"), 0, Long.MAX_VALUE, 0),
            MoveText.fences(fields.get("fences")),
            MoveText.move(fields.get("move")));
  }

  private void readShards(@Nullable Item all) throws InvalidMapException {
    Map<ServerUrl, String> taken = new HashMap<>();
    for (var entry : named(all, "s0: " + SERVER).entrySet()) {
      String name = entry.getKey();
      Map<String, Item> fields =
          entry.getValue().fields(SERVER, List.of("url", "weight", "region", "replicas"));
      Item url = url(entry.getValue(), fields, name, taken);
      String database = ServerUrl.read(url).database();
      List<Shard.Replica> replicas = new ArrayList<>();
      Item listed = fields.get("replicas");
      for (Item replica : listed == null ? List.<Item>of() : listed.elements()) {
        Map<String, Item> own = replica.fields(SERVER, List.of("url", "region"));
        Item replicaUrl = url(replica, own, name, taken);
        if (!ServerUrl.read(replicaUrl).database().equals(database)) {
          throw replicaUrl.invalid(
              "a replica's database must have the name of its shard's, '" + database + "'.");
        }
        replicas.add(new Shard.Replica(replicaUrl.text(), region(own)));
      }
      int weight = (int) number(fields.get("weight"), 0, MOST_WEIGHT, 1);
      shards.put(
          name,
          new Shard(
              shards.size(),
              name,
              url.text(),
              database,
              weight,
              region(fields),
              List.copyOf(replicas)));
    }
  }

  /** A server's URL, which no other shard or replica may have. */
  private static Item url(
      Item server, Map<String, Item> fields, String shard, Map<ServerUrl, String> taken)
      throws InvalidMapException {
    Item url = fields.get("url");
    if (url == null) {
      throw server.invalid("a shard needs a url, as in " + SERVER + ".");
    }
    String other = taken.put(ServerUrl.read(url), shard);
    if (other != null) {
      throw url.invalid(
          "shard '" + other + "' has the same server and database. Give each its own.");
    }
    return url;
  }

  private static @Nullable String region(Map<String, Item> fields) throws InvalidMapException {
    Item region = fields.get("region");
    if (region != null && !NAME.matcher(region.text()).matches()) {
      throw region.invalid(NAME_RULE);
    }
    return region == null ? null : region.text();
  }

  private MappedTable table(String name, Item item, int depth) throws InvalidMapException {
    String example = "{key: customer_id} or {reference: true}";

    Map<String, Item> fields =
        item.fields(
            example,
            List.of(
                "key",
                "scheme",
                "spread",
                "reference",
                "shard",
                "unenforced",
                "ids",
                "parent",
                "via",
                "indexes"));
    item.identifier(name);
    if (name.contains(".")) {
      throw item.invalid("give the table's name without its database.");
    }
    Item reference = fields.get("reference");
    if (reference != null && reference.flag()) {
      if (fields.size() > 1) {
        throw item.invalid("a reference table is copied whole. Remove its other settings.");
      }
      return new MappedTable.Reference(name);
    }
    Item parent = fields.get("parent");
    Item via = fields.get("via");
    Item key = fields.get("key");
    Item shard = fields.get("shard");
    boolean keyed = key != null || fields.containsKey("scheme") || fields.containsKey("spread");
    if ((via == null) != (parent == null) || (parent != null && keyed)) {
      throw item.invalid(
          "'parent' and 'via' go together, in place of a key and scheme, as in {parent: orders, via: order_id}.");
    }
    if (shard != null && (keyed || parent != null)) {
      throw item.invalid("'shard' keeps the whole table there. Remove it, or the key or parent.");
    }
    String scheme;
    TableKey placedBy;
    if (shard != null) {
      scheme = Scheme.whole(shard.shard(shards)).name();
      placedBy = TableKey.NONE;
    } else if (parent != null && via != null) {
      placedBy = TableKey.of(via.identifier());
      scheme = parent(parent, depth).scheme();
    } else if (key != null) {
      placedBy = KeyText.read(key, fields.get("spread"));
      scheme = schemeName(fields.get("scheme"));
      if (placedBy.isComposite()
          && Objects.requireNonNull(schemes.get(scheme)).type() != Scheme.Type.HASH) {
        throw key.invalid("a key with several columns or a bucket needs a scheme of type hash.");
      }
    } else {
      throw item.invalid("expected " + example + ". Leave the table out to keep it on home.");
    }
    Set<String> unenforced = new HashSet<>();
    Item constraints = fields.get("unenforced");
    for (Item constraint : constraints == null ? List.<Item>of() : constraints.elements()) {
      unenforced.add(constraint.identifier());
    }
    Item ids = fields.get("ids");
    boolean snowflake =
        ids != null
            && ids.oneOf("kind of ids", List.of("sequence", "snowflake")).equals("snowflake");
    return new MappedTable.Sharded(
        name,
        scheme,
        placedBy,
        Set.copyOf(unenforced),
        snowflake,
        parent == null ? null : parent.text(),
        indexes(fields.get("indexes")));
  }

  private static List<List<String>> indexes(@Nullable Item all) throws InvalidMapException {
    List<List<String>> indexes = new ArrayList<>();
    Set<Set<String>> seen = new HashSet<>();
    for (Item index : all == null ? List.<Item>of() : all.elements()) {
      List<String> columns = new ArrayList<>();
      for (Item column : index.elements()) {
        columns.add(column.identifier());
      }
      Set<String> folded = columns.stream().map(Names::fold).collect(Collectors.toSet());
      if (columns.isEmpty() || folded.size() < columns.size() || !seen.add(folded)) {
        throw index.invalid(
            "name each index and its columns once, as in indexes: [email, [org, badge]].");
      }
      indexes.add(List.copyOf(columns));
    }
    return List.copyOf(indexes);
  }

  private MappedTable.Sharded parent(Item parent, int depth) throws InvalidMapException {
    if (depth == MOST_ANCESTORS) {
      throw parent.invalid(
          "the parents form a circle, or a chain of more than "
              + MOST_ANCESTORS
              + ". The first needs a key.");
    }
    String name = parent.oneOf("table", listed.keySet());
    if (table(name, Objects.requireNonNull(listed.get(name)), depth + 1)
        instanceof MappedTable.Sharded sharded) {
      return sharded;
    }
    throw parent.invalid(
        "a parent must be sharded. Make this a reference table too, or give it a key.");
  }

  /** The default scheme exists once a table uses it. */
  private String schemeName(@Nullable Item item) throws InvalidMapException {
    List<String> names = new ArrayList<>(schemes.keySet());
    names.add(DEFAULT_SCHEME);
    String name = item == null ? DEFAULT_SCHEME : item.oneOf("scheme", names);
    schemes.computeIfAbsent(name, SchemeText::byDefault);
    return name;
  }

  private static Map<String, Item> named(@Nullable Item item, String example)
      throws InvalidMapException {
    Map<String, Item> entries = entries(item, example);
    if (item != null && entries.size() > MOST_SHARDS_OR_SCHEMES) {
      throw item.invalid("a map may have at most " + MOST_SHARDS_OR_SCHEMES + ".");
    }
    for (var entry : entries.entrySet()) {
      if (!NAME.matcher(entry.getKey()).matches()) {
        throw entry.getValue().invalid(NAME_RULE);
      }
    }
    return entries;
  }

  private static Map<String, Item> entries(@Nullable Item item, String example)
      throws InvalidMapException {
    return item == null ? Map.of() : item.entries(example);
  }

  private static long number(@Nullable Item item, long least, long most, long absent)
      throws InvalidMapException {
    return item == null ? absent : item.number(least, most);
  }
}
