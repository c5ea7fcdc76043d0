package dev.ratelimit.model;

import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.function.LongPredicate;

/**
 * A naive account of one caller on one limit. It can only say what is used at a given moment. Waits are found by
 * searching over moments, so none of the stores' formulas is repeated here. Times are in microseconds.
 */
interface Tally {
    /** A limit with the settings of its policy. */
    record Terms(Limit limit, long maxWait) {
        long period() {
            return TimeUnit.MICROSECONDS.convert(limit.period());
        }

        Ratio refillIn(long micros) {
            return Ratio.of(limit.tokens(), period()).times(micros);
        }
    }

    static Tally of(Policy policy, Limit limit) {
        if (limit.equals(Limit.perMonth(limit.tokens()))) {
            return new WindowTally(false, WindowTally.calendar(policy.zone(), 1, ChronoUnit.MONTHS));
        }
        long days = limit.period().toDays();
        return switch (policy.algorithm()) {
            case TOKEN_BUCKET, LEAKY_BUCKET -> new BucketTally(policy.algorithm() == Algorithm.LEAKY_BUCKET);
            case SLIDING_LOG -> new LogTally();
            case FIXED_WINDOW, SLIDING_WINDOW ->
                new WindowTally(
                        policy.algorithm() == Algorithm.SLIDING_WINDOW,
                        limit.period().equals(Duration.ofDays(days))
                                ? WindowTally.calendar(policy.zone(), days, ChronoUnit.DAYS)
                                : WindowTally.every(limit.period()));
        };
    }

    /** This tally as a request under these terms finds it. The result is kept unless the request only peeks. */
    default Tally under(Terms terms, long now) {
        return this;
    }

    Ratio usedAt(Terms terms, long moment);

    default boolean fitsAt(Terms terms, long cost, long moment) {
        return usedAt(terms, moment).ceiling() + cost <= terms.limit().capacity();
    }

    default long remainingAt(Terms terms, long moment) {
        return terms.limit().capacity() - usedAt(terms, moment).ceiling();
    }

    /** Returns what names the charge to {@link #refund}. */
    Object charge(Terms terms, long tokens, long now);

    /** The receipt is null if the request was free. */
    void refund(Terms terms, long tokens, Object receipt, long now);

    /** Charges as of an earlier charge. */
    void recharge(Terms terms, long tokens, Object receipt, long now);

    default long waitFor(Terms terms, long cost, long now) {
        return firstDelay(delay -> fitsAt(terms, cost, now + delay));
    }

    default long untilWhole(Terms terms, long now) {
        return firstDelay(delay -> usedAt(terms, now + delay).equals(Ratio.ZERO));
    }

    private static long firstDelay(LongPredicate holds) {
        long tooEarly = -1;
        long lateEnough = 0;
        while (!holds.test(lateEnough)) {
            tooEarly = lateEnough;
            lateEnough = Math.multiplyExact(lateEnough + 1, 16);
        }
        while (lateEnough - tooEarly > 1) {
            long middle = (tooEarly + lateEnough) / 2;
            if (holds.test(middle)) {
                lateEnough = middle;
            } else {
                tooEarly = middle;
            }
        }
        return lateEnough;
    }
}
