package dev.ratelimit.redis.script;

import java.util.concurrent.CompletableFuture;

/** A result that Redis owes by a deadline. */
public class Pending<T> extends CompletableFuture<T> {
    public final long sinceNanos = System.nanoTime();
    public final long deadlineNanos;

    public Pending(long nanosLeft) {
        this.deadlineNanos = sinceNanos + nanosLeft;
    }
}
