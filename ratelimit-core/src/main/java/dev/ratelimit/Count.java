package dev.ratelimit;

/** What a policy counts. */
public enum Count {
    /** Each request's cost. */
    COST,
    /** One for each request, whatever its cost. */
    REQUESTS,
    /** One for each request, taken up front and refunded unless it fails. */
    FAILURES,
    /** One for each request, taken up front and refunded unless it succeeds. */
    SUCCESSES,
    /**
     * As {@link #FAILURES}, but an HTTP request fails only if its authentication does. The token is refunded as soon as
     * that succeeds, however long the handler takes.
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
