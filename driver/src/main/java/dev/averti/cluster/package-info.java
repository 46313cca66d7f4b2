/** Follows the map in ZooKeeper, and adopts or rejects its edits. */
@NullMarked
package dev.averti.cluster;

import org.jspecify.annotations.NullMarked;
