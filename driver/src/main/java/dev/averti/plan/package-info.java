/** Turns a statement, the map and table definitions into a plan. No I/O. */
@NullMarked
package dev.averti.plan;

import org.jspecify.annotations.NullMarked;
