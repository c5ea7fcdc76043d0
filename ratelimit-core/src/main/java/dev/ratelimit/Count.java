package dev.ratelimit;

/** What a policy counts. */
public enum Count {
    /** Each request's cost. */
    COST,
    /** One for each request, whatever its cost. */
    REQUESTS,
    /** One for each request, taken up front and handed back unless it fails. */
    FAILURES,
    /** One for each request, taken up front and handed back unless it succeeds. */
    SUCCESSES,
    /**
     * As {@link #FAILURES}, but of a request only a failed authentication counts, and the attempt ends with
     * authentication.
     */
    BAD_CREDENTIALS;

    public boolean countsFailures() {
        return this == FAILURES || this == BAD_CREDENTIALS;
    }

    /** Whether a charge is an attempt, which its ending may refund. */
    public boolean dependsOnEnding() {
        return countsFailures() || this == SUCCESSES;
    }

    boolean counts(Ending ending) {
        return switch (this) {
            case COST, REQUESTS -> ending != Ending.REFUNDED;
            case FAILURES, BAD_CREDENTIALS -> ending == Ending.FAILURE || ending == Ending.UNKNOWN;
            case SUCCESSES -> ending == Ending.SUCCESS || ending == Ending.UNKNOWN;
        };
    }
}
