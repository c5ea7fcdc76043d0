package dev.ratelimit.store;

import dev.ratelimit.Store;

/**
 * What a {@link Store} found on one limit.
 *
 * @param waitMicros how long until the cost fits, before the charge; zero if it fits now or never will
 * @param remaining the whole tokens left, after the charge if there was one; negative in debt
 * @param resetMicros how long until nothing is used, likewise
 * @param refundToken names the window, turn or filling that was charged, so that a refund reaches no other
 */
public record LimitResult(long waitMicros, long remaining, long resetMicros, long refundToken) {}
