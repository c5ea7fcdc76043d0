package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;

/**
 * This window's count, plus the last window's weighted by how much of this one is still to come. At 100 a minute with
 * 80 in the last window, 15 s into this one they weigh 60, which leaves 40. A count above the limit, after the limit
 * was lowered or a debt, weighs as the limit.
 */
final class SlidingWindow extends Usage {
    private long start;
    private long end;
    private long current;
    private long previous;

    SlidingWindow(CompiledLimit rule, long now) {
        super(rule, now);
        start = rule.windowStart(now);
        end = rule.windowEnd(now);
    }

    @Override
    void continueFrom(Usage before) {
        SlidingWindow old = (SlidingWindow) before;
        boolean sameWindow = now < old.end;
        start = sameWindow ? old.start : rule.windowStart(now);
        end = sameWindow ? old.end : rule.windowEnd(now);
        current = sameWindow ? old.current : 0;
        previous = sameWindow ? old.previous : start <= old.end ? old.current : 0;
    }

    @Override
    long waitMicros(long cost) {
        long room = rule.tokens() - capped(current) - cost;
        if (room >= capped(previous)) {
            return 0;
        }
        if (room >= 0) {
            return Math.max(0, end - WideMath.floor(room, end - start, 0, capped(previous)) - now);
        }
        long nextEnd = rule.windowEnd(end);
        return nextEnd - WideMath.floor(rule.tokens() - cost, nextEnd - end, 0, capped(current)) - now;
    }

    @Override
    long charge(long tokens) {
        current = Math.min(current + tokens, rule.maxUsed());
        return end;
    }

    @Override
    void refund(long tokens, long mark) {
        if (mark == end) {
            current = Math.max(0, current - tokens);
        } else if (mark == start) {
            previous = Math.max(0, previous - tokens);
        }
    }

    @Override
    long remaining() {
        long weighted = WideMath.ceiling(capped(previous), end - Math.max(now, start), 0, end - start);
        return Math.max(0, rule.tokens() - current - weighted);
    }

    @Override
    long resetMicros() {
        if (current > 0) {
            return rule.windowEnd(end) - now;
        }
        return previous > 0 ? end - now : 0;
    }

    private long capped(long count) {
        return Math.min(count, rule.tokens());
    }
}
