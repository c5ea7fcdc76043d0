package dev.ratelimit.memory;

import dev.ratelimit.Rule;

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

    TokenBucket(Rule rule, long now) {
        super(rule, now);
        time = now;
    }

    @Override
    final Usage at(Rule newRule, long later) {
        TokenBucket next = (TokenBucket) fresh(newRule, later);
        next.time = Math.max(time, later);
        next.mark = mark;
        long elapsed = next.time - time;
        // The first test is rough; it keeps the exact quotient small.
        long refilled = (double) elapsed * rule.tokens() < (used + 1.0) * rule.periodMicros()
                ? WideMath.floor(elapsed, rule.tokens(), fraction, rule.periodMicros())
                : used;
        if (refilled < used) {
            next.used = used - refilled;
            next.fraction = elapsed * rule.tokens() + fraction - refilled * rule.periodMicros();
        }
        if (next.time < setAsideUntil) {
            next.setAside = setAside;
            next.setAsideUntil = setAsideUntil;
        }
        if (next.supersedes(this)) {
            next.fitToCapacity(time + refillMicros(used));
        }
        return next;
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
