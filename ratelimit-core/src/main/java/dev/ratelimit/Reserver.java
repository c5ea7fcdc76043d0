package dev.ratelimit;

import dev.ratelimit.store.ChargeResult;
import dev.ratelimit.text.Durations;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Decides a request's steps: waits for tokens and places that others hold, and refunds or confirms the earlier steps.
 */
final class Reserver {
    private static final long LONGEST_WAIT_FOR_HOLDS_MICROS = 5_000_000;

    /** Sixty slow logins pass a limit of five in twelve rounds, so a wait goes on while others' waits succeed. */
    private static final long LONGEST_MOVING_WAIT_MICROS = 30_000_000;

    private static final int SLOTS = 1024;

    // Most holds end within a few round trips, so a waiting request first asks again soon, and then less often.
    private static final long FIRST_BACK_OFF_MICROS = 2_000;
    private static final long LONGEST_BACK_OFF_MICROS = 100_000;

    private final Decider decider;
    private final Corrections corrections;
    private final HoldRenewer renewer;
    private final long origin = System.nanoTime();

    /** When a wait last ended in admission, by a hash of the budget. A collision only lets a request wait longer. */
    private final AtomicLongArray movedAtMicros = new AtomicLongArray(SLOTS);

    Reserver(Decider decider, Corrections corrections, HoldRenewer renewer) {
        this.decider = decider;
        this.corrections = corrections;
        this.renewer = renewer;
    }

    CompletableFuture<Decision> reserve(Reservation step) {
        if (!step.earlier().allowed()) {
            throw new IllegalArgumentException("A refused request has no next step");
        }
        Tries tries = new Tries(step);
        tries.next();
        return tries.result;
    }

    private static boolean isPause(ChargeResult refusal) {
        return refusal.banLeftMicros() > 0 && refusal.charge().policy().isPausable();
    }

    private static int slotOf(ChargeResult result) {
        return (31 * result.charge().policy().id().hashCode()
                        + result.charge().caller().hashCode())
                & (SLOTS - 1);
    }

    private long nowMicros() {
        return (System.nanoTime() - origin) / 1000;
    }

    /** One step's tries, until it is admitted or finally refused. */
    private final class Tries {
        final CompletableFuture<Decision> result = new CompletableFuture<>();
        private final Reservation step;
        private long backOffMicros;
        private long firstRefusedNanos;

        /** The shortest max-wait of the step's policies that have one, as of the first refusal. */
        private long maxWaitMicros;

        Tries(Reservation step) {
            this.step = step;
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The last stage passes any failure on.
        void next() {
            Decider.Purpose purpose = step.last() ? Decider.Purpose.WORK : Decider.Purpose.EARLY_STAGE;
            decider.decide(step.charges(), purpose, maxWaitLeft(), step.earlier(), step.executor())
                    .thenAccept(this::decided)
                    .exceptionally(this::failed);
        }

        /**
         * The time that has been waited counts against the max-wait, so that a turn taken afterwards is within it too.
         */
        private Duration maxWaitLeft() {
            return backOffMicros == 0 || maxWaitMicros == 0
                    ? step.maxWait()
                    : Durations.ofMicros(Math.max(1, maxWaitMicros - (System.nanoTime() - firstRefusedNanos) / 1000));
        }

        private void decided(Decision last) {
            long waitMicros = last.allowed() || result.isDone() ? 0 : mayStillWaitMicros(last);
            if (waitMicros > 0) {
                tryAgainWithin(waitMicros, last);
                return;
            }
            Decision decision = backOffMicros > 0 ? last.afterWaiting() : last;
            if (backOffMicros > 0 && last.allowed()) {
                last.results().forEach(each -> movedAtMicros.set(slotOf(each), nowMicros()));
            }
            if (!decision.allowed()) {
                corrections.apply(step.earlier(), Receipts::refund);
            } else if (step.last() && step.earlier() != Decision.unlimited()) {
                corrections.apply(step.earlier(), Receipts::confirm);
            }
            if (decision.tookHolds()) {
                renewer.watch(decision.receipts());
            }
            if (!result.isDone()) {
                Executor announcer = decision.allowed() ? step.announcer() : Runnable::run;
                announcer.execute(() -> decider.announce(decision, step.route()));
            }
            if (!result.complete(decision)) {
                corrections.apply(decision, Receipts::refund);
            }
        }

        /** Zero unless waiting may help with every policy that refuses. */
        private long mayStillWaitMicros(Decision refusal) {
            long waitedMicros = backOffMicros == 0 ? 0 : (System.nanoTime() - firstRefusedNanos) / 1000;
            long left = Long.MAX_VALUE;
            for (ChargeResult each : refusal.results()) {
                left = each.vetoes() ? Math.min(left, mayStillWaitMicros(each, waitedMicros)) : left;
            }
            if (left > 0 && backOffMicros == 0) {
                firstRefusedNanos = System.nanoTime();
                maxWaitMicros = refusal.results().stream()
                        .mapToLong(each -> each.charge().maxWaitMicros())
                        .filter(micros -> micros > 0)
                        .min()
                        .orElse(0);
                return step.mayWaitForHolds().getAsBoolean() ? left : 0;
            }
            return left;
        }

        private long mayStillWaitMicros(ChargeResult refusal, long waitedMicros) {
            // The last try was given what was left, and one microsecond if nothing was.
            long maxWaitLeft = refusal.charge().maxWaitMicros() - 1;
            if (isPause(refusal)) {
                return refusal.retryMicros() <= maxWaitLeft ? maxWaitLeft : 0;
            }
            if (refusal.source() == ChargeResult.Source.UNAVAILABLE || refusal.certainRetryMicros() > 0) {
                return 0;
            }
            if (refusal.lacksPlace()) {
                return Math.max(maxWaitLeft, TimeUnit.MICROSECONDS.convert(step.placeWait()) - waitedMicros);
            }
            long stillMicros = Math.min(waitedMicros, nowMicros() - movedAtMicros.get(slotOf(refusal)));
            return Math.min(LONGEST_WAIT_FOR_HOLDS_MICROS - stillMicros, LONGEST_MOVING_WAIT_MICROS - waitedMicros);
        }

        /** Unless a budget is paused, the time is partly random, so that requests do not all return together. */
        @SuppressWarnings("FutureReturnValueIgnored") // As above.
        private void tryAgainWithin(long atMostMicros, Decision refusal) {
            backOffMicros = Math.min(Math.max(FIRST_BACK_OFF_MICROS, 2 * backOffMicros), LONGEST_BACK_OFF_MICROS);
            long sleep = refusal.results().stream()
                    .filter(each -> each.vetoes() && isPause(each))
                    .mapToLong(ChargeResult::banLeftMicros)
                    .max()
                    .orElse(Math.min(
                            ThreadLocalRandom.current().nextLong(backOffMicros / 2, backOffMicros), atMostMicros));
            new CompletableFuture<Boolean>()
                    .completeOnTimeout(true, sleep, TimeUnit.MICROSECONDS)
                    .thenRunAsync(this::nextUnlessCancelled, step.executor())
                    .exceptionally(this::failed);
        }

        private void nextUnlessCancelled() {
            if (result.isDone()) {
                corrections.apply(step.earlier(), Receipts::refund);
            } else {
                next();
            }
        }

        private @Nullable Void failed(Throwable failure) {
            corrections.apply(step.earlier(), Receipts::refund);
            result.completeExceptionally(failure);
            return null;
        }
    }
}
