package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;

/**
 * One caller's usage on one limit, as of one moment. Each subclass has a twin in Lua that must give the same answers.
 * All times are in microseconds. A moment can be earlier than the last one, since clocks step back.
 */
abstract class Usage {
    private static final int BYTES = 80;

    CompiledLimit limit;
    long now;

    Usage(CompiledLimit limit, long now) {
        this.limit = limit;
        this.now = now;
    }

    static Usage fresh(CompiledLimit limit, long now) {
        return switch (limit.algorithm()) {
            case TOKEN_BUCKET -> new TokenBucket(limit, now);
            case LEAKY_BUCKET -> new LeakyBucket(limit, now);
            case FIXED_WINDOW -> new FixedWindow(limit, now);
            case SLIDING_LOG -> new SlidingLog(limit, now);
            case SLIDING_WINDOW -> new SlidingWindow(limit, now);
        };
    }

    /** This usage at another moment, under the limit that applies then. It leaves this one as it is. */
    final Usage at(CompiledLimit newLimit, long later) {
        Usage next = blank(newLimit, later);
        next.continueFrom(this);
        return next;
    }

    /** Fresh usage of this one's kind. */
    Usage blank(CompiledLimit newLimit, long later) {
        return fresh(newLimit, later);
    }

    /**
     * Takes on a later usage in place. With many callers, the collector's work for a new object would cost far more.
     */
    @SuppressWarnings("ReferenceEquality") // Even storing the same reference makes work for the collector.
    final void become(Usage later) {
        if (limit != later.limit) {
            limit = later.limit;
        }
        now = later.now;
        continueFrom(later);
    }

    /** Sets the whole state to what another usage of the same class has come to, by this one's moment and limit. */
    abstract void continueFrom(Usage before);

    /**
     * Whether this must be kept even if nothing is charged, because it differs from {@code before} by more than time.
     */
    boolean supersedes(Usage before) {
        return false;
    }

    /** How long until a cost, from 1 to the limit's largest, fits. */
    abstract long waitMicros(long cost);

    /** Adds to the usage whether or not it fits, and returns the refund token that a refund must show. */
    abstract long charge(long tokens);

    /** Charges a request that fits. */
    long admit(long cost) {
        return charge(cost);
    }

    /** Charges tokens as of the earlier charge that has this refund token, if that one would still count. */
    abstract void recharge(long tokens, long refundToken);

    /** Sets fresh usage to what Redis found, at this one's moment, for a request of this cost. */
    abstract void restore(LimitResult found, long cost);

    /** Refunds a charge that was made on Redis, from usage that has been {@linkplain #restore restored}. */
    void refundRestored(long tokens, long refundToken) {
        refund(tokens, refundToken);
    }

    /** Refunds tokens, if what was charged under this refund token still counts. */
    abstract void refund(long tokens, long refundToken);

    /** Negative in debt. */
    abstract long remaining();

    /** How long until nothing is used. */
    abstract long resetMicros();

    /** About how much of the heap it takes. */
    long bytes() {
        return BYTES;
    }

    /** When this becomes the same as fresh usage, and so can be dropped. */
    long expiry() {
        return now + resetMicros();
    }
}
