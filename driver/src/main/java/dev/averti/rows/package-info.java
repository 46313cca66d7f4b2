/** Rows as the servers send them, the operators that merge them, and result sets over them. */
@NullMarked
package dev.averti.rows;

import org.jspecify.annotations.NullMarked;
