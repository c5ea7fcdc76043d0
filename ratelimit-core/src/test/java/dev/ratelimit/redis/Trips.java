package dev.ratelimit.redis;

import dev.ratelimit.text.Durations;
import java.time.Clock;

/** Lets a test say how far away Redis seems, which decides how its calls are batched. */
public final class Trips {
    private Trips() {}

    public static RedisStore.Builder timedBy(Clock clock, RedisStore.Builder store) {
        return store.tripNanos(() -> Durations.epochMicros(clock) * 1000);
    }
}
