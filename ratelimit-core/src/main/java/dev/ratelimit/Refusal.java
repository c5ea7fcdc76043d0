package dev.ratelimit;

import java.util.Locale;

/** Why a request was refused. */
public enum Refusal {
    /** The budget is used up for now. */
    RATE_LIMITED,
    /** The cost is more than the limit ever holds, so waiting does not help. */
    COST_EXCEEDS_LIMIT,
    /** Every permit under a concurrency limit is taken. */
    TOO_MANY_CONCURRENT,
    /**
     * Redis is down and the policy's outage setting is {@link OnOutage#DENY}, or too many decisions are waiting for it.
     */
    RATE_LIMITER_UNAVAILABLE,
    /** An override blocks the caller, so waiting does not help. */
    BLOCKED;

    /** The code in a refusal's body, in the log and in the endpoint, such as {@code rate_limited}. */
    public String code() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Whether one of the policy's limits refused. False for a block and for an outage. */
    public boolean isByLimit() {
        return this != BLOCKED && this != RATE_LIMITER_UNAVAILABLE;
    }
}
