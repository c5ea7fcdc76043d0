package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Decision;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import org.junit.jupiter.api.Test;

/** Bans. */
interface BanContract extends Contract {
    @EveryAlgorithm
    default void askingPastTheLimitBansAndAskingAgainDoesNotLengthenIt(Algorithm algorithm) {
        Timeline t = timeline(api(algorithm, "1/min").ban(time("1h")));
        t.ask(1).admitted().banned(false);
        t.ask(1).refusedFor("1h").banned(true).wholeIn("1h");
        t.after("10s").ask(1).refusedFor("1h -10s");
        t.after("30min -10s").ask(1).refusedFor("30min").left(0);
        t.as("bob").ask(1).admitted();
        t.after("30min -1us").ask(1).refusedFor("1us");
        t.after("1us").ask(1).admitted().banned(false);
        t.ask(1).refusedFor("1h");
    }

    @Test
    default void aCallerWhoKeepsWithinTheLimitIsNeverBanned() {
        Timeline t = timeline(api(TOKEN_BUCKET, "2/min").ban(time("1h")));
        t.ask(2).admitted();
        t.peek().refusedFor("30s").banned(false);
        t.ask(3).neverFits();
        t.after("30s").ask(1).admitted();
    }

    @Test
    default void aBanShorterThanTheWaitDoesNotStartAgainBeforeThatWaitIsOver() {
        Timeline t = timeline(api(SLIDING_LOG, "1/h").ban(time("10min")));
        t.ask(1).admitted();
        t.ask(1).refusedFor("1h").banned(true);
        t.after("59min").ask(1).refusedFor("1min").banned(false);
        t.after("1min").ask(1).admitted();
    }

    @Test
    default void aBanRefusesFreeRequestsAndOtherPlansAndChargesNothing() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "1/min").plan("pro", "100/h").ban(time("1h")),
                Policy.named("other").limit("5/day"));
        t.on("api").admitsExactly(1);
        t.ask(0).refusedFor("1h");
        t.onPlan("pro").ask(1).refusedFor("1h");
        t.on("other").hasLeft(5);
    }

    @Test
    default void aRefusalByAnotherPolicyDoesNotBan() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "5/min").ban(time("1h")),
                Policy.named("strict").limit("1/s"));
        t.ask(1).admitted();
        t.ask(1).refusedFor("1s");
        t.after("1s").ask(1).admitted();
    }

    @Test
    default void aThrottledCallerIsBannedOnlyPastTheQueue() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/s").maxWait(time("1s")).ban(time("1h")));
        t.ask(1).admitted();
        t.ask(1).refusedFor("1s").banned(false);
        t.reserve(1).heldFor("1s");
        t.reserve(1).refusedFor("1h").banned(true);
    }

    @Test
    default void aPauseClosesABudgetUntilTheLatestTimeAskedForAndAskingPastTheLimitStartsNone() {
        Timeline t = timeline(api(TOKEN_BUCKET, "2/s").pausable().global()).admitsExactly(2);
        t.ask(1).refusedFor("0.5s");

        t.limiter().pause("api", t.caller(), time("1min"));
        t.limiter().pause("api", t.caller(), time("5s"));

        t.ask(1).refusedFor("1min");
        assertThat(t.after("59s")
                        .limiter()
                        .pausedFor("api", t.caller(), Runnable::run)
                        .join())
                .isEqualTo(time("1s"));
        t.after("1s").admitsExactly(2);
    }

    @Test
    default void aReservationWaitsOutAPauseThatEndsWithinItsMaxWait() {
        Timeline t = timeline(api(TOKEN_BUCKET, "2/s").pausable().maxWait(time("10s")));
        t.limiter().pause("api", t.caller(), time("50ms"));

        Decision waited =
                t.waitingForHolds(Decision.unlimited(), () -> t.after("50ms")).join();

        assertThat(waited.outcome()).isEqualTo(Outcome.DELAYED);
        t.limiter().pause("api", t.caller(), time("11s"));
        assertThat(t.waitingForHolds(Decision.unlimited(), () -> {}).join().retryAfter())
                .isEqualTo(time("11s"));
    }

    @Test
    default void theTimeWaitedForAPauseCountsAgainstTheMaxWait() {
        Timeline t = timeline(api(Algorithm.LEAKY_BUCKET, "2/s").pausable().maxWait(time("0.6s")));
        t.limiter().pause("api", t.caller(), time("0.3s"));

        // The turn after the pause is taken, and the next is half a second later.
        Decision late = t.waitingForHolds(
                        Decision.unlimited(), () -> t.after("0.3s").reserve(1).admitted())
                .join();

        assertThat(late.allowed()).isFalse();
    }

    @Test
    default void aResetLiftsABan() {
        Timeline t = timeline(api(TOKEN_BUCKET, "2/min").ban(time("1h"))).admitsExactly(2);
        assertThat(t.limiter().reset("api", "alice")).isTrue();
        t.admitsExactly(2);
        assertThat(t.limiter().resetAll("api")).isTrue();
        t.admitsExactly(2);
    }
}
