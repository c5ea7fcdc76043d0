package dev.ratelimit;

/** Why a request was refused. */
public enum Refusal {
    /** The budget is used up for now. */
    RATE_LIMITED,
    /** The cost is more than the limit ever holds, so waiting does not help. */
    COST_EXCEEDS_LIMIT,
    /** Every place under a concurrency limit is taken. */
    TOO_MANY_CONCURRENT,
    /**
     * Redis is down and the policy's outage setting is {@link OnOutage#DENY}, or too many decisions are waiting for it.
     */
    RATE_LIMITER_UNAVAILABLE,
    /** An override blocks the caller, so waiting does not help. */
    BLOCKED;

    /** Whether a limit is the cause, as it is not of a block or an outage. */
    public boolean isByLimit() {
        return this != BLOCKED && this != RATE_LIMITER_UNAVAILABLE;
    }
}
