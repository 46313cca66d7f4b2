/** The ways in: the driver and the data source. */
@NullMarked
package dev.averti;

import org.jspecify.annotations.NullMarked;
