package dev.ratelimit.redis;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Measures how long Redis is silent, without blaming it for this JVM's pauses. It counts time in short ticks, and a
 * tick that comes late counts for a fifth of the timeout at most. So however long the JVM was stopped or starved, it
 * has run several times, and read what had arrived, before the timeout is over.
 */
final class Watchdog {
    private static final int TICKS_PER_TIMEOUT = 25;
    private static final int FEWEST_TICKS = 5;

    /** A reader that is stuck for this long, as in an application's credentials provider, is no longer waited for. */
    private static final long STUCK_READER_SECONDS = 1;

    private final ScheduledExecutorService timer;
    private final ScriptConnector connector;
    private final Duration timeout;

    /** Something that waits for Redis. */
    interface Waiting {
        /** Counts so much more silence, and returns whether it is still waiting. */
        boolean tick(long nanos);
    }

    Watchdog(ScheduledExecutorService timer, ScriptConnector connector, Duration timeout) {
        this.timer = timer;
        this.connector = connector;
        this.timeout = timeout;
    }

    Duration timeout() {
        return timeout;
    }

    /** Runs what must not wait behind the store's other work. */
    Executor thread() {
        return timer;
    }

    /** Ticks only after the connections' own threads have read what had arrived. */
    void watchReplies(Waiting waiting) {
        tickSoon(waiting, connector::afterReading, timeout.toNanos() / FEWEST_TICKS, System.nanoTime());
    }

    /**
     * Ticks whatever those threads do, since a handshake may keep one busy for longer than a request can wait.
     * Connecting takes this JVM some work, so a late tick counts for little more than one on time.
     */
    void watchConnecting(Waiting waiting) {
        tickSoon(
                waiting,
                () -> CompletableFuture.completedFuture(null),
                timeout.toNanos() / (TICKS_PER_TIMEOUT - 2),
                System.nanoTime());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // It fails only once the store is closed.
    private void tickSoon(Waiting waiting, Supplier<CompletableFuture<Void>> ready, long mostNanos, long lastNanos) {
        Runnable tick = () -> {
            long now = System.nanoTime();
            if (waiting.tick(Math.min(now - lastNanos, mostNanos))) {
                tickSoon(waiting, ready, mostNanos, now);
            }
        };
        timer.schedule(
                () -> ready.get()
                        .completeOnTimeout(null, STUCK_READER_SECONDS, TimeUnit.SECONDS)
                        .whenCompleteAsync((read, failure) -> tick.run(), timer),
                timeout.toNanos() / TICKS_PER_TIMEOUT,
                TimeUnit.NANOSECONDS);
    }
}
