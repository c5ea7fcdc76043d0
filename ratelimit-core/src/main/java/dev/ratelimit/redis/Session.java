package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.script.Pending;
import dev.ratelimit.redis.script.Script;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection, until its first error or missed deadline. That fails all that it owes at once, and nothing is sent
 * on it again, so a silent Redis collects no backlog.
 */
final class Session {
    /** Far more than Redis answers within any sensible timeout; only non-blocking callers can get there. */
    private static final int MAX_OWED = 100_000;

    private static final long TRY_AGAIN_MILLIS = 10;

    /** An alarm this late means that the JVM was paused, and that the answer may be waiting to be read. */
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final ScriptConnection connection;
    private final ScheduledExecutorService alarms;
    private final Duration timeout;
    private final CompletableFuture<Throwable> end = new CompletableFuture<>();

    // One alarm for the earliest deadline costs much less than a timer for each request.
    private final Deque<Pending<?>> owed = new ArrayDeque<>();
    private boolean alarmSet;
    private long alarmNanos;
    private volatile @Nullable Throwable failure;
    private volatile long lastTryAgainNanos = System.nanoTime();

    Session(ScriptConnection connection, ScheduledExecutorService alarms, Duration timeout) {
        this.connection = connection;
        this.alarms = alarms;
        this.timeout = timeout;
    }

    boolean isOpen() {
        return failure == null;
    }

    /** Completes with the cause when the session fails. */
    CompletableFuture<Throwable> end() {
        return end;
    }

    CompletableFuture<byte[]> call(Script script, byte[] argument, byte[]... keys) {
        return call(script, argument, timeout, keys);
    }

    CompletableFuture<byte[]> call(Script script, byte[] argument, Duration within, byte[]... keys) {
        Pending<byte[]> reply = new Pending<>(within.toNanos());
        if (expect(reply)) {
            send(script, keys, argument, reply::complete);
        }
        return reply;
    }

    /** Takes on a result, which then completes by its deadline in any case. Returns false if it has failed already. */
    boolean expect(Pending<?> result) {
        if (!tryToOwe(result)) {
            result.completeExceptionally(
                    fail(new StoreUnavailableException(MAX_OWED + " decisions are waiting for Redis", null)));
            return false;
        }
        return true;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Every failure ends in fail().
    void send(Script script, byte[][] keys, byte[] argument, Consumer<byte[]> onReply) {
        try {
            if (isOpen()) {
                script.run(connection, keys, argument).thenAccept(onReply).exceptionally(e -> {
                    if (Failures.mention(e, "TRYAGAIN")) {
                        // A slot is on the move and nothing ran. The deadlines end the trying.
                        lastTryAgainNanos = System.nanoTime();
                        alarms.schedule(
                                () -> send(script, keys, argument, onReply), TRY_AGAIN_MILLIS, TimeUnit.MILLISECONDS);
                    } else {
                        fail(e);
                    }
                    return null;
                });
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    /** Ends the session, and returns its first failure. */
    Throwable fail(Throwable cause) {
        List<Pending<?>> abandoned;
        synchronized (this) {
            if (failure != null) {
                return failure;
            }
            failure = cause;
            abandoned = new ArrayList<>(owed);
            owed.clear();
        }
        end.complete(cause);
        abandoned.forEach(result -> result.completeExceptionally(cause));
        return cause;
    }

    private synchronized boolean tryToOwe(Pending<?> result) {
        while (!owed.isEmpty() && owed.peekFirst().isDone()) {
            owed.removeFirst();
        }
        if (failure != null || owed.size() >= MAX_OWED) {
            return false;
        }
        owed.addLast(result);
        wakeBy(result.deadlineNanos);
        return true;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // An alarm that was overtaken finds nothing to do.
    private void wakeBy(long deadlineNanos) {
        if (!alarmSet || deadlineNanos - alarmNanos < 0) {
            alarmSet = true;
            alarmNanos = deadlineNanos;
            alarms.schedule(() -> ring(deadlineNanos), deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // As above.
    private void ring(long setFor) {
        if (System.nanoTime() - setFor > PAUSE_NANOS) {
            alarms.schedule(() -> giveUpOnOverdue(setFor), PAUSE_NANOS, TimeUnit.NANOSECONDS);
        } else {
            giveUpOnOverdue(setFor);
        }
    }

    /** A request that spent most of its time elsewhere, as on another shard, says nothing of this server. */
    private void giveUpOnOverdue(long setFor) {
        for (Pending<?> result : overdue(setFor)) {
            long givenNanos = result.deadlineNanos - result.sinceNanos;
            String moving = lastTryAgainNanos - result.sinceNanos > 0 ? " but TRYAGAIN, as when a slot moves" : "";
            Throwable silence =
                    new StoreUnavailableException("no answer within " + timeout.toMillis() + " ms" + moving, null);
            if (givenNanos >= timeout.toNanos() / 2) {
                fail(silence);
                return;
            }
            result.completeExceptionally(silence);
        }
    }

    /** Also sets the alarm for the others. */
    private synchronized List<Pending<?>> overdue(long setFor) {
        if (!alarmSet || setFor != alarmNanos) {
            return List.of();
        }
        alarmSet = false;
        owed.removeIf(Pending::isDone);
        long now = System.nanoTime();
        owed.stream()
                .mapToLong(result -> result.deadlineNanos - now)
                .filter(left -> left > 0)
                .min()
                .ifPresent(left -> wakeBy(now + left));
        return owed.stream().filter(result -> result.deadlineNanos - now <= 0).toList();
    }
}
