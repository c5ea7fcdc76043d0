package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;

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

    SlidingWindow(CompiledLimit limit, long now) {
        super(limit, now);
        start = limit.windowStart(now);
        end = limit.windowEnd(now);
    }

    @Override
    void continueFrom(Usage before) {
        SlidingWindow old = (SlidingWindow) before;
        boolean sameWindow = now < old.end;
        start = sameWindow ? old.start : limit.windowStart(now);
        end = sameWindow ? old.end : limit.windowEnd(now);
        current = sameWindow ? old.current : 0;
        previous = sameWindow ? old.previous : start <= old.end ? old.current : 0;
    }

    @Override
    long waitMicros(long cost) {
        long room = limit.tokens() - capped(current) - cost;
        if (room >= capped(previous)) {
            return 0;
        }
        if (room >= 0) {
            return Math.max(0, end - WideMath.floor(room, end - start, 0, capped(previous)) - now);
        }
        long nextEnd = limit.windowEnd(end);
        return nextEnd - WideMath.floor(limit.tokens() - cost, nextEnd - end, 0, capped(current)) - now;
    }

    @Override
    long charge(long tokens) {
        current = Math.min(current + tokens, limit.maxUsed());
        return end;
    }

    @Override
    void refund(long tokens, long refundToken) {
        if (refundToken == end) {
            current = Math.max(0, current - tokens);
        } else if (refundToken == start) {
            previous = Math.max(0, previous - tokens);
        }
    }

    @Override
    void recharge(long tokens, long refundToken) {
        if (refundToken >= end) {
            charge(tokens);
        } else if (refundToken == start) {
            previous = Math.min(previous + tokens, limit.maxUsed());
        }
    }

    /** Redis tells only the weighted sum. If any of it is from this window, all is taken to be, which grants least. */
    @Override
    void restore(LimitResult found, long cost) {
        long used = limit.tokens() - found.remaining();
        if (now + found.resetMicros() > end) {
            current = used;
        } else if (used > 0) {
            previous = (long) Math.min((double) limit.tokens(), (double) used * (end - start) / (end - now));
        }
    }

    @Override
    long remaining() {
        long weighted = WideMath.ceiling(capped(previous), end - Math.max(now, start), 0, end - start);
        return limit.tokens() - current - weighted;
    }

    @Override
    long resetMicros() {
        if (current > 0) {
            return limit.windowEnd(end) - now;
        }
        return previous > 0 ? end - now : 0;
    }

    private long capped(long count) {
        return Math.min(count, limit.tokens());
    }
}
