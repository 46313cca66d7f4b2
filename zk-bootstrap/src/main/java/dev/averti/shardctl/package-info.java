/** The command line: one class for each command. */
@NullMarked
package dev.averti.shardctl;

import org.jspecify.annotations.NullMarked;
