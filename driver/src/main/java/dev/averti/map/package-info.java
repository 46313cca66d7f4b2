/** The shard map, its validation, and where a key lives. No I/O. */
@NullMarked
package dev.averti.map;

import org.jspecify.annotations.NullMarked;
