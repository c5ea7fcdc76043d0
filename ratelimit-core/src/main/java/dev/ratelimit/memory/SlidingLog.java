package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import java.util.Arrays;

/**
 * One entry for each moment at which something was charged, with the running total after it. The sum over the last
 * period and the wait for any cost are then a binary search each, however long the log and however large the cost.
 */
final class SlidingLog extends Usage {
    private static final long[] EMPTY = {};

    // Shared with the usage that this one came from, which becomes this one whenever this one is changed.
    private long[] times = EMPTY;
    private long[] totals = EMPTY;

    /** The entries from {@code first} up to {@code end} still count. */
    private int first;

    private int end;

    /** The running total before the first entry. */
    private long base;

    SlidingLog(CompiledLimit rule, long now) {
        super(rule, now);
    }

    @Override
    void continueFrom(Usage before) {
        SlidingLog old = (SlidingLog) before;
        times = old.times;
        totals = old.totals;
        end = old.end;
        first = old.firstReaching(times, now - rule.periodMicros() + 1);
        base = old.totalBefore(first);
    }

    @Override
    long waitMicros(long cost) {
        long mustLapse = totalBefore(end) + cost - rule.tokens();
        return mustLapse <= base ? 0 : untilLapsed(firstReaching(totals, mustLapse));
    }

    @Override
    long charge(long tokens) {
        long total = Math.min(totalBefore(end) + tokens, base + rule.maxUsed());
        if (first == end || (times[end - 1] < now && total > totalBefore(end))) {
            makeRoom();
            times[end++] = now;
        }
        totals[end - 1] = total;
        return times[end - 1];
    }

    @Override
    void refund(long tokens, long mark) {
        int index = firstReaching(times, mark);
        if (index == end || times[index] != mark) {
            return;
        }
        long held = totals[index] - totalBefore(index);
        long refunded = Math.min(tokens, held);
        // An emptied entry goes, or work that is always handed back would grow the log without bound.
        int removed = refunded == held ? 1 : 0;
        end -= removed;
        for (int i = index; i < end; i++) {
            times[i] = times[i + removed];
            totals[i] = totals[i + removed] - refunded;
        }
    }

    @Override
    long remaining() {
        return Math.max(0, rule.tokens() - (totalBefore(end) - base));
    }

    @Override
    long resetMicros() {
        return first == end ? 0 : untilLapsed(end - 1);
    }

    private long untilLapsed(int index) {
        return times[index] + rule.periodMicros() - now;
    }

    private long totalBefore(int index) {
        return index == first ? base : totals[index - 1];
    }

    private int firstReaching(long[] ascending, long value) {
        int found = Arrays.binarySearch(ascending, first, end, value);
        return found >= 0 ? found : -found - 1;
    }

    private void makeRoom() {
        if (end == times.length) {
            int size = Math.max(2, 2 * (end - first));
            times = Arrays.copyOfRange(times, first, first + size);
            totals = Arrays.copyOfRange(totals, first, first + size);
            end -= first;
            first = 0;
        }
    }
}
