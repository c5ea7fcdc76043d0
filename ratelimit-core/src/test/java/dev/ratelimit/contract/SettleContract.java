package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Count;
import dev.ratelimit.Policy;
import dev.ratelimit.testing.Crowd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Costs that are known late: refunds and debts. */
interface SettleContract extends Contract {
    @EveryCountingAlgorithm
    default void settlingRefundsOrChargesTheDifference(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "100/min");
        t.ask(50).settle(20);
        t.hasLeft(80);
        t.ask(10).settle(35);
        t.hasLeft(45);
        t.ask(0).settle(5);
        t.hasLeft(40);
    }

    @EveryCountingAlgorithm
    default void noCorrectionIsAppliedTwice(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "100/min");
        t.ask(30).admitted();
        Verdict verdict = t.ask(50).settle(20).settle(20);
        t.hasLeft(50);
        verdict.settle(25);
        t.hasLeft(45);
        verdict.refund().refund().settle(90);
        t.hasLeft(70);
    }

    @EveryAlgorithm
    default void aRefusalOrAPeekHasNothingToCorrect(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "10/min");
        t.peek().settle(10);
        t.ask(10).admitted();
        t.ask(10).refused().settle(0).refund();
        t.ask(1).refused();
    }

    @EveryAlgorithm
    default void aRefundLetsARefusedCallerInAtOnce(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "10/min");
        Verdict all = t.ask(10).admitted();
        t.ask(10).refused();
        all.refund();
        t.ask(10).admitted();
    }

    @EveryAlgorithm
    default void aRefundOfWhatHasLapsedCreatesNoTokens(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "10/min");
        Verdict old = t.ask(10).admitted();
        t.after("2min").ask(10).admitted();
        old.refund();
        t.ask(1).refused();
    }

    @Test
    default void aRefundNeverOverfillsABucket() {
        Timeline t = timeline(TOKEN_BUCKET, "10/10s");
        Verdict all = t.ask(10).admitted();
        t.after("6.5s");
        all.refund();
        t.ask(10).admitted();
        t.ask(1).refusedFor("1s");
    }

    @Test
    default void sinceABucketWasLastFullRealCostsTotalItsSizePlusItsRefill() {
        Timeline t = timeline(TOKEN_BUCKET, "10/10s");
        Verdict estimate = t.ask(10).admitted();
        t.after("9s").admitsExactly(9);
        estimate.settle(2);
        t.admitsExactly(8);
    }

    @Test
    default void aDebtInALaterWindowIsNotTakenBack() {
        Timeline t = timeline(FIXED_WINDOW, "10/min");
        Verdict old = t.ask(1).admitted();
        t.after("1min");
        old.settle(8).settle(1);
        t.hasLeft(3);
    }

    @Test
    default void aRefundFollowsItsChargeIntoTheSlidingWindowsPast() {
        Timeline t = timeline(SLIDING_WINDOW, "100/min");
        Verdict early = t.ask(80).admitted();
        t.after("90s").ask(10).left(50);
        early.settle(20);
        t.hasLeft(80);
    }

    @Test
    default void aRefundComesOffItsOwnEntryInTheSlidingLog() {
        Timeline t = timeline(SLIDING_LOG, "10/min");
        t.ask(2).admitted();
        Verdict middle = t.after("10s").ask(5);
        t.after("10s").ask(3).left(0);
        middle.settle(1);
        t.ask(4).admitted().left(0);
        t.ask(3).refusedFor("50s");
        t.ask(4).refusedFor("60s");
    }

    @ParameterizedTest
    @CsvSource({
        "TOKEN_BUCKET, 126s",
        "LEAKY_BUCKET, 180s",
        "FIXED_WINDOW, 60s",
        "SLIDING_LOG, 60s",
        "SLIDING_WINDOW, 66s"
    })
    default void aDebtPastTheLimitDelaysLaterRequests(Algorithm algorithm, String wait) {
        Timeline t = timeline(algorithm, "10/min");
        t.ask(1).settle(30);
        t.ask(1).refusedFor(wait).left(0);
        t.after(wait + " -1us").ask(1).refusedFor("1us");
        t.after("1us").ask(1).admitted();
    }

    @EveryCountingAlgorithm
    default void aLateDebtIsOwedNow(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "10/min");
        Verdict old = t.ask(1).admitted();
        t.after("1h");
        old.settle(8);
        t.hasLeft(3);
    }

    @Test
    default void aBucketsDebtIsCappedAtTenYears() {
        Timeline t = timeline(TOKEN_BUCKET, "1/day");
        t.ask(1).settle(Long.MAX_VALUE);
        t.ask(1).refusedFor("3653d");
    }

    @Test
    default void settlingTouchesOnlyPoliciesThatCountCost() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "100/min"),
                Policy.named("calls").limit("10/min").count(Count.REQUESTS));
        t.ask(50).settle(0);
        t.on("api").hasLeft(100).on("calls").hasLeft(9);
    }

    @Test
    default void settlingCanNameOnePolicy() {
        Timeline t =
                timeline(api(TOKEN_BUCKET, "100/min"), Policy.named("output").limit("100/min"));
        t.limiter().settle(t.ask(10).decision(), "output", 60);
        t.on("api").hasLeft(90).on("output").hasLeft(40);
    }

    @Test
    default void manyThreadsSettlingOneDecisionRefundItOnce() {
        Timeline t = timeline(TOKEN_BUCKET, "100/min");
        t.ask(40).admitted();
        Verdict verdict = t.ask(50).admitted();
        Crowd.run(8, i -> verdict.settle(45));
        t.hasLeft(15);
    }
}
