/** Internal: the port between a limiter and its store. It can change in any release. */
@NullMarked
package dev.ratelimit.store;

import org.jspecify.annotations.NullMarked;
