package dev.ratelimit.spring.actuate;

import dev.ratelimit.Outcome;
import java.time.Clock;
import java.util.stream.IntStream;

/** Counts this instance's outcomes on one policy, on one route, or overall. */
@SuppressWarnings("EnumOrdinal") // The ordinals index an array in memory.
final class Tally {
    private final RollingCounters counters;

    Tally(Clock clock) {
        counters = new RollingCounters(Figures.OUTCOMES, clock);
    }

    void count(Outcome outcome) {
        counters.add(outcome.ordinal(), 1);
    }

    /** By outcome, since start-up. */
    long[] totals() {
        return IntStream.range(0, Figures.OUTCOMES).mapToLong(counters::total).toArray();
    }

    Figures figures() {
        return new Figures(totals(), counters.bySteps(RollingCounters.MEMORY));
    }
}
