package dev.ratelimit.bench;

/** What a contender is in a race for, which decides its rounds and the tables that show it. */
enum Role {
    /** Has every round. */
    MAIN,
    /** Shown for reference, after half the rounds. */
    ASIDE,
    /** An exact peer. Only the fastest is in a ratio, so one that is far behind it stops early. */
    PEER,
    /** A peer that spends ahead of Redis, and so is compared only with a tolerance. */
    DELAYING_PEER,
    /** Ours with a tolerance. */
    TOLERANT;

    boolean isPeer() {
        return this == PEER || this == DELAYING_PEER;
    }

    boolean isExact() {
        return this != DELAYING_PEER && this != TOLERANT;
    }
}
