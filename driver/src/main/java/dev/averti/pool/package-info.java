/** The URL's settings, and the physical connections to each shard. */
@NullMarked
package dev.averti.pool;

import org.jspecify.annotations.NullMarked;
