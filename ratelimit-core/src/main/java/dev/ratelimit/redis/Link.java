package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one shard connected, on a thread of its own. It probes each new connection before requests may use it, beats
 * once a second, and logs when an outage begins and ends.
 */
final class Link {
    private static final System.Logger LOG = System.getLogger(RedisStore.class.getName());
    private static final Duration BEAT = Duration.ofSeconds(1);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(400);

    /** A JVM's first call loads many classes, which a short timeout would take for an outage. */
    private static final Duration FIRST_CALL = Duration.ofSeconds(2);

    private final String name;
    private final KeyLayout layout;
    private final ShardSettings settings;
    private final RollCall rollCall;
    private final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
    private final CompletableFuture<Void> closing = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile @Nullable Batcher batcher;
    private volatile long outages;
    private @Nullable Long outageBeganNanos;

    Link(String name, KeyLayout layout, ShardSettings settings) {
        this.name = name;
        this.layout = layout;
        this.settings = settings;
        this.rollCall = new RollCall(layout);
    }

    /** Returns a future that completes when the first connection has been made or has failed. */
    CompletableFuture<Void> start(Consumer<Session> onBeat) {
        Thread thread = new Thread(() -> run(onBeat), "ratelimit-redis-link");
        thread.setDaemon(true);
        thread.start();
        return firstAttempt;
    }

    /** Returns a future that completes when the link's thread is done. */
    CompletableFuture<Void> stop() {
        closing.complete(null);
        return closed;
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
        return rollCall.instances();
    }

    long outages() {
        return outages;
    }

    private void run(Consumer<Session> onBeat) {
        try {
            while (!closing.isDone()) {
                long began = System.nanoTime();
                try (ScriptConnection connection = settings.connector().connect(layout.probe())) {
                    serve(new Session(connection, settings.alarms(), settings.timeout()), onBeat);
                } catch (RuntimeException e) {
                    beginOutage(e);
                }
                firstAttempt.complete(null);
                // A connection that had lasted is replaced at once; attempts that keep failing are spaced out.
                waitFor(closing, RETRY_PAUSE.minusNanos(System.nanoTime() - began));
            }
        } finally {
            closed.complete(null);
        }
    }

    private void serve(Session session, Consumer<Session> onBeat) {
        try {
            probe(session);
            beat(session, onBeat);
            Batcher opened = new Batcher(session, layout, settings.clock(), settings.listener());
            endOutage();
            batcher = opened;
            firstAttempt.complete(null);
            CompletableFuture<Object> over = CompletableFuture.anyOf(closing, session.end());
            while (!waitFor(over, BEAT)) {
                beat(session, onBeat);
            }
            if (!session.isOpen()) {
                throw new CompletionException(session.end().join());
            }
            // Refunds that are still queued go first.
            opened.flush(settings.timeout()).join();
            rollCall.leave(session);
        } finally {
            batcher = null;
            session.fail(new StoreUnavailableException("the connection was closed", null));
        }
    }

    private void probe(Session session) {
        Duration within = FIRST_CALL.compareTo(settings.timeout()) > 0 ? FIRST_CALL : settings.timeout();
        session.call(Script.PROBE, new byte[0], within, layout.probe()).join();
        Batch nothing = new Batch(List.of(), layout);
        session.call(Script.DECIDE, nothing.argument(settings.clock()), within, nothing.keys())
                .join();
    }

    private void beat(Session session, Consumer<Session> onBeat) {
        rollCall.answer(session);
        onBeat.accept(session);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the link's thread writes it.
    private void beginOutage(Throwable cause) {
        if (outageBeganNanos == null && !closing.isDone()) {
            outageBeganNanos = System.nanoTime();
            outages++;
            LOG.log(Level.WARNING, name + " is unavailable, so policies follow their on-outage: " + describe(cause));
        }
        LOG.log(Level.DEBUG, () -> name + " could not be used", cause);
    }

    private void endOutage() {
        if (outageBeganNanos != null) {
            long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - outageBeganNanos);
            outageBeganNanos = null;
            LOG.log(Level.INFO, name + " is back after " + millis + " ms, and limits are exact again");
        }
    }

    private static String describe(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(cause -> !(cause instanceof CompletionException))
                .map(cause -> Objects.requireNonNullElse(
                        cause.getMessage(), cause.getClass().getSimpleName()))
                .distinct()
                .collect(Collectors.joining(": "))
                .replaceAll("\\s+", " ");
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
