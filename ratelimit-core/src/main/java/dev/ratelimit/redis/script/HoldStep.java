package dev.ratelimit.redis.script;

/** What a step does to a hold. {@code holds.lua} has a function for each, in this order. */
enum HoldStep {
    TAKE_TOKENS,
    RENEW_TOKENS,
    END_TOKENS,
    TAKE_PLACE,
    RENEW_PLACE,
    END_PLACE;

    boolean isOnPlaces() {
        return compareTo(TAKE_PLACE) >= 0;
    }
}
