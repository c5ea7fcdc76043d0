package dev.ratelimit.spring.policy;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.InvalidPolicyException;
import dev.ratelimit.Mode;
import dev.ratelimit.Reservation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** One stage of an {@link Admission} on its way: it reserves the pending charges, and waits for their turn. */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its outcome to this future.
final class PendingDecision extends CompletableFuture<Decision> {
    /** Each policy's max-wait is what bounds a wait. */
    static final Duration ANY_WAIT = Duration.ofDays(366);

    /** The most that the limiter takes in one step. */
    static final int MAX_CHARGES = 100;

    /** A timer fires about this late, so a turn that is nearer is kept better by not waiting. */
    private static final Duration TIMER_SLACK = Duration.ofNanos(50_000);

    private static final long HANG_UP_POLL_MILLIS = 500;

    private final Admission admission;
    private final WaitingRoom room;
    private final boolean last;
    private final Executor executor;
    private final Duration longestWait;
    private volatile @Nullable BooleanSupplier unwatchedHangUp;
    private volatile @Nullable Future<?> awaited;
    private volatile WaitingRoom.@Nullable Place place;
    private volatile boolean mayWait;

    PendingDecision(Admission admission, boolean last, Executor executor, @Nullable BooleanSupplier hungUp) {
        this.admission = admission;
        this.room = admission.shared.waitingRoom;
        this.last = last;
        this.longestWait = admission.longestWait();
        this.mayWait = !longestWait.isZero();
        this.executor = executor;
        this.unwatchedHangUp = hungUp;
    }

    void reserve() {
        List<PolicyCharge> due = admission.due(last);
        List<PolicyCharge> step = due.size() > MAX_CHARGES ? due.subList(0, MAX_CHARGES) : due;
        boolean confirms = last && step.size() == due.size();
        List<Charge> charges = new ArrayList<>(step.size());
        step.forEach(charge -> charges.add(charge.charge));
        PolicyCharge queued = queuedFor(step);
        CompletableFuture<Decision> reservation;
        try {
            reservation = admission.limiter.reserveAsync(new Reservation(
                    admission.decision(),
                    charges,
                    queued == null ? Duration.ZERO : longestWait,
                    confirms,
                    () -> mayWait
                            && !step.isEmpty()
                            && (queued != null ? waitForTurn(queued) : waitForHolds(step.get(0))),
                    executor,
                    admission::routeName,
                    admission.placeWait(),
                    admission.expectsRevision() ? admission::announceLater : Runnable::run));
        } catch (RuntimeException e) {
            reservation = failedFuture(e);
        }
        awaited = reservation;
        reservation.whenComplete((decision, thrown) -> {
            if (thrown == null) {
                admission.reserved(step, decision, confirms);
                awaitTurn(decision, queued, step.size() < due.size());
            } else if (!(thrown instanceof CancellationException)) {
                recover(thrown, step);
            }
        });
    }

    @Override
    public boolean cancel(boolean mayInterrupt) {
        boolean cancelled = super.cancel(mayInterrupt);
        if (cancelled) {
            stopWaiting();
            leave();
            admission.abandon();
        }
        return cancelled;
    }

    /** The charge that may queue for a turn, if there is one and the waiting room could take it. */
    private @Nullable PolicyCharge queuedFor(List<PolicyCharge> step) {
        PolicyCharge queued = null;
        for (PolicyCharge charge : step) {
            if (!charge.policy.maxWait().isZero()
                    && (queued == null || queued.policy.isGlobal())
                    && admission.limiter.modeOf(charge.policy.name()) == Mode.ENFORCE) {
                queued = charge;
            }
        }
        if (queued == null || !mayWait) {
            return null;
        }
        // Most requests turn out not to wait, so nobody is evicted yet.
        place = room.tryEnter(queued.policy, queued.waiter, this::evicted);
        return place != null || room.hasPlaceFor(queued.policy, queued.waiter) ? queued : null;
    }

    private void awaitTurn(Decision decision, @Nullable PolicyCharge queued, boolean more) {
        if (isDone()) {
            leave();
            admission.abandon();
        } else if (queued == null || !decision.allowed() || decision.delay().compareTo(TIMER_SLACK) < 0) {
            proceed(decision, more);
        } else if (waitForTurn(queued)) {
            CompletableFuture<Decision> turn = new CompletableFuture<>();
            awaited = turn;
            turn.thenRunAsync(() -> proceed(decision, more), executor);
            turn.completeOnTimeout(decision, decision.delay().toNanos(), TimeUnit.NANOSECONDS);
        } else {
            reserveWithoutWaiting();
        }
    }

    private void proceed(Decision decision, boolean more) {
        leave();
        if (more && decision.allowed()) {
            reserve();
        } else {
            complete(decision);
        }
    }

    private void recover(Throwable thrown, List<PolicyCharge> step) {
        leave();
        if (NestedExceptionUtils.getMostSpecificCause(thrown) instanceof InvalidPolicyException
                && step.stream().anyMatch(PolicyCharge::repairOwnLimits)) {
            reserve();
        } else {
            admission.abandon();
            completeExceptionally(thrown);
        }
    }

    private boolean waitForTurn(PolicyCharge charge) {
        return waitIn(place != null ? place : room.enter(charge.policy, charge.waiter, false, this::evicted));
    }

    private boolean waitForHolds(PolicyCharge charge) {
        Caller waiter = Objects.requireNonNullElse(admission.holdWaiter(), charge.waiter);
        return waitIn(admission.shared.holdsRoom.enter(charge.policy, waiter, true, this::evicted));
    }

    /** Returns whether it may wait, which takes a place. */
    private boolean waitIn(WaitingRoom.@Nullable Place taken) {
        place = taken;
        if (isDone()) {
            leave();
        }
        BooleanSupplier hungUp = unwatchedHangUp;
        if (place != null && hungUp != null) {
            unwatchedHangUp = null;
            poll(hungUp);
        }
        return place != null;
    }

    private void poll(BooleanSupplier hungUp) {
        delayedExecutor(HANG_UP_POLL_MILLIS, TimeUnit.MILLISECONDS, executor).execute(() -> {
            if (!isDone() && hungUp.getAsBoolean()) {
                cancel(false);
            } else if (!isDone()) {
                poll(hungUp);
            }
        });
    }

    private void evicted() {
        executor.execute(() -> {
            if (stopWaiting()) {
                reserveWithoutWaiting();
            }
        });
    }

    /** Asks again, which gives the refusal and retry time that a request without a place gets. */
    private void reserveWithoutWaiting() {
        mayWait = false;
        leave();
        admission.refund();
        reserve();
    }

    /** Returns false if the wait had ended already. */
    private boolean stopWaiting() {
        Future<?> wait = awaited;
        return wait != null && !wait.isDone() && wait.cancel(false);
    }

    private void leave() {
        WaitingRoom.Place left = place;
        if (left != null) {
            place = null;
            left.room().leave(left);
        }
    }
}
