/** The demo, and the plain JDBC program that it runs. */
@NullMarked
package dev.averti.examples;

import org.jspecify.annotations.NullMarked;
