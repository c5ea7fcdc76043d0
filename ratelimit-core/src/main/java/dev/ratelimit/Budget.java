package dev.ratelimit;

import dev.ratelimit.store.CompiledLimit;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where a caller stands on one limit.
 *
 * @param capacity the tokens left when nothing is used: during an outage this instance's share, and for a leaky bucket
 *     the requests that its queue takes
 * @param remaining the tokens left: during an outage, only those of this instance's share
 * @param resetAfter how long until the budget is whole again
 * @param retryAfter how long until the cost fits; zero if it does now or never will
 * @param refusal why this limit refuses the request, or null if it admits it
 * @param shadow whether the policy only counts, so that its refusal has no effect
 * @param used the tokens that the caller has spent on all instances, at most the capacity. Null where only Redis could
 *     tell and was not asked: in an outage, and for a caller who is blocked.
 * @param resetsAt when the budget is whole again, by the store's clock. Null where {@code used} is, and for
 *     concurrency.
 */
public record Budget(
        Policy policy,
        Limit limit,
        long capacity,
        long remaining,
        Duration resetAfter,
        Duration retryAfter,
        @Nullable Refusal refusal,
        boolean banned,
        boolean shadow,
        @Nullable Long used,
        @Nullable Instant resetsAt) {

    /** How this limit is counted: by the policy's algorithm, except that months are fixed windows. */
    public Algorithm algorithm() {
        return CompiledLimit.algorithmFor(policy, limit);
    }
}
