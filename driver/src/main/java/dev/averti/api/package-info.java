/** The public types besides the ways in. */
@NullMarked
package dev.averti.api;

import org.jspecify.annotations.NullMarked;
