package dev.ratelimit;

/** Why a request was refused. */
public enum Refusal {
    /** The budget is used up for now. */
    RATE_LIMITED,
    /** The cost is more than the limit ever holds, so waiting does not help. */
    COST_EXCEEDS_LIMIT,
    /** Redis cannot be asked, and the policy's outage setting is {@link OnOutage#DENY}. */
    RATE_LIMITER_UNAVAILABLE,
    /** An override blocks the caller, so waiting does not help. */
    BLOCKED
}
