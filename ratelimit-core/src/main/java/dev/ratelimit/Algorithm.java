package dev.ratelimit;

import dev.ratelimit.text.Names;

/** How a limit is counted. A limit per month is a calendar window whichever is chosen. */
public enum Algorithm {
    /** A bucket that starts full and refills continuously. It admits a burst on top of its rate. */
    TOKEN_BUCKET,
    /** Requests queue, and leave evenly spaced and in order. */
    LEAKY_BUCKET,
    /** A count per clock-aligned window. It admits twice the limit across a boundary. */
    FIXED_WINDOW,
    /** The exact sum over the last period, at the price of one entry per request. */
    SLIDING_LOG,
    /** This window's count, plus the last one's weighted by its overlap with the last period. */
    SLIDING_WINDOW;

    private final String spelling = Names.dashed(this);

    /** Whether a request can be queued instead of being refused. */
    public boolean canThrottle() {
        return this == TOKEN_BUCKET || this == LEAKY_BUCKET;
    }

    /** Whether its windows begin at fixed times, the same for all callers. */
    public boolean isClockAligned() {
        return this == FIXED_WINDOW || this == SLIDING_WINDOW;
    }

    /** The name as configuration spells it, such as {@code token-bucket}. */
    @Override
    public String toString() {
        return spelling;
    }
}
