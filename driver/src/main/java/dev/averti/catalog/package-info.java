/** Reads definitions and collation weights from the shards, and keeps them fresh. */
@NullMarked
package dev.averti.catalog;

import org.jspecify.annotations.NullMarked;
