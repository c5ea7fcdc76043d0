package dev.ratelimit.bench;

import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** One contender's rounds in one race. Each figure is the median over them. */
record Result(
        String name,
        Role role,
        List<Round> rounds,
        double redisMicrosPerDecision,
        double sentPerRequest,
        boolean warm) {
    static final String COLUMNS = "Per second | Slowest to fastest round | p50 µs | p99 µs | Redis CPU µs";

    static Result named(String name, List<Result> results) {
        return results.stream()
                .filter(result -> result.name.equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(name + " did not finish its race"));
    }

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
                figure(rates[0]) + " to " + figure(rates[rates.length - 1]) + " in " + rates.length
                        + (warm ? "" : ", still compiling"),
                figure(p50Micros()),
                figure(median(Round::p99Micros)),
                figure(redisMicrosPerDecision));
    }

    /** Three significant digits, which is more than the rounds agree on. */
    static String figure(double value) {
        if (value > 0 && value < 0.1) {
            return String.format(Locale.ROOT, "%.4f", value);
        }
        if (value < 100) {
            return String.format(Locale.ROOT, value < 10 ? "%.2f" : "%.1f", value);
        }
        double unit = Math.pow(10, Math.floor(Math.log10(value)) - 2);
        return String.format(Locale.ROOT, "%,.0f", Math.round(value / unit) * unit);
    }

    static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
    }

    private double median(ToDoubleFunction<Round> figure) {
        return median(rounds.stream().map(figure::applyAsDouble).toList());
    }
}
