package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;

/** A count that starts again when its window ends. */
final class FixedWindow extends Usage {
    private long end;
    private long count;

    FixedWindow(CompiledLimit limit, long now) {
        super(limit, now);
        end = limit.windowEnd(now);
    }

    @Override
    void continueFrom(Usage before) {
        FixedWindow old = (FixedWindow) before;
        end = now < old.end ? old.end : limit.windowEnd(now);
        count = now < old.end ? old.count : 0;
    }

    @Override
    long waitMicros(long cost) {
        return count + cost <= limit.tokens() ? 0 : end - now;
    }

    @Override
    long charge(long tokens) {
        count = Math.min(count + tokens, limit.maxUsed());
        return end;
    }

    @Override
    void refund(long tokens, long refundToken) {
        if (refundToken == end) {
            count = Math.max(0, count - tokens);
        }
    }

    @Override
    void recharge(long tokens, long refundToken) {
        if (refundToken >= end) {
            charge(tokens);
        }
    }

    @Override
    void restore(LimitResult found, long cost) {
        if (found.resetMicros() > 0) {
            end = now + found.resetMicros();
            count = limit.tokens() - found.remaining();
        }
    }

    @Override
    long remaining() {
        return limit.tokens() - count;
    }

    @Override
    long resetMicros() {
        return count == 0 ? 0 : end - now;
    }
}
