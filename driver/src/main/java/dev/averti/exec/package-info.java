/** Runs plans, and keeps a logical connection's state and transaction. */
@NullMarked
package dev.averti.exec;

import org.jspecify.annotations.NullMarked;
