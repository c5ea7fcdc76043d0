package dev.ratelimit.bench;

import dev.ratelimit.Limit;
import java.time.Duration;

/** Our limiter with a tolerance, as a race needs to know it. */
interface Tolerant {
    String NAME = "ratelimit, 5% tolerance";
    double FRACTION = 0.05;

    /** How soon what was spent ahead is reported. */
    Duration REPORTS_WITHIN = Duration.ofSeconds(1);

    /** A new instance spends ahead only once the others have had about 8 s to count it. */
    Duration COUNTED_AFTER = Duration.ofSeconds(10);

    /** Sends a request from every caller, since a caller's first on an instance is decided by Redis. */
    void meetEveryCaller() throws Exception;

    /** How many decisions and reports it has sent to Redis. */
    long sentToRedis() throws Exception;

    /** How many tokens of one caller an instance may spend ahead. */
    static long tokensAhead(Limit limit, int instances) {
        return (long) (FRACTION * (double) limit.capacity() / instances);
    }
}
