package dev.ratelimit.spring.test;

import java.time.Duration;
import java.time.Instant;

/**
 * The limiter's time in a test with {@link AutoConfigureRateLimit}. Each test starts at 2030-01-01T00:00:00Z, when a
 * UTC day and month begin. It is no {@link java.time.Clock}, so that the application's own time is left alone.
 */
public final class RateLimitClock {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private Instant now = START;

    RateLimitClock() {}

    public synchronized Instant instant() {
        return now;
    }

    public synchronized void advance(Duration duration) {
        now = now.plus(duration);
    }

    /** Usage that is already counted never moves back in time, so set an earlier moment before the first request. */
    public synchronized void set(Instant instant) {
        now = instant;
    }

    void rewind() {
        set(START);
    }
}
