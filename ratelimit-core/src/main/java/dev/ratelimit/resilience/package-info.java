/** Stores that wrap a remote store, to spare it and to outlast it. */
@NullMarked
package dev.ratelimit.resilience;

import org.jspecify.annotations.NullMarked;
