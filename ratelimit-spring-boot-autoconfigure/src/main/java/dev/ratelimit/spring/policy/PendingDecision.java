package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Mode;
import dev.ratelimit.Reservation;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** One stage of an {@link Admission} on its way: reserves the pending charges, then waits for their turn. */
final class PendingDecision {
    /** Each policy's max-wait is what bounds a wait. */
    private static final Duration ANY_WAIT = Duration.ofDays(366);

    private final Admission admission;
    private final Executor executor;

    PendingDecision(Admission admission, Executor executor) {
        this.admission = admission;
        this.executor = executor;
    }

    CompletableFuture<Decision> start() {
        List<Admission.Entry> step = admission.pending();
        WaitingRoom room = admission.shared.waitingRoom;
        Caller waiter = step.stream()
                .filter(entry -> !entry.policy.policy().maxWait().isZero()
                        && admission.limiter.modeOf(entry.policy.name()) == Mode.ENFORCE)
                .min(Comparator.comparing(entry -> entry.policy.policy().isGlobal()))
                .map(entry -> entry.waiter)
                .filter(room::tryEnter)
                .orElse(null);
        List<Charge> charges = step.stream().map(entry -> entry.charge).toList();
        CompletableFuture<Decision> result = admission
                .limiter
                .reserveAsync(new Reservation(
                        admission.decision(),
                        charges,
                        waiter == null ? Duration.ZERO : ANY_WAIT,
                        true,
                        () -> false,
                        executor))
                .thenCompose(decision -> {
                    admission.reserved(step, decision);
                    return decision.delay().isZero()
                            ? CompletableFuture.completedFuture(decision)
                            : CompletableFuture.supplyAsync(
                                    () -> decision,
                                    CompletableFuture.delayedExecutor(
                                            decision.delay().toNanos(), TimeUnit.NANOSECONDS, executor));
                });
        CompletableFuture<Decision> unused = result.whenComplete((decision, cancelled) -> {
            if (waiter != null) {
                room.leave(waiter);
            }
            if (cancelled != null) {
                admission.refund();
            }
        });
        return result;
    }
}
