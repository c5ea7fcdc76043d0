package dev.ratelimit;

/** What a policy does while Redis cannot be asked. */
public enum OnOutage {
    /** Each instance enforces its share of the limit in memory. */
    LOCAL,
    ALLOW,
    DENY
}
