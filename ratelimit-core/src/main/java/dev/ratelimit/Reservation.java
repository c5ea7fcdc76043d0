package dev.ratelimit;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One step of deciding a request whose callers become known in stages, for {@link RateLimiter#reserveAsync}.
 *
 * @param earlier the last step's decision, which admitted; {@link Decision#unlimited} for the first step
 * @param maxWait how long the request can queue for its tokens, within each policy's max-wait
 * @param last false if a later step may still refuse the request. The charges are then held: they start no ban, and
 *     requests that lack only these tokens wait for them. The last step, or {@link RateLimiter#finish}, confirms them.
 * @param mayWaitForHolds asked once, when the request lacks only tokens or a permit that others hold, or finds its
 *     budget paused. If it says yes, the request waits: for tokens until no wait on that budget has succeeded for 5 s,
 *     or 30 s in all, and otherwise up to its max-wait.
 * @param executor after any wait, runs the listeners and completes the result
 * @param route what the request or call is for, such as {@code GET /v1/items/{id}}; only listeners ask for it
 * @param placeWait how long it may wait for a permit under a concurrency limit, even if its max-wait is shorter
 * @param announcer is handed the task of telling the listeners that the step was admitted. It may put that off, and
 *     drop it if the step is refunded to be decided again.
 */
public record Reservation(
        Decision earlier,
        List<Charge> charges,
        Duration maxWait,
        boolean last,
        BooleanSupplier mayWaitForHolds,
        Executor executor,
        Supplier<@Nullable String> route,
        Duration placeWait,
        Executor announcer) {
    static final Supplier<@Nullable String> NO_ROUTE = () -> null;

    /** A step of work that has no route. */
    public Reservation(
            Decision earlier,
            List<Charge> charges,
            Duration maxWait,
            boolean last,
            BooleanSupplier mayWaitForHolds,
            Executor executor) {
        this(earlier, charges, maxWait, last, mayWaitForHolds, executor, NO_ROUTE, Duration.ZERO, Runnable::run);
    }
}
