package dev.ratelimit.memory;

import dev.ratelimit.store.CompiledLimit;
import dev.ratelimit.store.LimitResult;
import java.util.Arrays;

/**
 * One entry for each moment at which something was charged, with the running total after it. The sum over the last
 * period and the wait for any cost are then a binary search each, however long the log and however large the cost.
 */
final class SlidingLog extends Usage {
    private static final long[] EMPTY = {};
    private static final int ARRAY_BYTES = 16;

    // Shared with the usage that this one came from, which becomes this one whenever this one is changed.
    private long[] times = EMPTY;
    private long[] totals = EMPTY;

    /** The entries from {@code first} up to {@code end} still count. */
    private int first;

    private int end;

    /** The running total before the first entry. */
    private long base;

    SlidingLog(CompiledLimit limit, long now) {
        super(limit, now);
    }

    @Override
    void continueFrom(Usage before) {
        SlidingLog old = (SlidingLog) before;
        times = old.times;
        totals = old.totals;
        end = old.end;
        first = old.firstReaching(times, now - limit.periodMicros() + 1);
        base = old.totalBefore(first);
    }

    @Override
    long waitMicros(long cost) {
        long mustLapse = totalBefore(end) + cost - limit.tokens();
        return mustLapse <= base ? 0 : untilLapsed(firstReaching(totals, mustLapse));
    }

    @Override
    long charge(long tokens) {
        return enter(tokens, now);
    }

    @Override
    void recharge(long tokens, long refundToken) {
        long counted = Math.min(tokens, base + limit.maxUsed() - totalBefore(end));
        if (refundToken <= now - limit.periodMicros() || counted <= 0) {
            return;
        }
        long time = Math.min(refundToken, now);
        makeRoom();
        int index = firstReaching(times, time);
        if (index == end || times[index] != time) {
            System.arraycopy(times, index, times, index + 1, end - index);
            System.arraycopy(totals, index, totals, index + 1, end++ - index);
            times[index] = time;
            totals[index] = totalBefore(index);
        }
        for (int i = index; i < end; i++) {
            totals[i] += counted;
        }
    }

    /**
     * Redis tells when the last entry lapses and, in a refusal, when the cost fits. Each token lapses at the latest.
     */
    @Override
    void restore(LimitResult found, long cost) {
        long used = limit.tokens() - found.remaining();
        long lacking = found.waitMicros() > 0 ? Math.min(used, cost - found.remaining()) : 0;
        if (lacking > 0) {
            enter(lacking, now + found.waitMicros() - limit.periodMicros());
        }
        if (used > lacking) {
            enter(used - Math.max(0, lacking), now + found.resetMicros() - limit.periodMicros());
        }
    }

    @Override
    void refundRestored(long tokens, long refundToken) {
        long left = Math.max(totalBefore(firstReaching(times, refundToken)), totalBefore(end) - tokens);
        while (totalBefore(end) > left) {
            refund(totalBefore(end) - left, times[firstReaching(times, refundToken)]);
        }
    }

    @Override
    long bytes() {
        return super.bytes() + 2 * (ARRAY_BYTES + (long) Long.BYTES * times.length);
    }

    /** If the clock has stepped back, the tokens join the last entry. */
    private long enter(long tokens, long time) {
        long total = Math.min(totalBefore(end) + tokens, base + limit.maxUsed());
        if (first == end || (times[end - 1] < time && total > totalBefore(end))) {
            makeRoom();
            times[end++] = time;
        }
        totals[end - 1] = total;
        return times[end - 1];
    }

    @Override
    void refund(long tokens, long refundToken) {
        int index = firstReaching(times, refundToken);
        if (index == end || times[index] != refundToken) {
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
        return limit.tokens() - (totalBefore(end) - base);
    }

    @Override
    long resetMicros() {
        return first == end ? 0 : untilLapsed(end - 1);
    }

    private long untilLapsed(int index) {
        return times[index] + limit.periodMicros() - now;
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
