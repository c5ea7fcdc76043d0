/** Internal. Leads from Spring Data Redis's connection factory to the Redis store. */
@NullMarked
package dev.ratelimit.spring.redis;

import org.jspecify.annotations.NullMarked;
