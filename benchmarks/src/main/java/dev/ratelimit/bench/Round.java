package dev.ratelimit.bench;

import org.HdrHistogram.Histogram;

/** One timed spell of load on one contender. */
record Round(long requests, long refused, double seconds, double p50Micros, double p99Micros) {
    static Round of(long requests, long refused, long nanos, Histogram latencyNanos) {
        return new Round(
                requests,
                refused,
                nanos / 1e9,
                latencyNanos.getValueAtPercentile(50) / 1e3,
                latencyNanos.getValueAtPercentile(99) / 1e3);
    }

    double perSecond() {
        return requests / seconds;
    }
}
