package dev.ratelimit.store;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.text.Durations;
import dev.ratelimit.text.PeriodUnit;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * One limit of one policy, in the numbers that a {@link Store} computes with.
 *
 * @param slot names the algorithm and period; a caller's usage carries over between limits with the same slot
 * @param capacity the tokens left when nothing is used; for a leaky bucket, the requests that its queue takes
 * @param maxCost the largest cost that can ever fit
 * @param maxUsed the cap on usage, debt included
 * @param calendar the windows, where they are not simply multiples of the period
 */
public record CompiledLimit(
        Limit limit,
        Algorithm algorithm,
        String slot,
        long tokens,
        long periodMicros,
        long capacity,
        long maxCost,
        long maxWaitMicros,
        long maxUsed,
        @Nullable CalendarWindows calendar) {

    public static final long MAX_LOG_TOKENS = 100_000;

    /** A refund token that every bucket accepts. Those that a bucket gives are all lower. */
    public static final long ANY_FILLING = 1L << 32;

    /** Well below 2^53, where Lua's doubles stop being exact. */
    private static final long MAX_USED = 1_000_000_000_000_000L;

    public static CompiledLimit of(Policy policy, Limit limit) {
        Algorithm algorithm = algorithmFor(policy, limit);
        long tokens = limit.tokens();
        long period = Durations.toMicros(limit.period());
        long maxWait =
                algorithm.canThrottle() ? scale(MAX_USED / 2, period, tokens, Durations.toMicros(policy.maxWait())) : 0;
        long maxUsed = switch (algorithm) {
            // Never less than can be admitted, or the queue behind the largest burst would go uncounted.
            case TOKEN_BUCKET, LEAKY_BUCKET ->
                Math.max(
                        scale(Durations.toMicros(Limit.LONGEST_REFILL), tokens, period, MAX_USED),
                        limit.capacity() + queueLength(maxWait, tokens, period));
            case SLIDING_LOG -> 2 * MAX_LOG_TOKENS;
            case FIXED_WINDOW, SLIDING_WINDOW -> MAX_USED;
        };
        return new CompiledLimit(
                limit,
                algorithm,
                (initials(algorithm) + "-" + limit.periodName()).intern(),
                tokens,
                period,
                algorithm == Algorithm.LEAKY_BUCKET ? queueLength(maxWait, tokens, period) : limit.capacity(),
                limit.capacity(),
                maxWait,
                maxUsed,
                followsCalendar(policy, limit) ? new CalendarWindows(limit, policy.zone()) : null);
    }

    public static Algorithm algorithmFor(Policy policy, Limit limit) {
        return limit.months() > 0 ? Algorithm.FIXED_WINDOW : policy.algorithm();
    }

    public static boolean followsCalendar(Policy policy, Limit limit) {
        return !limit.isConcurrent()
                && algorithmFor(policy, limit).isClockAligned()
                && limit.period().toMillis() % PeriodUnit.DAY.length.toMillis() == 0;
    }

    /** Whether it refills continuously, rather than by windows or as a log's entries lapse. */
    public boolean isBucket() {
        return algorithm.canThrottle();
    }

    /** What names a charge at this moment to a store that did not make it itself. */
    public long refundTokenAt(long epochMicros) {
        return switch (algorithm) {
            case TOKEN_BUCKET, LEAKY_BUCKET -> ANY_FILLING;
            case FIXED_WINDOW, SLIDING_WINDOW -> windowEnd(epochMicros);
            case SLIDING_LOG -> epochMicros;
        };
    }

    /** When the window that holds this moment begins. */
    public long windowStart(long epochMicros) {
        return calendar == null
                ? epochMicros - Math.floorMod(epochMicros, periodMicros)
                : calendar.around(epochMicros).start();
    }

    /** When the window that holds this moment ends. */
    public long windowEnd(long epochMicros) {
        return calendar == null ? windowStart(epochMicros) + periodMicros : calendar.endOf(epochMicros);
    }

    private static String initials(Algorithm algorithm) {
        return algorithm.toString().replaceAll("(\\w)\\w*-?", "$1");
    }

    private static long queueLength(long maxWaitMicros, long tokens, long periodMicros) {
        return 1 + scale(maxWaitMicros, tokens, periodMicros, MAX_USED);
    }

    private static long scale(long value, long times, long over, long atMost) {
        return BigInteger.valueOf(value)
                .multiply(BigInteger.valueOf(times))
                .divide(BigInteger.valueOf(over))
                .min(BigInteger.valueOf(atMost))
                .longValue();
    }
}
