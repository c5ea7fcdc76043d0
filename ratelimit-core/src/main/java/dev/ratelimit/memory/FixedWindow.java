package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;

/** A count that starts again when its window ends. */
final class FixedWindow extends Usage {
    private long end;
    private long count;

    FixedWindow(CompiledLimit rule, long now) {
        super(rule, now);
        end = rule.windowEnd(now);
    }

    @Override
    void continueFrom(Usage before) {
        FixedWindow old = (FixedWindow) before;
        end = now < old.end ? old.end : rule.windowEnd(now);
        count = now < old.end ? old.count : 0;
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
