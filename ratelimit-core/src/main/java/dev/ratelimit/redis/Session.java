package dev.ratelimit.redis;

import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.redis.script.Script;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * One connection, until its first error or until a call that it has sent goes unanswered for the timeout. That fails
 * all its calls at once, and nothing is sent on it again, so a silent Redis collects no backlog.
 */
final class Session {
    private static final Executor SOON = CompletableFuture.delayedExecutor(10, TimeUnit.MILLISECONDS, Runnable::run);

    /** A call counts as slow after this part of the timeout. */
    private static final int SLOW_FRACTION = 10;

    private final ScriptConnection connection;
    private final Watchdog watchdog;
    private final Runnable onSlowCall;
    private final CompletableFuture<Throwable> end = new CompletableFuture<>();
    private final Deque<Call> unanswered = new ArrayDeque<>();

    /** Calls beyond those that the connection can have in flight. Their time here is not Redis's. */
    private final Deque<Call> unsent = new ArrayDeque<>();

    private boolean watched;
    private volatile boolean open = true;

    private static final class Call extends CompletableFuture<byte[]> {
        final Script script;
        final byte[][] keys;
        final byte[] argument;
        final Duration timeout;
        long silentNanos;
        volatile long sentNanos;
        volatile boolean sent;
        volatile boolean slotIsMoving;

        Call(Script script, byte[][] keys, byte[] argument, Duration timeout) {
            this.script = script;
            this.keys = keys;
            this.argument = argument;
            this.timeout = timeout;
        }
    }

    Session(ScriptConnection connection, Watchdog watchdog, Runnable onSlowCall) {
        this.connection = connection;
        this.watchdog = watchdog;
        this.onSlowCall = onSlowCall;
    }

    boolean isOpen() {
        return open;
    }

    /** Completes with the cause when the session fails. For silence that is a {@link StoreUnavailableException}. */
    CompletableFuture<Throwable> end() {
        return end;
    }

    int maxCallsInFlight() {
        return connection.maxCallsInFlight();
    }

    synchronized boolean isIdle() {
        return unanswered.isEmpty();
    }

    /** The result completes on the thread that reads the reply. */
    CompletableFuture<byte[]> call(Script script, byte[] argument, byte[]... keys) {
        return call(script, argument, watchdog.timeout(), keys);
    }

    CompletableFuture<byte[]> call(Script script, byte[] argument, Duration timeout, byte[]... keys) {
        Call call = new Call(script, keys, argument, timeout);
        synchronized (this) {
            if (!open) {
                return end.thenCompose(CompletableFuture::failedFuture);
            }
            if (unanswered.size() >= connection.maxCallsInFlight()) {
                unsent.addLast(call);
                return call;
            }
            unanswered.addLast(call);
            if (!watched) {
                watched = true;
                watchdog.watchReplies(this::tick);
            }
        }
        send(call, false);
        return call;
    }

    void fail(Throwable cause) {
        List<Call> abandoned = new ArrayList<>();
        synchronized (this) {
            if (!open) {
                return;
            }
            open = false;
            abandoned.addAll(unanswered);
            abandoned.addAll(unsent);
            unanswered.clear();
            unsent.clear();
        }
        end.complete(cause);
        abandoned.forEach(call -> call.completeExceptionally(cause));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Every failure ends in fail().
    private void send(Call call, boolean withSource) {
        try {
            if (open) {
                CompletionStage<byte[]> reply = withSource
                        ? connection.eval(call.script.source(), call.keys, call.argument)
                        : connection.evalSha(call.script.sha1(), call.keys, call.argument);
                if (!call.sent) {
                    call.sentNanos = System.nanoTime();
                    call.sent = true;
                }
                reply.whenComplete((bytes, failure) -> {
                    if (failure == null) {
                        answered(call, bytes);
                    } else {
                        refused(call, withSource, failure);
                    }
                });
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    private void answered(Call call, byte[] reply) {
        Call next;
        synchronized (this) {
            unanswered.remove(call);
            next = unsent.pollFirst();
            if (next != null) {
                unanswered.addLast(next);
            }
        }
        if (next != null) {
            send(next, false);
        }
        call.complete(reply);
    }

    private void refused(Call call, boolean hadSource, Throwable failure) {
        if (!hadSource && Failures.mention(failure, "NOSCRIPT")) {
            // Redis has answered, so the second trip has a timeout of its own.
            synchronized (this) {
                call.sent = false;
                call.silentNanos = 0;
            }
            send(call, true);
        } else if (Failures.mention(failure, "TRYAGAIN")) {
            // A cluster is moving the slot. The timeout ends the trying.
            call.slotIsMoving = true;
            SOON.execute(() -> send(call, hadSource));
        } else {
            fail(failure);
        }
    }

    private boolean tick(long nanos) {
        Call overdue = null;
        boolean becameSlow = false;
        synchronized (this) {
            watched = !unanswered.isEmpty();
            if (!watched) {
                return false;
            }
            for (Call call : unanswered) {
                if (call.sent) {
                    long slow = call.timeout.toNanos() / SLOW_FRACTION;
                    boolean wasSlow = call.silentNanos >= slow;
                    call.silentNanos += Math.min(nanos, System.nanoTime() - call.sentNanos);
                    becameSlow |= !wasSlow && call.silentNanos >= slow;
                    overdue = call.silentNanos >= call.timeout.toNanos() ? call : overdue;
                }
            }
        }
        if (overdue != null) {
            String moving = overdue.slotIsMoving ? " but TRYAGAIN, as when a slot moves" : "";
            fail(new StoreUnavailableException(
                    "no answer within " + overdue.timeout.toMillis() + " ms" + moving, null));
        } else if (becameSlow) {
            onSlowCall.run();
        }
        return true;
    }
}
