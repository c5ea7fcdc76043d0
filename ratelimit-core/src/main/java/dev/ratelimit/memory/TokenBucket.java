package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;

/**
 * The bucket lacks {@code used - fraction / period} tokens, kept as two integers so that no refill is lost to
 * rounding. At 60 a minute, 2.5 s after three tokens were taken, used is 1 and the fraction is half a period.
 *
 * <p>When the limit shrinks, usage above the new capacity is set aside rather than erased. During a rolling deploy
 * the old and the new limit take turns, and erasing it at each turn would let the caller through without end.
 */
class TokenBucket extends Usage {
    static final long MARKS = 1L << 32;

    /** When the bucket was last refilled. It is ahead of {@code now} after the clock has stepped back. */
    private long time;

    long used;
    long fraction;

    /** Changes each time the bucket stops being full, so that a refund from before then is known by its mark. */
    long mark;

    private long setAside;
    private long setAsideUntil;

    TokenBucket(CompiledLimit rule, long now) {
        super(rule, now);
        time = now;
    }

    @Override
    final void continueFrom(Usage before) {
        TokenBucket old = (TokenBucket) before;
        time = Math.max(old.time, now);
        mark = old.mark;
        long elapsed = time - old.time;
        long rate = old.rule.tokens();
        long period = old.rule.periodMicros();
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
        return (rule.tokens() != before.rule.tokens() || rule.capacity() != before.rule.capacity())
                && used + setAside > 0;
    }

    private void fitToCapacity(long fullAtOldRate) {
        long total = used + setAside;
        used = Math.min(total, rule.capacity());
        setAside = total - used;
        setAsideUntil = setAside == 0 ? 0 : Math.max(setAsideUntil, fullAtOldRate);
    }

    @Override
    long waitMicros(long cost) {
        return untilRefilled(used + cost - rule.capacity());
    }

    @Override
    long charge(long tokens) {
        if (used == 0) {
            mark = time % MARKS;
        }
        used = Math.min(used + tokens, rule.maxUsed());
        return mark;
    }

    @Override
    final void refund(long tokens, long chargedMark) {
        if (chargedMark == mark) {
            used = Math.max(0, used - tokens);
            fraction = used == 0 ? 0 : fraction;
        }
    }

    @Override
    long remaining() {
        return Math.max(0, rule.capacity() - used);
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
        return WideMath.ceiling(tokens, rule.periodMicros(), -fraction, rule.tokens());
    }
}
