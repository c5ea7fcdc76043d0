package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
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

    private final ScriptConnection connection;
    private final ScheduledExecutorService alarms;
    private final Duration timeout;
    private final CompletableFuture<Throwable> end = new CompletableFuture<>();

    // One alarm for the earliest deadline costs much less than a timer for each request.
    private final Deque<Pending<?>> owed = new ArrayDeque<>();
    private boolean alarmSet;
    private long alarmNanos;
    private volatile @Nullable Throwable failure;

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
        Pending<byte[]> reply = new Pending<>(System.nanoTime() + within.toNanos());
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
                    fail(e);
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
            alarms.schedule(() -> wake(deadlineNanos), deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
    }

    private void wake(long setFor) {
        if (isOverdue(setFor)) {
            fail(new StoreUnavailableException("no answer within " + timeout.toMillis() + " ms", null));
        }
    }

    private synchronized boolean isOverdue(long setFor) {
        if (!alarmSet || setFor != alarmNanos) {
            return false;
        }
        alarmSet = false;
        owed.removeIf(Pending::isDone);
        long now = System.nanoTime();
        long shortestLeft = owed.stream()
                .mapToLong(result -> result.deadlineNanos - now)
                .min()
                .orElse(Long.MAX_VALUE);
        if (shortestLeft > 0 && !owed.isEmpty()) {
            wakeBy(now + shortestLeft);
        }
        return shortestLeft <= 0;
    }
}
