/** Internal: the keys and the wire format of the Lua scripts. It can change in any release. */
@NullMarked
package dev.ratelimit.redis.script;

import org.jspecify.annotations.NullMarked;
