package dev.ratelimit.redis;

import java.lang.System.Logger.Level;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts the decisions that wait, for Redis or for their executor. Past its cap this instance is overloaded, which is
 * no outage: further requests are refused, never admitted.
 */
final class Backlog {
    private static final System.Logger LOG = System.getLogger(RedisStore.class.getName());

    /** With its futures, its request and its result. */
    private static final int BYTES_PER_DECISION = 700;

    private static final long WARN_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final long cap;
    private final AtomicLong waiting = new AtomicLong();
    private final LongAdder refused = new LongAdder();
    private final AtomicLong warnedNanos = new AtomicLong(System.nanoTime() - WARN_NANOS);

    Backlog(long maxBytes) {
        cap = maxBytes / BYTES_PER_DECISION;
    }

    boolean tryEnter() {
        if (waiting.incrementAndGet() <= cap) {
            return true;
        }
        leave();
        refused.increment();
        long last = warnedNanos.get();
        if (System.nanoTime() - last >= WARN_NANOS && warnedNanos.compareAndSet(last, System.nanoTime())) {
            LOG.log(
                    Level.WARNING,
                    cap + " decisions are waiting on this instance, so more are refused as rate_limiter_unavailable");
        }
        return false;
    }

    void leave() {
        waiting.decrementAndGet();
    }

    long refused() {
        return refused.sum();
    }
}
