/** The algorithms in Java, for one instance. */
@NullMarked
package dev.ratelimit.memory;

import org.jspecify.annotations.NullMarked;
