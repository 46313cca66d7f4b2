/** Runs plans on a session. */
@NullMarked
package dev.averti.exec;

import org.jspecify.annotations.NullMarked;
