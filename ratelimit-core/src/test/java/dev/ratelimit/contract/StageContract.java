package dev.ratelimit.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Policy;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Charges that are held until a later stage has admitted the request. */
interface StageContract extends Contract {
    private Timeline addressAndUser(Algorithm algorithm) {
        return timeline(
                api(algorithm, "2/h").ban(Timeline.time("1d")),
                Policy.named("user").limit("1/h"));
    }

    @EveryCountingAlgorithm
    default void tokensThatALaterStageRefundsBanNobody(Algorithm algorithm) {
        Timeline t = addressAndUser(algorithm);
        Timeline address = t.on("api");
        t.on("user").ask(1).admitted();
        Verdict first = address.earlyStage(1).admitted();
        Verdict second = address.earlyStage(1).admitted();

        address.ask(1).refusedFor("1s").banned(false);

        t.on("user").reserve(first.decision(), 1).refused();
        t.on("user").reserve(second.decision(), 1).refused();
        address.hasLeft(2);
    }

    @Test
    default void aCallerWhoOwesMoreThanIsHeldIsToldTheWholeWait() {
        Timeline t = timeline(api(Algorithm.SLIDING_LOG, "100/h"));
        t.earlyStage(1).admitted();
        t.ask(1).settle(500);

        t.ask(1).refusedFor("1h");
    }

    @Test
    default void nobodyWaitsForALeakyBucketsTurnsToComeBack() {
        Timeline t = timeline(api(Algorithm.LEAKY_BUCKET, "1/h").maxWait(Duration.ZERO));
        t.earlyStage(1).admitted();
        AtomicBoolean waited = new AtomicBoolean();

        assertThat(t.waitingForHolds(Decision.unlimited(), () -> waited.set(true))
                        .join()
                        .retryAfter())
                .isEqualTo(Duration.ofHours(1));
        assertThat(waited).isFalse();
    }

    @Test
    default void theLastStageOrTheEndMakesThemCount() {
        Timeline t = addressAndUser(Algorithm.SLIDING_LOG);
        t.on("user").reserve(t.on("api").earlyStage(1).decision(), 1).admitted();
        t.on("api").earlyStage(1).ends(Ending.FAILURE);

        t.on("api").ask(1).refusedFor("1d").banned(true);
    }

    @Test
    default void aHoldThatLapsesLeavesTheChargeAndALateRefundStillCounts() {
        Timeline t = addressAndUser(Algorithm.SLIDING_LOG).on("api");
        Verdict slow = t.earlyStage(2).admitted();

        t.after("12s").peek().refusedFor("1h -12s");
        slow.refund();
        t.hasLeft(2);
    }

    @Test
    default void aRequestWaitsForHeldTokensAndCancellingItRefundsItsEarlierSteps() {
        Timeline t = addressAndUser(Algorithm.TOKEN_BUCKET);
        Verdict holder = t.on("api").earlyStage(2).admitted();
        Decision earlier = t.on("user").earlyStage(1).decision();
        Semaphore waiting = new Semaphore(0);

        CompletableFuture<Decision> patient = t.on("api").waitingForHolds(Decision.unlimited(), waiting::release);
        CompletableFuture<Decision> leaves = t.on("api").waitingForHolds(earlier, waiting::release);
        waiting.acquireUninterruptibly(2);
        leaves.cancel(false);
        holder.refund();

        assertThat(patient.join().allowed()).isTrue();
        Waits.eventually().untilAsserted(() -> t.on("user").hasLeft(1).on("api").hasLeft(1));
        assertThat(waiting.availablePermits()).isZero();
    }
}
