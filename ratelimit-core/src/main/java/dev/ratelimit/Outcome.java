package dev.ratelimit;

/** What a policy made of a request, as meters count it. A later constant outranks an earlier one. */
public enum Outcome {
    ALLOWED,
    DELAYED,
    SHADOW_REJECTED,
    REJECTED
}
