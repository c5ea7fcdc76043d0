package dev.ratelimit.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** Closed-loop load through a Java API, from callers drawn at random. */
final class Traffic {
    /** Reading the clock for every request would be a large part of the fastest ones. */
    private static final int FAST_TIMED_ONE_IN = 16;

    private static final long FAST_NANOS = 2000;

    private static final Executor PLATFORM_THREADS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        return thread;
    });

    private final String[][] callers;

    Traffic(List<Tier> tiers) {
        callers = tiers.stream().map(Tier::callers).toArray(String[][]::new);
    }

    Load blocking(Contender contender, int threads) {
        return blocking(request -> contender.decide(request).allowed(), threads, PLATFORM_THREADS);
    }

    Load blocking(Predicate<String[]> admits, int threads) {
        return blocking(admits, threads, PLATFORM_THREADS);
    }

    Load blocking(Predicate<String[]> admits, int threads, Executor executor) {
        return (duration, atMost) -> {
            Tally tally = new Tally();
            AtomicBoolean over = new AtomicBoolean();
            List<Future<?>> running = new ArrayList<>();
            for (int i = 0; i < Math.min(threads, atMost); i++) {
                running.add(CompletableFuture.runAsync(() -> send(admits, over, tally), executor));
            }
            Thread.sleep(duration.toMillis());
            over.set(true);
            for (Future<?> thread : running) {
                thread.get();
            }
            return tally.round();
        };
    }

    /** One thread that keeps this many decisions in flight. */
    @SuppressWarnings("FutureReturnValueIgnored") // A decision never fails.
    Load nonBlocking(Ours ours, int inFlight) {
        return (duration, atMost) -> {
            Tally tally = new Tally();
            int places = Math.min(inFlight, atMost);
            Semaphore room = new Semaphore(places);
            while (System.nanoTime() - tally.beganNanos < duration.toNanos()) {
                room.acquire();
                long sent = System.nanoTime();
                ours.limiter.tryAcquireAsync(ours.charges(draw())).thenAccept(decision -> {
                    tally.latency.recordValue(System.nanoTime() - sent);
                    tally.add(1, Ours.verdict(decision).allowed() ? 0 : 1);
                    room.release();
                });
            }
            room.acquire(places);
            return tally.round();
        };
    }

    private void send(Predicate<String[]> admits, AtomicBoolean over, Tally tally) {
        long requests = 0;
        long refused = 0;
        boolean fast = false;
        while (!over.get()) {
            String[] request = draw();
            boolean timed = ++requests % FAST_TIMED_ONE_IN == 0 || !fast;
            long sent = timed ? System.nanoTime() : 0;
            refused += admits.test(request) ? 0 : 1;
            if (timed) {
                long nanos = System.nanoTime() - sent;
                // Once fast, a thread stays so, or its slow requests would be timed more often than the others.
                fast |= nanos < FAST_NANOS;
                tally.latency.recordValue(nanos);
            }
        }
        tally.add(requests, refused);
    }

    private String[] draw() {
        String[] request = new String[callers.length];
        for (int tier = 0; tier < request.length; tier++) {
            request[tier] = callers[tier][ThreadLocalRandom.current().nextInt(callers[tier].length)];
        }
        return request;
    }

    private static final class Tally {
        final Histogram latency = new ConcurrentHistogram(Duration.ofMinutes(1).toNanos(), 3);
        final long beganNanos = System.nanoTime();
        private final LongAdder requests = new LongAdder();
        private final LongAdder refused = new LongAdder();

        void add(long someRequests, long someRefused) {
            requests.add(someRequests);
            refused.add(someRefused);
        }

        Round round() {
            return Round.of(requests.sum(), refused.sum(), System.nanoTime() - beganNanos, latency);
        }
    }
}
