/** Small pieces that every package shares: errors, names and threads. */
@NullMarked
package dev.averti.support;

import org.jspecify.annotations.NullMarked;
