package dev.ratelimit.spring.actuate;

import java.util.Arrays;

/**
 * Counts distinct values by keeping the smallest hashes. Below {@value #SIZE} the count is exact. Beyond, how small the
 * largest kept hash is tells how many there were, typically to within 6%. Immutable.
 */
final class DistinctSample {
    private static final int SIZE = 256;
    static final DistinctSample EMPTY = new DistinctSample(new int[0]);

    private final int[] sorted;

    private DistinctSample(int[] sorted) {
        this.sorted = sorted;
    }

    /** Returns this sample if the hash, which must be evenly spread over all ints, changes nothing. */
    DistinctSample with(int hash) {
        if ((sorted.length == SIZE && hash >= sorted[SIZE - 1]) || Arrays.binarySearch(sorted, hash) >= 0) {
            return this;
        }
        return plus(new DistinctSample(new int[] {hash}));
    }

    DistinctSample plus(DistinctSample other) {
        if (other.sorted.length == 0) {
            return this;
        }
        int[] merged = new int[Math.min(SIZE, sorted.length + other.sorted.length)];
        int size = 0;
        int mine = 0;
        int theirs = 0;
        while (size < merged.length && (mine < sorted.length || theirs < other.sorted.length)) {
            boolean takeMine =
                    theirs == other.sorted.length || (mine < sorted.length && sorted[mine] <= other.sorted[theirs]);
            int next = takeMine ? sorted[mine++] : other.sorted[theirs++];
            if (size == 0 || merged[size - 1] != next) {
                merged[size++] = next;
            }
        }
        return new DistinctSample(size == merged.length ? merged : Arrays.copyOf(merged, size));
    }

    long count() {
        if (sorted.length < SIZE) {
            return sorted.length;
        }
        double shareOfAllHashes = ((double) sorted[SIZE - 1] - Integer.MIN_VALUE + 1) / 0x1p32;
        return Math.max(SIZE, Math.round((SIZE - 1) / shareOfAllHashes));
    }
}
