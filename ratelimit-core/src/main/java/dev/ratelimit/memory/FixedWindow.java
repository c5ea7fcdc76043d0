package dev.ratelimit.memory;

import dev.ratelimit.Rule;

/** A count that starts again when its window ends. */
final class FixedWindow extends Usage {
    private final long end;
    private long count;

    FixedWindow(Rule rule, long now) {
        this(rule, now, rule.windowEnd(now), 0);
    }

    private FixedWindow(Rule rule, long now, long end, long count) {
        super(rule, now);
        this.end = end;
        this.count = count;
    }

    @Override
    Usage at(Rule newRule, long later) {
        return later < end ? new FixedWindow(newRule, later, end, count) : new FixedWindow(newRule, later);
    }

    @Override
    long waitMicros(long cost) {
        return count + cost <= rule.tokens() ? 0 : end - now;
    }

    @Override
    long charge(long tokens) {
        count = Math.min(count + tokens, rule.maxUsed());
        return end;
    }

    @Override
    void refund(long tokens, long mark) {
        if (mark == end) {
            count = Math.max(0, count - tokens);
        }
    }

    @Override
    long remaining() {
        return Math.max(0, rule.tokens() - count);
    }

    @Override
    long resetMicros() {
        return count == 0 ? 0 : end - now;
    }
}
