package dev.averti.map;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;

/** Turns YAML or JSON text into a tree of bounded size. No tag ever builds an object. */
final class Yaml {
  /** A change writes a map twice in one ZooKeeper request, which may have 1 MB. */
  private static final int MOST_CHARACTERS = 400_000;

  private static final int MOST_LEVELS = 16;
  private static final int MOST_ALIASES = 256;

  /** With one buffer for the whole text, the library never splits a surrogate pair. */
  private static final LoadSettings SETTINGS =
      LoadSettings.builder()
          .setMaxAliasesForCollections(MOST_ALIASES)
          .setBufferSize(MOST_CHARACTERS + 1)
          .build();

  private Yaml() {}

  static String decode(byte[] bytes) throws InvalidMapException {
    try (Reader reader = new YamlUnicodeReader(new ByteArrayInputStream(bytes))) {
      StringWriter text = new StringWriter();
      reader.transferTo(text);
      return text.toString();
    } catch (IOException e) {
      throw new InvalidMapException(1, "the map is not UTF-8 text. Save it as UTF-8.");
    }
  }

  static Item parse(String source) throws InvalidMapException {
    if (source.length() > MOST_CHARACTERS) {
      throw new InvalidMapException(
          1, "the map has more than " + MOST_CHARACTERS + " characters. Is it the right file?");
    }
    String unmarked = source.startsWith("\uFEFF") ? source.substring(1) : source;
    // People give JSON comment lines in JavaScript's way.
    String text = withoutTabs(unmarked.replaceAll("(?m)^[ \t]*+//", "#"));
    try {
      checkBounds(text);
      Node root =
          new Compose(SETTINGS)
              .composeString(text)
              .orElseThrow(
                  () -> new InvalidMapException(1, "the map is empty. It needs 'shards'."));
      return new Item("", Item.lineOf(root), root);
    } catch (MarkedYamlEngineException e) {
      throw malformed(e);
    } catch (ReaderException e) {
      long breaks = text.codePoints().limit(e.getPosition()).filter(c -> c == '\n').count();
      throw new InvalidMapException(
          (int) breaks + 1,
          "character U+%04X is not allowed. Remove it.".formatted(e.getCodePoint()));
    } catch (YamlEngineException | IllegalArgumentException e) {
      throw new InvalidMapException(1, "the map is not valid YAML or JSON.");
    }
  }

  /** The library's own message quotes the line, and with it any password. */
  private static InvalidMapException malformed(MarkedYamlEngineException e) {
    String problem =
        e.getProblem()
            .replaceFirst("(undefined (alias|tag handle)).*", "$1")
            .replaceAll("\\s+", " ");
    int line = lineOf(e.getProblemMark());
    String context =
        e.getContextMark().isPresent() && lineOf(e.getContextMark()) != line
            ? ", in what begins on line " + lineOf(e.getContextMark())
            : "";
    return new InvalidMapException(
        line,
        "not valid YAML or JSON: "
            + problem
            + context
            + ". Check the indentation, quotes and brackets.");
  }

  /** YAML forbids indenting with tabs, but their width matters only beside spaces. */
  private static String withoutTabs(String text) throws InvalidMapException {
    if (!text.stripLeading().startsWith("{")) {
      boolean tabs = false;
      boolean spaces = false;
      List<String> lines = text.lines().toList();
      for (int i = 0; i < lines.size(); i++) {
        String line = lines.get(i);
        String content = line.stripLeading();
        if (!content.isEmpty() && !content.startsWith("#")) {
          String indent = line.substring(0, line.length() - content.length());
          tabs |= indent.contains("\t");
          spaces |= indent.contains(" ");
        }
        if (tabs && spaces) {
          throw new InvalidMapException(
              i + 1, "the map is indented with both tabs and spaces. Use spaces only.");
        }
      }
    }
    return text.replace('\t', ' ');
  }

  /** Composing recurses, so depth is checked first on the flat stream of events. */
  private static void checkBounds(String text) throws InvalidMapException {
    int depth = 0;
    int aliases = 0;
    for (Event event : new Parse(SETTINGS).parseString(text)) {
      if (event instanceof CollectionStartEvent && ++depth > MOST_LEVELS) {
        throw new InvalidMapException(
            lineOf(event.getStartMark()), "nested too deeply for a map. Check the brackets.");
      } else if (event instanceof CollectionEndEvent) {
        depth--;
      } else if (event instanceof AliasEvent && ++aliases > MOST_ALIASES) {
        throw new InvalidMapException(
            lineOf(event.getStartMark()),
            "more than " + MOST_ALIASES + " aliases. Write the values out.");
      }
    }
  }

  private static int lineOf(Optional<Mark> mark) {
    return mark.map(Mark::getLine).orElse(0) + 1;
  }
}
