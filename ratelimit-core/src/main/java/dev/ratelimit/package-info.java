/**
 * The limiter, its policies and decisions, and the {@link dev.ratelimit.Store} port. Start at {@link
 * dev.ratelimit.RateLimiter}.
 */
@NullMarked
package dev.ratelimit;

import org.jspecify.annotations.NullMarked;
