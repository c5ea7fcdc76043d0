package dev.ratelimit.spring.actuate;

import dev.ratelimit.Outcome;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * The outcomes on one policy, on one route or overall, as they stand on one instance or on all.
 *
 * @param totals by outcome
 * @param steps by outcome, the counts in each step of the last 15 minutes, oldest first. The last step is still
 *     running.
 */
@SuppressWarnings({"EnumOrdinal", "ArrayRecordComponent"}) // The ordinals index the arrays, which are never compared.
record Figures(long[] totals, long[][] steps) {
    static final int OUTCOMES = Outcome.values().length;

    private static final List<Duration> WINDOWS =
            List.of(Duration.ofMinutes(1), Duration.ofMinutes(5), RollingCounters.MEMORY);

    /** The counts and the recent rates, as the endpoint names them. */
    Map<String, Object> view() {
        Map<String, Object> view = new LinkedHashMap<>();
        for (Outcome outcome : Outcome.values()) {
            view.put(fieldOf(outcome), totals[outcome.ordinal()]);
        }
        view.put("rejectionRate", rates(Outcome.REJECTED));
        view.put("shadowRejectionRate", rates(Outcome.SHADOW_REJECTED));
        return view;
    }

    /** Each outcome's count in each step of a window, oldest first. */
    Map<String, long[]> history(Duration window) {
        Map<String, long[]> history = new LinkedHashMap<>();
        for (Outcome outcome : Outcome.values()) {
            history.put(fieldOf(outcome), within(window, outcome).toArray());
        }
        return history;
    }

    private Map<String, Double> rates(Outcome outcome) {
        Map<String, Double> rates = new LinkedHashMap<>();
        for (Duration window : WINDOWS) {
            long all = Arrays.stream(Outcome.values())
                    .flatMapToLong(each -> within(window, each))
                    .sum();
            rates.put(window.toMinutes() + "m", (double) within(window, outcome).sum() / (double) Math.max(1, all));
        }
        return rates;
    }

    private LongStream within(Duration window, Outcome outcome) {
        long[] counts = steps[outcome.ordinal()];
        return Arrays.stream(counts, counts.length - (int) window.dividedBy(RollingCounters.STEP), counts.length);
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
