/** The algorithms in Lua, run on Redis in batches. */
@NullMarked
package dev.ratelimit.redis;

import org.jspecify.annotations.NullMarked;
