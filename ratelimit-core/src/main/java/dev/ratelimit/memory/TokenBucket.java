package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;

/**
 * The bucket lacks {@code used - fraction / period} tokens, kept as two integers so that no refill is lost to
 * rounding. At 60 a minute, 2.5 s after three tokens were taken, used is 1 and the fraction is half a period.
 *
 * <p>When the limit shrinks, usage above the new capacity is set aside rather than erased. During a rolling deploy
 * the old and the new limit take turns, and erasing it at each turn would let the caller through without end.
 */
class TokenBucket extends Usage {
    static final long REFUND_TOKENS = 1L << 32;

    /** When the bucket was last refilled. It is ahead of {@code now} after the clock has stepped back. */
    private long time;

    long used;
    long fraction;

    /**
     * Changes each time the bucket stops being full, so that a refund from before then is known by its refund token.
     */
    long refundToken;

    private long setAside;
    private long setAsideUntil;

    TokenBucket(CompiledLimit limit, long now) {
        super(limit, now);
        time = now;
    }

    @Override
    final void continueFrom(Usage before) {
        TokenBucket old = (TokenBucket) before;
        time = Math.max(old.time, now);
        refundToken = old.refundToken;
        long elapsed = time - old.time;
        long rate = old.limit.tokens();
        long period = old.limit.periodMicros();
        // The first test is rough; it keeps the exact quotient small.
        long refilled = (double) elapsed * rate < (old.used + 1.0) * period
                ? WideMath.floor(elapsed, rate, old.fraction, period)
                : old.used;
        used = Math.max(0, old.used - refilled);
        fraction = used == 0 ? 0 : elapsed * rate + old.fraction - refilled * period;
        setAside = time < old.setAsideUntil ? old.setAside : 0;
        setAsideUntil = setAside == 0 ? 0 : old.setAsideUntil;
        if (supersedes(old)) {
            fitToCapacity(old.time + old.refillMicros(old.used));
        }
    }

    @Override
    final boolean supersedes(Usage before) {
        return (limit.tokens() != before.limit.tokens() || limit.capacity() != before.limit.capacity())
                && used + setAside > 0;
    }

    private void fitToCapacity(long fullAtOldRate) {
        long total = used + setAside;
        used = Math.min(total, limit.capacity());
        setAside = total - used;
        setAsideUntil = setAside == 0 ? 0 : Math.max(setAsideUntil, fullAtOldRate);
    }

    @Override
    long waitMicros(long cost) {
        return untilRefilled(used + cost - limit.capacity());
    }

    @Override
    long charge(long tokens) {
        if (used == 0) {
            refundToken = time % REFUND_TOKENS;
        }
        used = Math.min(used + tokens, limit.maxUsed());
        return refundToken;
    }

    @Override
    final void refund(long tokens, long chargedToken) {
        if (chargedToken == refundToken) {
            used = Math.max(0, used - tokens);
            fraction = used == 0 ? 0 : fraction;
        }
    }

    @Override
    final void recharge(long tokens, long chargedToken) {
        charge(tokens);
    }

    /** The time until the bucket is full gives its fraction of a token, and also any debt. */
    @Override
    final void restore(LimitResult found, long cost) {
        if (found.resetMicros() > 0) {
            // The time was rounded up, which must not add a token.
            used = WideMath.floor(found.resetMicros() - 1, limit.tokens(), 0, limit.periodMicros()) + 1;
            fraction = Math.max(0, used * limit.periodMicros() - found.resetMicros() * limit.tokens());
        }
    }

    @Override
    final void refundRestored(long tokens, long chargedToken) {
        refund(tokens, refundToken);
    }

    @Override
    long remaining() {
        return limit.capacity() - used;
    }

    @Override
    final long resetMicros() {
        return untilRefilled(used);
    }

    @Override
    final long expiry() {
        return Math.max(super.expiry(), setAsideUntil);
    }

    private long untilRefilled(long tokens) {
        return tokens <= 0 ? 0 : time - now + refillMicros(tokens);
    }

    private long refillMicros(long tokens) {
        return WideMath.ceiling(tokens, limit.periodMicros(), -fraction, limit.tokens());
    }
}
