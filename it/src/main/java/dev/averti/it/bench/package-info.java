/** The benchmark that it/bench runs. */
@NullMarked
package dev.averti.it.bench;

import org.jspecify.annotations.NullMarked;
