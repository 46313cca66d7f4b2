/** What a commit on several shards leaves on them, and how any driver finishes it. */
@NullMarked
package dev.averti.commit;

import org.jspecify.annotations.NullMarked;
