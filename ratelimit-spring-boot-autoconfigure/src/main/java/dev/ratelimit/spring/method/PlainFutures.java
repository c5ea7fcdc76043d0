package dev.ratelimit.spring.method;

import dev.ratelimit.Ending;
import dev.ratelimit.spring.policy.Call;
import java.lang.ref.WeakReference;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Ends the calls that return a plain {@link Future}, such as an executor's. That takes no callback, so it is polled.
 */
final class PlainFutures {
    private static final Executor NEXT_POLL =
            CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS, Runnable::run);

    private PlainFutures() {}

    /**
     * The future is held weakly, since a task that its executor has discarded never ends, and must not keep its place.
     */
    static void endAfter(Future<?> future, Call call) {
        poll(new WeakReference<>(future), call);
    }

    private static void poll(WeakReference<Future<?>> watched, Call call) {
        Future<?> future = watched.get();
        if (future == null) {
            call.endAs(Ending.UNKNOWN);
        } else if (future.isDone()) {
            end(future, call);
        } else {
            NEXT_POLL.execute(() -> poll(watched, call));
        }
    }

    private static void end(Future<?> done, Call call) {
        try {
            done.get();
            call.end(null);
        } catch (ExecutionException | CancellationException e) {
            call.end(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            call.endAs(Ending.UNKNOWN);
        }
    }
}
