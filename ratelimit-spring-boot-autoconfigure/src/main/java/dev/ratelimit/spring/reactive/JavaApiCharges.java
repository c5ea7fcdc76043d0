package dev.ratelimit.spring.reactive;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.policy.Admission;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A charge that a handler makes through the Java API outdates the headers of its request. On WebFlux a thread does not
 * tell which request that is. So such charges are counted by budget, and a request looks whether the counts of its own
 * budgets have moved. Budgets share counters, which at worst has a request's headers refreshed for nothing.
 */
final class JavaApiCharges implements DecisionListener {
    private static final int COUNTERS = 4096;

    private final AtomicLongArray counts = new AtomicLongArray(COUNTERS);

    /** The request that this thread is deciding on. Any other decision is the application's. */
    @SuppressWarnings("ThreadLocalUsage")
    private final ThreadLocal<@Nullable Watch> deciding = new ThreadLocal<>();

    private record Seen(Policy policy, int counter, long count) {}

    @Override
    public void decided(Policy policy, Caller caller, Outcome outcome) {
        int counter = Math.floorMod(
                31 * policy.name().hashCode()
                        + (policy.isGlobal() ? 0 : caller.id().hashCode()),
                COUNTERS);
        Watch watch = deciding.get();
        if (watch == null) {
            counts.incrementAndGet(counter);
        } else {
            watch.budgets.add(new Seen(policy, counter, counts.get(counter)));
        }
    }

    Watch watch() {
        return new Watch();
    }

    /** One request's budgets. */
    final class Watch {
        private final Queue<Seen> budgets = new ConcurrentLinkedQueue<>();

        /**
         * Makes a decision of the request's own, and goes on with it: at once if it is made already. Its listeners run
         * on this thread, or on the executor that it is given.
         */
        <T> Mono<T> decide(
                Function<Executor, CompletableFuture<Decision>> decision,
                Executor executor,
                Function<Decision, Mono<T>> next) {
            CompletableFuture<Decision> pending;
            deciding.set(this);
            try {
                pending = decision.apply(task -> executor.execute(() -> run(task)));
            } finally {
                deciding.set(null);
            }
            if (pending.isDone() && !pending.isCompletedExceptionally()) {
                return next.apply(pending.join());
            }
            return Mono.fromFuture(pending).flatMap(made -> {
                // The handler goes on in the task that completed the decision.
                deciding.set(null);
                return next.apply(made);
            });
        }

        void tellOfCharges(Admission admission) {
            for (Seen seen : budgets) {
                if (counts.get(seen.counter) != seen.count) {
                    admission.charged(seen.policy);
                }
            }
        }

        private void run(Runnable task) {
            deciding.set(this);
            try {
                task.run();
            } finally {
                deciding.set(null);
            }
        }
    }
}
