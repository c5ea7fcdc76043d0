package dev.ratelimit.redis;

import java.util.concurrent.CompletableFuture;

/** A result that Redis owes by a deadline. */
class Pending<T> extends CompletableFuture<T> {
    final long sinceNanos = System.nanoTime();
    final long deadlineNanos;

    Pending(long nanosLeft) {
        this.deadlineNanos = sinceNanos + nanosLeft;
    }
}
