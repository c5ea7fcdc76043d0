package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.redis.script.Script;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Keeps one shard connected, on a thread of its own, and decides when it is in an outage. A connection that breaks is
 * replaced while requests wait. An outage begins with silence, or when no sound connection can be made.
 */
final class Link {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(250);

    /** Limits must be exact again within 3 s of Redis's return, and Jedis may need two attempts to find a primary. */
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

    /** A JVM's first call loads many classes, which a short timeout would take for an outage. */
    private static final Duration FIRST_CALL = Duration.ofSeconds(2);

    private final KeyLayout layout;
    private final ShardSettings settings;
    private final Heartbeat heartbeat;
    private final Batcher batcher;
    private final Reporter reporter;
    private final Tolerance tolerance;
    private final OutageLog log;
    private Run run = Run.over();

    /** Incomplete while requests wait for a connection, and failed during an outage. */
    private volatile CompletableFuture<Session> ready = new CompletableFuture<>();

    /** Completes with the handshake that requests are waiting for. The new session then judges its own calls. */
    private volatile CompletableFuture<Void> connected = new CompletableFuture<>();

    /** The events of one thread, from a start to a stop. */
    private record Run(CompletableFuture<Void> stopping, CompletableFuture<Void> stopped) {
        static Run over() {
            return new Run(CompletableFuture.completedFuture(null), CompletableFuture.completedFuture(null));
        }
    }

    Link(
            String name,
            KeyLayout layout,
            ShardSettings settings,
            Heartbeat heartbeat,
            Batcher batcher,
            Reporter reporter,
            Tolerance tolerance) {
        this.tolerance = tolerance;
        this.layout = layout;
        this.settings = settings;
        this.heartbeat = heartbeat;
        this.batcher = batcher;
        this.reporter = reporter;
        this.log = new OutageLog(name, System::nanoTime);
    }

    /** Returns a future that completes when the first connection has been made or has failed. */
    synchronized CompletableFuture<Void> start() {
        Run last = run;
        Run started = new Run(new CompletableFuture<>(), new CompletableFuture<>());
        CompletableFuture<Void> firstAttempt = new CompletableFuture<>();
        run = started;
        Thread thread = new Thread(
                () -> {
                    // A stop does not wait for ever, so the last thread may still be about to disconnect.
                    last.stopped.join();
                    keepConnected(started, firstAttempt);
                },
                "ratelimit-redis-link");
        thread.setDaemon(true);
        thread.start();
        return firstAttempt;
    }

    /** Returns a future that completes when the link's thread is done. */
    synchronized CompletableFuture<Void> stop() {
        run.stopping.complete(null);
        return run.stopped;
    }

    /** Fails whatever is asked from now on, also if it was never started. */
    void close() {
        fail(new StoreUnavailableException("the store is closed", null));
    }

    /** Stopping is no outage until a decision has to be made without Redis. */
    void noteDecisionWithoutRedis() {
        if (!log.isInOutage()) {
            synchronized (this) {
                if (!log.isInOutage() && !batcher.isUp()) {
                    log.failed(new StoreUnavailableException("the store is stopped", null));
                }
            }
        }
    }

    /** Lets no request wait any longer for a first connection that has yet to come. */
    synchronized void giveUpWaiting(Duration waited) {
        if (!ready.isDone()) {
            beginOutage(new StoreUnavailableException("no connection within " + waited.toMillis() + " ms", null));
        }
    }

    <T> CompletableFuture<T> withSession(Function<Session, CompletableFuture<T>> work) {
        return ready.thenCompose(work);
    }

    /** Sends a call that does nothing unless one is in flight, so that a silence is found out now. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failure ends the session.
    void check() {
        if (ready.isDone()) {
            ready.thenAccept(session -> {
                if (session.isIdle()) {
                    session.call(Script.DELETE, new byte[0], layout.probe());
                }
            });
        }
    }

    synchronized long outages() {
        return log.outages();
    }

    private void keepConnected(Run current, CompletableFuture<Void> firstAttempt) {
        Duration pause = FIRST_PAUSE;
        boolean reconnects = false;
        while (!current.stopping.isDone()) {
            long began = System.nanoTime();
            boolean requestsWait = reconnects;
            reconnects = false;
            try (ScriptConnection connection = settings.connector().connect(layout.probe())) {
                Session session = new Session(connection, settings.watchdog(), settings.onSlowCall());
                try {
                    connected.complete(null);
                    open(session, requestsWait, !firstAttempt.isDone());
                    firstAttempt.complete(null);
                    reconnects = serve(current, session);
                } finally {
                    session.fail(new StoreUnavailableException("the connection was closed", null));
                }
                pause = System.nanoTime() - began > LONGEST_PAUSE.toNanos() ? FIRST_PAUSE : pause;
            } catch (RuntimeException | Error e) {
                // Even after an Error: were this thread to end, the outage would be silent and last for ever.
                if (!current.stopping.isDone()) {
                    beginOutage(e);
                }
            }
            firstAttempt.complete(null);
            if (!reconnects) {
                // Partly random, so that a fleet does not return to a restarted Redis all at once.
                long nanos = ThreadLocalRandom.current().nextLong(pause.toNanos() / 2, pause.toNanos());
                waitFor(current.stopping, Duration.ofNanos(nanos - (System.nanoTime() - began)));
                pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
            }
        }
        fail(new StoreUnavailableException("the store is stopped", null));
        current.stopped.complete(null);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // What an outage cuts short is sent after the next.
    private void open(Session session, boolean requestsWait, boolean isFirst) {
        Duration timeout = settings.watchdog().timeout();
        // With a pooled client the first call also connects, so it gets longer, unless requests are waiting for it.
        Duration within = requestsWait ? timeout : timeout.multipliedBy(2);
        within = isFirst ? Collections.max(List.of(FIRST_CALL, within)) : within;
        // While a cluster moves a slot it refuses calls with several keys, as decisions are. The probe names two, so
        // that it is refused as well, and a long move is one outage rather than many.
        session.call(Script.PROBE, new byte[0], within, layout.probe(), layout.instances())
                .join();
        batcher.probe(session, within);
        if (requestsWait) {
            heartbeat.reconnected();
        } else {
            heartbeat.connected(session);
        }
        do {
            batcher.recover(session, within);
        } while (!resume(session));
        batcher.sendQueued();
        reporter.catchUp();
    }

    /** Returns false if requests have given up waiting meanwhile, and so have left calls to ask after. */
    private synchronized boolean resume(Session session) {
        if (batcher.hasCallsInDoubt()) {
            return false;
        }
        log.recovered();
        batcher.resume(session);
        if (!ready.complete(session)) {
            ready = CompletableFuture.completedFuture(session);
        }
        return true;
    }

    /** Returns whether requests are now waiting for the next connection. */
    private boolean serve(Run current, Session session) {
        // Requests are waiting, so the watchdog's thread acts on a failure. The thread that found it may hold a
        // balance's monitor, and the link's own may be in the middle of a heartbeat.
        CompletableFuture<Boolean> lost = session.end()
                .thenApplyAsync(
                        cause -> !current.stopping.isDone() && lost(cause),
                        settings.watchdog().thread());
        CompletableFuture<Object> over = CompletableFuture.anyOf(current.stopping, lost);
        try {
            while (!waitFor(over, heartbeat.interval())) {
                heartbeat.beat(session);
            }
            if (session.isOpen()) {
                leave(session);
            }
        } catch (RuntimeException | Error e) {
            session.fail(e);
        }
        return lost.join();
    }

    /** Refunds and reports that are still due go first. */
    private void leave(Session session) {
        // Requests that went on spending ahead would keep the reports from ever being done.
        heartbeat.prepareToLeave();
        CompletableFuture.anyOf(
                        tolerance
                                .reportAll()
                                .thenCompose(sent -> reporter.catchUp())
                                .thenCompose(sent -> batcher.flush()),
                        session.end())
                .join();
        heartbeat.leave(session);
        StoreUnavailableException stopped = new StoreUnavailableException("the store is stopped", null);
        // With no call in flight the receipts are of no more use.
        if (fail(stopped)) {
            byte[][] keys = Stream.concat(Stream.of(layout.probe()), Arrays.stream(batcher.receiptKeys()))
                    .toArray(byte[][]::new);
            session.call(Script.DELETE, new byte[0], keys).join();
        }
        session.fail(stopped);
    }

    private synchronized boolean lost(Throwable cause) {
        Throwable failure = cause instanceof CompletionException && cause.getCause() != null ? cause.getCause() : cause;
        if (failure instanceof StoreUnavailableException || !batcher.awaitConnection()) {
            beginOutage(cause);
            return false;
        }
        ready = new CompletableFuture<>();
        connected = new CompletableFuture<>();
        watchHandshake(CompletableFuture.anyOf(ready, connected), cause);
        return true;
    }

    private void watchHandshake(CompletableFuture<?> over, Throwable cause) {
        Duration timeout = settings.watchdog().timeout();
        AtomicLong silentNanos = new AtomicLong();
        AtomicLong progress = new AtomicLong(settings.connector().handshakeProgress());
        settings.watchdog().watchConnecting(nanos -> {
            long heard = settings.connector().handshakeProgress();
            silentNanos.set(progress.getAndSet(heard) == heard ? silentNanos.get() + nanos : 0);
            synchronized (this) {
                if (!over.isDone() && silentNanos.get() >= timeout.toNanos()) {
                    beginOutage(new StoreUnavailableException(
                            "no new connection within " + timeout.toMillis() + " ms", cause));
                }
                return !over.isDone();
            }
        });
    }

    private synchronized void beginOutage(Throwable cause) {
        log.failed(cause);
        fail(cause);
    }

    /** Returns whether no call is left in doubt. */
    private synchronized boolean fail(Throwable cause) {
        batcher.fail(cause);
        if (!ready.completeExceptionally(cause)) {
            ready = CompletableFuture.failedFuture(cause);
        }
        return !batcher.hasCallsInDoubt();
    }

    /** Says whether the event happened in time. Only stopping ends a link, so an interrupt just cuts the wait short. */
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
