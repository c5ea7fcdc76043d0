package dev.ratelimit.bench;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.testing.TestClock;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;

/** How often the sliding window's estimate gives another verdict than an exact log would, on a seeded trace. */
final class Accuracy {
    private static final int CALLERS = 20_000;
    private static final double TRACE_SECONDS = 3600;
    private static final long MINUTE_MICROS = 60_000_000;

    private record Request(long micros, String caller) {}

    private Accuracy() {}

    static String slidingWindow() {
        List<Request> trace = trace(new Random(1));
        Table table = new Table(
                "Limit", "Requests", "Refused", "Wrongly admitted", "Wrongly refused", "Most admitted in any minute");
        for (int limit : List.of(60, 300, 1000)) {
            replay(trace, limit, table);
        }
        return table.toString();
    }

    /** Each verdict is judged against the exact count of what the window itself admitted in the minute before. */
    private static void replay(List<Request> trace, int limit, Table table) {
        TestClock clock = new TestClock();
        Instant start = clock.instant();
        Policy policy = Policy.named("window")
                .limit(limit + "/min")
                .algorithm(Algorithm.SLIDING_WINDOW)
                .build();
        RateLimiter limiter =
                RateLimiter.builder(MemoryStore.create(clock)).policy(policy).build();
        Map<String, Deque<Long>> logs = new HashMap<>();
        long refused = 0;
        long wronglyAdmitted = 0;
        long wronglyRefused = 0;
        int most = 0;
        for (Request request : trace) {
            clock.set(start.plusNanos(request.micros * 1000));
            Deque<Long> log = logs.computeIfAbsent(request.caller, caller -> new ArrayDeque<>());
            while (!log.isEmpty() && log.getFirst() <= request.micros - MINUTE_MICROS) {
                log.removeFirst();
            }
            if (limiter.tryAcquire("window", request.caller).allowed()) {
                wronglyAdmitted += log.size() >= limit ? 1 : 0;
                log.addLast(request.micros);
                most = Math.max(most, log.size());
            } else {
                refused++;
                wronglyRefused += log.size() < limit ? 1 : 0;
            }
        }
        table.row(
                limit + "/min",
                Result.figure(trace.size()),
                share(refused, trace),
                share(wronglyAdmitted, trace),
                share(wronglyRefused, trace),
                most);
    }

    /** Callers come in visits of about two minutes, ten minutes apart, at log-normal rates around 6 a minute. */
    private static List<Request> trace(Random random) {
        List<Request> trace = new ArrayList<>();
        for (int number = 0; number < CALLERS; number++) {
            String caller = "caller-" + number;
            double perSecond = 0.1 * Math.exp(1.3 * random.nextGaussian());
            double seconds = 600 * random.nextExponential();
            while (seconds < TRACE_SECONDS) {
                double visitEnds = Math.min(TRACE_SECONDS, seconds + 120 * random.nextExponential());
                for (; seconds < visitEnds; seconds += random.nextExponential() / perSecond) {
                    trace.add(new Request((long) (seconds * 1e6), caller));
                }
                seconds = visitEnds + 600 * random.nextExponential();
            }
        }
        trace.sort(Comparator.comparingLong(Request::micros));
        return trace;
    }

    private static String share(long count, List<Request> trace) {
        return String.format(Locale.ROOT, "%.3f%%", 100.0 * count / trace.size());
    }
}
