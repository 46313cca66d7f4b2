/** The {@code java.sql} surface. */
@NullMarked
package dev.averti.jdbc;

import org.jspecify.annotations.NullMarked;
