package dev.ratelimit.spring.actuate;

import dev.ratelimit.Outcome;
import java.time.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The outcomes on one policy, on one route, or overall. */
@SuppressWarnings("EnumOrdinal") // The ordinals index an array in memory and are never stored.
final class Tally {
    private static final List<Duration> WINDOWS =
            List.of(Duration.ofMinutes(1), Duration.ofMinutes(5), RollingCounters.MEMORY);

    private final RollingCounters counters;

    Tally(Clock clock) {
        counters = new RollingCounters(Outcome.values().length, clock);
    }

    void count(Outcome outcome) {
        counters.add(outcome.ordinal(), 1);
    }

    /** The counts since start-up and the recent rates, as the endpoint names them. */
    Map<String, Object> figures() {
        Map<String, Object> figures = new LinkedHashMap<>();
        for (Outcome outcome : Outcome.values()) {
            figures.put(fieldOf(outcome), counters.total(outcome.ordinal()));
        }
        figures.put("rejectionRate", rates(Outcome.REJECTED));
        figures.put("shadowRejectionRate", rates(Outcome.SHADOW_REJECTED));
        return figures;
    }

    /** Each outcome's count in each step of a window, oldest first. */
    Map<String, long[]> history(Duration window) {
        long[][] steps = counters.bySteps(window);
        Map<String, long[]> history = new LinkedHashMap<>();
        for (Outcome outcome : Outcome.values()) {
            history.put(fieldOf(outcome), steps[outcome.ordinal()]);
        }
        return history;
    }

    private Map<String, Double> rates(Outcome outcome) {
        Map<String, Double> rates = new LinkedHashMap<>();
        for (Duration window : WINDOWS) {
            long[] counts = counters.within(window);
            double all = (double) Math.max(1, Arrays.stream(counts).sum());
            rates.put(window.toMinutes() + "m", counts[outcome.ordinal()] / all);
        }
        return rates;
    }

    private static String fieldOf(Outcome outcome) {
        return switch (outcome) {
            case ALLOWED -> "allowed";
            case DELAYED -> "delayed";
            case SHADOW_REJECTED -> "shadowRejected";
            case REJECTED -> "rejected";
        };
    }
}
