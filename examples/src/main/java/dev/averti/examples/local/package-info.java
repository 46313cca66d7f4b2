/** Real database servers and a ZooKeeper on loopback, for the demo, the tests and the benchmark. */
@NullMarked
package dev.averti.examples.local;

import org.jspecify.annotations.NullMarked;
