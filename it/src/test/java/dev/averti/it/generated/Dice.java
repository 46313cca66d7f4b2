package dev.averti.it.generated;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The seeded choices behind one generated statement. */
final class Dice {
  private final SplittableRandom random;
  private int names;

  Dice(long seed) {
    random = new SplittableRandom(seed);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean percent(int chance) {
    return below(100) < chance;
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  String pick(String... choices) {
    return pick(List.of(choices));
  }

  /** The text, or with the remaining chance nothing. */
  String maybe(int chance, Supplier<String> text) {
    return percent(chance) ? text.get() : "";
  }

  /** From one to {@code most} things. */
  <T> List<T> some(int most, Supplier<T> thing) {
    return Stream.generate(thing).limit(1L + below(most)).toList();
  }

  /** A name that nothing else in the statement has. */
  String name(String prefix) {
    return prefix + ++names;
  }
}
