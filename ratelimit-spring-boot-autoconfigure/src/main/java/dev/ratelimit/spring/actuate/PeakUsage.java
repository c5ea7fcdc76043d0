package dev.ratelimit.spring.actuate;

import dev.ratelimit.DecisionEvent;
import dev.ratelimit.DecisionEventListener;
import dev.ratelimit.Policy;
import java.time.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * How many callers came how close to their limit in the last hour. Each level of usage has a sample of its own, so two
 * callers near the limit are not lost among a million far from it. A policy takes at most 33 KB.
 */
final class PeakUsage implements DecisionEventListener {
    /** The last is for callers who asked for more than their limit. */
    static final List<String> LEVELS = List.of("0%", "10%", "25%", "50%", "75%", "90%", "100%", "over");

    private static final double[] SHARES = {0, 0.1, 0.25, 0.5, 0.75, 0.9, 1};
    private static final int SLICES = 4;
    private static final long SLICE_MILLIS =
            Duration.ofHours(1).dividedBy(SLICES).toMillis();

    /** The callers seen at each level in one quarter of an hour. */
    private record Slice(long number, AtomicReferenceArray<DistinctSample> byLevel) {
        Slice(long number) {
            this(
                    number,
                    new AtomicReferenceArray<>(Collections.nCopies(LEVELS.size(), DistinctSample.EMPTY)
                            .toArray(DistinctSample[]::new)));
        }
    }

    private final Clock clock;
    private final Map<String, AtomicReferenceArray<@Nullable Slice>> byPolicy = new ConcurrentHashMap<>();

    PeakUsage(Clock clock) {
        this.clock = clock;
    }

    @Override
    public void decided(DecisionEvent event) {
        double usage = event.usage();
        if (Double.isNaN(usage)) {
            return;
        }
        int level = 0;
        while (level + 1 < SHARES.length && usage >= SHARES[level + 1]) {
            level++;
        }
        count(
                event.policy(),
                event.policy().isGlobal() ? "" : event.caller().id(),
                event.isRefusal() ? SHARES.length : level);
    }

    /** By level, the callers whose usage has reached it or a higher one. */
    Map<String, Long> of(Policy policy) {
        long now = clock.millis() / SLICE_MILLIS;
        AtomicReferenceArray<@Nullable Slice> slices =
                byPolicy.getOrDefault(policy.id(), new AtomicReferenceArray<>(0));
        long[] counts = new long[LEVELS.size()];
        DistinctSample reached = DistinctSample.EMPTY;
        for (int level = LEVELS.size() - 1; level >= 0; level--) {
            for (int i = 0; i < slices.length(); i++) {
                Slice slice = slices.get(i);
                if (slice != null && Math.abs(now - slice.number()) < SLICES) {
                    reached = reached.plus(slice.byLevel().get(level));
                }
            }
            counts[level] = reached.count();
        }
        Map<String, Long> view = new LinkedHashMap<>();
        LEVELS.forEach(level -> view.put(level, counts[view.size()]));
        return view;
    }

    private void count(Policy policy, String callerId, int level) {
        AtomicReferenceArray<DistinctSample> samples = currentSlice(policy).byLevel();
        int hash = spread(callerId.hashCode());
        DistinctSample before;
        DistinctSample after;
        do {
            before = samples.get(level);
            after = before.with(hash);
        } while (after != before && !samples.compareAndSet(level, before, after));
    }

    private Slice currentSlice(Policy policy) {
        AtomicReferenceArray<@Nullable Slice> slices = byPolicy.get(policy.id());
        if (slices == null) {
            slices = byPolicy.computeIfAbsent(policy.id(), absent -> new AtomicReferenceArray<>(SLICES));
        }
        long now = clock.millis() / SLICE_MILLIS;
        int index = Math.floorMod(now, SLICES);
        Slice slice = slices.get(index);
        if (slice != null && slice.number() == now) {
            return slice;
        }
        slices.compareAndSet(index, slice, new Slice(now));
        return Objects.requireNonNull(slices.get(index));
    }

    /** Ids such as addresses have neighbouring hash codes. Each step here can be undone, so no two become one. */
    private static int spread(int hashCode) {
        int hash = hashCode;
        for (int round = 0; round < 3; round++) {
            hash = (hash ^ (hash >>> 15)) * 0x9E3779B9;
        }
        return hash;
    }
}
