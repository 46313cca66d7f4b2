/** Reads MySQL text into a statement model whose nodes know their place in it. No I/O. */
@NullMarked
package dev.averti.sql;

import org.jspecify.annotations.NullMarked;
