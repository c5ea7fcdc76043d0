package dev.ratelimit.bench;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** One contender's rounds in one race. Each figure is the median over them. */
record Result(String name, List<Round> rounds, double redisMicrosPerDecision) {
    static final String COLUMNS = "Per second | Slowest to fastest round | p50 µs | p99 µs | Redis CPU µs";

    double perSecond() {
        return median(Round::perSecond);
    }

    double p50Micros() {
        return median(Round::p50Micros);
    }

    /** The cells under {@link #COLUMNS}. */
    String cells() {
        double[] rates = rounds.stream().mapToDouble(Round::perSecond).sorted().toArray();
        return String.join(
                " | ",
                figure(perSecond()),
                figure(rates[0]) + " to " + figure(rates[rates.length - 1]),
                figure(p50Micros()),
                figure(median(Round::p99Micros)),
                figure(redisMicrosPerDecision));
    }

    /** Three significant digits, which is more than the rounds agree on. */
    static String figure(double value) {
        if (value < 100) {
            return String.format(Locale.ROOT, value < 10 ? "%.2f" : "%.1f", value);
        }
        double unit = Math.pow(10, Math.floor(Math.log10(value)) - 2);
        return String.format(Locale.ROOT, "%,.0f", Math.round(value / unit) * unit);
    }

    static double median(double... values) {
        double[] sorted = values.clone();
        Arrays.sort(sorted);
        return sorted[sorted.length / 2];
    }

    private double median(ToDoubleFunction<Round> figure) {
        return median(rounds.stream().mapToDouble(figure).toArray());
    }
}
