package dev.ratelimit;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Decides a request's steps: waits for tokens and places that others hold, and refunds or confirms the earlier steps. */
final class Reserver {
    private static final long LONGEST_WAIT_FOR_HOLDS_MICROS = 5_000_000;

    // Most holds end within a few round trips, so a waiting request first asks again soon, and then less often.
    private static final long FIRST_PAUSE_MICROS = 2_000;
    private static final long LONGEST_PAUSE_MICROS = 100_000;

    private final Decider decider;
    private final Corrections corrections;
    private final HoldRenewer renewer;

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

    /** One step's tries, until it is admitted or finally refused. */
    private final class Tries {
        final CompletableFuture<Decision> result = new CompletableFuture<>();
        private final Reservation step;
        private long pauseMicros;
        private long firstRefusedNanos;

        Tries(Reservation step) {
            this.step = step;
        }

        @SuppressWarnings("FutureReturnValueIgnored") // The last stage passes any failure on.
        void next() {
            Decider.Purpose purpose = step.last() ? Decider.Purpose.WORK : Decider.Purpose.EARLY_STAGE;
            decider.decide(step.charges(), purpose, step.maxWait(), step.earlier(), step.executor())
                    .thenAccept(this::decided)
                    .exceptionally(this::failed);
        }

        private void decided(Decision decision) {
            long waitMicros = decision.allowed() || result.isDone() ? 0 : mayStillWaitMicros(decision);
            if (waitMicros > 0) {
                tryAgainWithin(waitMicros);
                return;
            }
            if (!decision.allowed()) {
                corrections.apply(step.earlier(), Receipts::refund);
            } else if (step.last() && step.earlier() != Decision.unlimited()) {
                corrections.apply(step.earlier(), Receipts::confirm);
            }
            if (decision.tookHolds()) {
                renewer.watch(decision.receipts());
            }
            if (result.isDone() || !result.complete(decider.announce(decision, step.route()))) {
                corrections.apply(decision, Receipts::refund);
            }
        }

        private long mayStillWaitMicros(Decision refusal) {
            long longest = refusal.longestWaitForHoldsMicros(LONGEST_WAIT_FOR_HOLDS_MICROS);
            if (longest > 0 && pauseMicros == 0) {
                firstRefusedNanos = System.nanoTime();
                return step.mayWaitForHolds().getAsBoolean() ? longest : 0;
            }
            return longest == 0 ? 0 : longest - (System.nanoTime() - firstRefusedNanos) / 1000;
        }

        /** The pause is partly random, so that requests which were refused together do not all return together. */
        @SuppressWarnings("FutureReturnValueIgnored") // As above.
        private void tryAgainWithin(long atMostMicros) {
            pauseMicros = Math.min(Math.max(FIRST_PAUSE_MICROS, 2 * pauseMicros), LONGEST_PAUSE_MICROS);
            long pause = Math.min(ThreadLocalRandom.current().nextLong(pauseMicros / 2, pauseMicros), atMostMicros);
            new CompletableFuture<Boolean>()
                    .completeOnTimeout(true, pause, TimeUnit.MICROSECONDS)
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
