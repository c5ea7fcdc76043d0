package dev.ratelimit.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** Load through a Java API, from callers drawn at random. */
final class Traffic {
    /** Reading the clock for every request would be a large part of the fastest ones. */
    private static final int FAST_TIMED_ONE_IN = 16;

    private static final long FAST_NANOS = 2000;
    private static final int SET_UP_THREADS = 128;

    private static final Executor PLATFORM_THREADS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        return thread;
    });

    /** For each tier. One that has none gets a new caller for each request. */
    private final String[][] callers;

    Traffic(List<Tier> tiers) {
        this(tiers.stream().map(Tier::callers).toArray(String[][]::new));
    }

    private Traffic(String[][] callers) {
        this.callers = callers;
    }

    /** The nth caller sends 1/n as much as the first. Each is listed that often, so that a draw stays one look-up. */
    static Traffic zipf(Tier tier) {
        String[] ranked = tier.callers();
        List<String> weighted = new ArrayList<>();
        for (int rank = 1; rank <= ranked.length; rank++) {
            weighted.addAll(Collections.nCopies(Math.round(2f * ranked.length / rank), ranked[rank - 1]));
        }
        return new Traffic(new String[][] {weighted.toArray(String[]::new)});
    }

    static void admitEveryCaller(Contender contender, List<Tier> tiers) {
        forEachNumber(tiers.get(0).callerCount(), number -> {
            String[] request = tiers.stream()
                    .map(tier -> tier.caller(number % tier.callerCount()))
                    .toArray(String[]::new);
            Verdicts.require(contender.decide(request).allowed(), "A request within the limit was refused");
        });
    }

    /** Shares the numbers under {@code count} among many threads, for work that waits for Redis. */
    static void forEachNumber(int count, IntConsumer work) {
        AtomicInteger next = new AtomicInteger();
        inParallel(SET_UP_THREADS, thread -> {
            for (int number = next.getAndIncrement(); number < count; number = next.getAndIncrement()) {
                work.accept(number);
            }
            return thread;
        });
    }

    static <T> List<T> inParallel(int threads, IntFunction<T> work) {
        List<CompletableFuture<T>> running = IntStream.range(0, threads)
                .mapToObj(thread -> CompletableFuture.supplyAsync(() -> work.apply(thread), PLATFORM_THREADS))
                .toList();
        return running.stream().map(CompletableFuture::join).toList();
    }

    /** Offers this many requests a second at even intervals. A thread that falls behind catches up. */
    Load steady(Contender contender, int threads, int perSecond) {
        return (duration, atMost) -> {
            Tally tally = new Tally();
            long step = TimeUnit.SECONDS.toNanos(1) / perSecond;
            inParallel(Math.min(threads, atMost), thread -> {
                for (long due = thread * step;
                        Math.max(due, tally.nanos()) < duration.toNanos();
                        due += threads * step) {
                    while (tally.nanos() < due) {
                        LockSupport.parkNanos(due - tally.nanos());
                    }
                    String[] request = draw();
                    long sent = System.nanoTime();
                    tally.add(1, contender.decide(request).allowed() ? 0 : 1);
                    tally.latency.recordValue(System.nanoTime() - sent);
                }
                return thread;
            });
            return tally.round();
        };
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
            while (tally.nanos() < duration.toNanos()) {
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
            ThreadLocalRandom random = ThreadLocalRandom.current();
            String[] known = callers[tier];
            request[tier] = known.length == 0 ? "key-" + random.nextLong() : known[random.nextInt(known.length)];
        }
        return request;
    }

    private static final class Tally {
        final Histogram latency = new ConcurrentHistogram(Duration.ofMinutes(1).toNanos(), 3);
        private final long beganNanos = System.nanoTime();
        private final LongAdder requests = new LongAdder();
        private final LongAdder refused = new LongAdder();

        void add(long someRequests, long someRefused) {
            requests.add(someRequests);
            refused.add(someRefused);
        }

        long nanos() {
            return System.nanoTime() - beganNanos;
        }

        Round round() {
            return Round.of(requests.sum(), refused.sum(), nanos(), latency);
        }
    }
}
