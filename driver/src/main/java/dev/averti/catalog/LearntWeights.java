package dev.averti.catalog;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.averti.schema.Servers;
import dev.averti.support.Errors;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;

/**
 * A collation's weights, asked of any shard and kept. Where each character is weighed alone they
 * are learnt a block of characters at a time, so new texts soon cost no round trip. Otherwise each
 * new text costs one.
 */
final class LearntWeights implements Servers.Weights {
  private static final int BLOCK = 256;
  private static final int MOST_TEXT_BYTES = 16 << 20;
  private static final int ENTRY_BYTES = 128;

  private final Shards shards;
  private final Collation collation;
  private final boolean perCharacter;
  private final Fingerprints fingerprints;
  private final long fingerprint;
  private final AtomicReferenceArray<byte[][]> blocks;
  private final Cache<String, byte[]> texts;

  /** What has been learnt so far, to go on with on other shards. */
  LearntWeights(Shards shards, LearntWeights earlier) {
    this.shards = shards;
    collation = earlier.collation;
    perCharacter = earlier.perCharacter;
    fingerprints = new Fingerprints(shards, collation);
    fingerprint = earlier.fingerprint;
    blocks = earlier.blocks;
    texts = earlier.texts;
  }

  LearntWeights(Shards shards, Collation collation, boolean mayRecord) throws SQLException {
    this.shards = shards;
    this.collation = collation;
    this.perCharacter = collation.weighsEachCharacterAlone();
    if (!perCharacter
        && !shards.askAny(shards.all(), shard -> shards.on(shard, collation::keepsPaddingLast))) {
      throw Errors.refused(
          "A shard key cannot have the collation "
              + collation.name()
              + ", under which equal texts have different weights. Use its _nopad_ form, or a"
              + " _bin or case- and accent-insensitive collation.");
    }
    this.fingerprints = new Fingerprints(shards, collation);
    this.fingerprint = fingerprints.agreed(mayRecord);
    this.blocks = new AtomicReferenceArray<>(Character.MAX_CODE_POINT / BLOCK + 1);
    this.texts =
        Caffeine.newBuilder()
            .maximumWeight(MOST_TEXT_BYTES)
            .weigher(
                (String text, byte[] weights) -> ENTRY_BYTES + 2 * text.length() + weights.length)
            .executor(Runnable::run)
            .build();
  }

  @Override
  public byte[] of(String text) throws SQLException {
    return perCharacter ? ofCharacters(text) : ofWhole(text);
  }

  private byte[] ofWhole(String text) throws SQLException {
    byte[] weights = texts.getIfPresent(text);
    if (weights == null) {
      weights = learn(List.of(text)).get(0);
      texts.put(text, weights);
    }
    return weights;
  }

  private byte[] ofCharacters(String text) throws SQLException {
    byte[][] first = block(0);
    // Most texts have characters of one width, so that the first guess of the length is right.
    byte[] weights = new byte[text.length() * first['a'].length];
    int end = 0;
    for (int i = 0; i < text.length(); i++) {
      int character = text.charAt(i);
      byte[] own;
      if (character < BLOCK) {
        own = first[character];
      } else {
        character = text.codePointAt(i);
        i += Character.charCount(character) - 1;
        own = block(character / BLOCK)[character % BLOCK];
      }
      if (end + own.length > weights.length) {
        weights = Arrays.copyOf(weights, 2 * (end + own.length));
      }
      // A loop or a copy would take longer to start than to finish the usual two bytes.
      if (own.length == 2) {
        weights[end] = own[0];
        weights[end + 1] = own[1];
      } else {
        System.arraycopy(own, 0, weights, end, own.length);
      }
      end += own.length;
    }
    return end == weights.length ? weights : Arrays.copyOf(weights, end);
  }

  /** Threads that miss together each ask, and get the same. */
  private byte[][] block(int index) throws SQLException {
    byte[][] block = blocks.get(index);
    if (block == null) {
      int first = index * BLOCK;
      block =
          learn(IntStream.range(first, first + BLOCK).mapToObj(Character::toString).toList())
              .toArray(byte[][]::new);
      blocks.set(index, block);
    }
    return block;
  }

  private List<byte[]> learn(List<String> asked) throws SQLException {
    return shards.askAny(
        shards.all(),
        shard -> {
          Collation.Weighed weighed = shards.on(shard, c -> collation.weigh(c, asked));
          if (weighed.fingerprint() != fingerprint) {
            throw fingerprints.mismatch(shard, "the servers that placed the rows");
          }
          return weighed.weights();
        });
  }
}
