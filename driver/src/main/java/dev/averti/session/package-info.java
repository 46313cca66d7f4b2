/** What a logical connection holds between statements: its state, connections and transaction. */
@NullMarked
package dev.averti.session;

import org.jspecify.annotations.NullMarked;
