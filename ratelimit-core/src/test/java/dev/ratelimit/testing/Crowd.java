package dev.ratelimit.testing;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Runs a task on many threads that start together. */
public final class Crowd {
    private Crowd() {}

    /** Gives each thread its number and returns their results. Fails if one does, or if they take over a minute. */
    public static <T> List<T> run(int threads, IntFunction<T> task) {
        Phaser start = new Phaser(threads);
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            List<CompletableFuture<T>> results = IntStream.range(0, threads)
                    .mapToObj(number -> CompletableFuture.supplyAsync(
                                    () -> {
                                        start.arriveAndAwaitAdvance();
                                        return task.apply(number);
                                    },
                                    pool)
                            .orTimeout(1, TimeUnit.MINUTES))
                    .toList();
            return results.stream().map(CompletableFuture::join).toList();
        } finally {
            pool.shutdownNow();
        }
    }
}
