package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.script.Batch;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one shard connected, on a thread of its own. It probes each new connection before requests may use it, beats
 * once a second, and logs when an outage begins and ends.
 */
final class Link {
    private static final System.Logger LOG = System.getLogger(RedisStore.class.getName());
    private static final Duration RETRY_PAUSE = Duration.ofMillis(250);

    /** A JVM's first call loads many classes, which a short timeout would take for an outage. */
    private static final Duration FIRST_CALL = Duration.ofSeconds(2);

    private final String name;
    private final KeyLayout layout;
    private final ShardSettings settings;
    private final Heartbeat heartbeat;
    private Run run = new Run();
    private volatile @Nullable Batcher batcher;
    private volatile long outages;
    private volatile @Nullable Long outageBeganNanos;

    /** The events of one thread, from a start to a stop. */
    private static final class Run {
        final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
        final CompletableFuture<Void> closing = new CompletableFuture<>();
        final CompletableFuture<Void> closed = new CompletableFuture<>();
    }

    Link(String name, KeyLayout layout, ShardSettings settings, Heartbeat heartbeat) {
        this.name = name;
        this.layout = layout;
        this.settings = settings;
        this.heartbeat = heartbeat;
    }

    /** Returns a future that completes when the first connection has been made or has failed. */
    CompletableFuture<Void> start() {
        Run started = new Run();
        run = started;
        Thread thread = new Thread(() -> keepConnected(started), "ratelimit-redis-link");
        thread.setDaemon(true);
        thread.start();
        return started.firstAttempt;
    }

    /** Returns a future that completes when the link's thread is done. */
    CompletableFuture<Void> stop() {
        run.closing.complete(null);
        return run.closed;
    }

    /** The way to Redis, or null during an outage. */
    @Nullable
    Batcher batcher() {
        Batcher current = batcher;
        return current != null && current.session().isOpen() ? current : null;
    }

    <T> CompletableFuture<T> withSession(Function<Session, CompletableFuture<T>> work) {
        Batcher current = batcher();
        return current == null ? unavailable() : work.apply(current.session());
    }

    <T> CompletableFuture<T> unavailable() {
        return CompletableFuture.failedFuture(new StoreUnavailableException(name + " is unavailable", null));
    }

    int instances() {
        return heartbeat.instances();
    }

    long outages() {
        return outages;
    }

    private void keepConnected(Run run) {
        while (!run.closing.isDone()) {
            long began = System.nanoTime();
            try (ScriptConnection connection = settings.connector().connect(layout.probe())) {
                serve(run, new Session(connection, settings.alarms(), settings.timeout()));
            } catch (RuntimeException | Error e) {
                // Even after an Error: were this thread to end, the outage would be silent and last for ever.
                if (!run.closing.isDone()) {
                    beginOutage(e);
                }
            }
            run.firstAttempt.complete(null);
            // A connection that had lasted is replaced at once; attempts that keep failing are spaced out.
            waitFor(run.closing, RETRY_PAUSE.minusNanos(System.nanoTime() - began));
        }
        run.closed.complete(null);
    }

    private void serve(Run run, Session session) {
        try {
            probe(session);
            heartbeat.connected(session);
            Batcher opened = new Batcher(session, layout, settings);
            endOutage();
            batcher = opened;
            run.firstAttempt.complete(null);
            CompletableFuture<Object> over = CompletableFuture.anyOf(run.closing, session.end());
            while (!waitFor(over, heartbeat.interval())) {
                heartbeat.beat(session);
            }
            if (!session.isOpen()) {
                throw new CompletionException(session.end().join());
            }
            // Refunds that are still queued go first.
            opened.flush(settings.timeout()).join();
            heartbeat.leave(session);
        } finally {
            batcher = null;
            session.fail(new StoreUnavailableException("the connection was closed", null));
        }
    }

    /** A cluster refuses two keys, one of them missing, while their slot moves: a long move is then one outage. */
    private void probe(Session session) {
        Duration within = FIRST_CALL.compareTo(settings.timeout()) > 0 ? FIRST_CALL : settings.timeout();
        session.call(Script.PROBE, new byte[0], within, layout.probe(), layout.instances())
                .join();
        Batch nothing = new Batch(List.of(), layout);
        session.call(Script.DECIDE, nothing.argument(settings.clock()), within, nothing.keys())
                .join();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the link's thread writes it.
    private void beginOutage(Throwable cause) {
        if (outageBeganNanos == null) {
            outageBeganNanos = System.nanoTime();
            outages++;
            LOG.log(
                    Level.WARNING,
                    name + " is unavailable, so policies follow their on-outage: " + Failures.describe(cause));
        }
        LOG.log(Level.DEBUG, () -> name + " could not be used", cause);
    }

    private void endOutage() {
        Long began = outageBeganNanos;
        if (began != null) {
            long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
            outageBeganNanos = null;
            LOG.log(Level.INFO, name + " is back after " + millis + " ms, and limits are exact again");
        }
    }

    /** Says whether the event happened in time. Only closing ends a link, so an interrupt just cuts the wait short. */
    private static boolean waitFor(CompletableFuture<?> event, Duration atMost) {
        try {
            event.get(atMost.toNanos(), TimeUnit.NANOSECONDS);
            return true;
        } catch (TimeoutException | InterruptedException e) {
            return false;
        } catch (ExecutionException e) {
            throw new CompletionException(e.getCause());
        }
    }
}
