/** AUTO_INCREMENT values that are unique across shards. docs/writes.md has the stored formats. */
@NullMarked
package dev.averti.ids;

import org.jspecify.annotations.NullMarked;
