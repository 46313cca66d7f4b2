/** What the shards say of their tables, and the rules that sharding puts on them. No I/O. */
@NullMarked
package dev.averti.schema;

import org.jspecify.annotations.NullMarked;
