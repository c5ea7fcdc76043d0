package dev.ratelimit.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.RedisStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Concurrent requests on all instances. Closing it asserts that none threw or was held long past the timeout. */
public final class Load implements AutoCloseable {
    /** Leaves a busy machine some time, but catches a request that has waited for two timeouts. */
    public static final Duration LONGEST_WAIT =
            RedisStore.DEFAULT_TIMEOUT.multipliedBy(2).minusMillis(50);

    private static final int THREADS = 8;
    private static final Duration LONGEST_RUN = Duration.ofMinutes(15);

    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    private final List<CompletableFuture<Void>> runs;
    private final LongAdder exact = new LongAdder();
    private final LongAdder degraded = new LongAdder();
    private final LongAccumulator slowestNanos = new LongAccumulator(Math::max, 0);
    private volatile boolean stopped;

    /** Each thread makes the request with its instance and a running number, and then pauses. */
    public Load(List<RateLimiter> instances, Duration pause, BiFunction<RateLimiter, Integer, Decision> request) {
        runs = IntStream.range(0, THREADS)
                .mapToObj(thread -> CompletableFuture.runAsync(
                        () -> run(instances.get(thread % instances.size()), thread, pause, request), threads))
                .toList();
    }

    /** How many decisions Redis has made. */
    public long exact() {
        return exact.sum();
    }

    public long degraded() {
        return degraded.sum();
    }

    /** Waits for this many more decisions of any kind. */
    public void awaitMore(int decisions) {
        long target = exact() + degraded() + decisions;
        Waits.eventually().until(() -> exact() + degraded() >= target);
    }

    @Override
    public void close() {
        stopped = true;
        threads.shutdown();
        runs.forEach(CompletableFuture::join);
        assertThat(Duration.ofNanos(slowestNanos.get()))
                .as("the slowest decision")
                .isLessThan(LONGEST_WAIT);
    }

    private void run(
            RateLimiter limiter, int first, Duration pause, BiFunction<RateLimiter, Integer, Decision> request) {
        long end = System.nanoTime() + LONGEST_RUN.toNanos();
        for (int number = first; !stopped && System.nanoTime() - end < 0; number += THREADS + 1) {
            long began = System.nanoTime();
            Decision decision = request.apply(limiter, number);
            slowestNanos.accumulate(System.nanoTime() - began);
            (decision.degraded() ? degraded : exact).increment();
            Waits.pause(pause);
        }
    }
}
