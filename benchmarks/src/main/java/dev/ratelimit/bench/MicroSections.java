package dev.ratelimit.bench;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** The benchmarks that JMH runs, on one thread. */
final class MicroSections {
    private MicroSections() {}

    static String gate() throws RunnerException {
        return run("GateBenchmark", List.of("policyBy", "routesAndPolicies"));
    }

    static String memoryStore() throws RunnerException {
        return run("MemoryStoreBenchmark", List.of("callers"));
    }

    private static String run(String benchmark, List<String> parameters) throws RunnerException {
        Runner runner = new Runner(new OptionsBuilder()
                .include(benchmark)
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .forks(1)
                // A fork would inherit a heap too large for its warm-up to touch, and so time page faults.
                .jvmArgs("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch")
                .warmupIterations((int) Math.min(3, Pace.LONGEST_WARM_UP.toSeconds()))
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(Pace.BRIEF.rounds())
                .measurementTime(TimeValue.milliseconds(Pace.BRIEF.length().toMillis()))
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
        Table table = new Table(
                "Case",
                String.join(" | ", parameters).replaceAll("(?=[A-Z])", " ").toLowerCase(Locale.ROOT),
                "ns",
                "Fastest to slowest round",
                "Bytes allocated");
        for (RunResult result : runner.run()) {
            var nanos = result.getPrimaryResult().getStatistics();
            table.row(
                    result.getPrimaryResult().getLabel(),
                    parameters.stream().map(result.getParams()::getParam).collect(Collectors.joining(" | ")),
                    Result.figure(nanos.getPercentile(50)),
                    Result.figure(nanos.getMin()) + " to " + Result.figure(nanos.getMax()),
                    Math.round(
                            Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                                    .getScore()));
        }
        return table.toString();
    }
}
