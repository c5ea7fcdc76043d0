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
    SUCCESSES;

    /** Whether a charge is an attempt, which its ending may refund. */
    public boolean dependsOnEnding() {
        return this == FAILURES || this == SUCCESSES;
    }

    boolean counts(Ending ending) {
        return switch (this) {
            case COST, REQUESTS -> true;
            case FAILURES -> ending == Ending.FAILURE || ending == Ending.UNKNOWN;
            case SUCCESSES -> ending == Ending.SUCCESS || ending == Ending.UNKNOWN;
        };
    }
}
