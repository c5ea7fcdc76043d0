package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.InvalidPolicyException;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Logs;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plans, a caller's own limits, and limits that a deployment changes. */
interface ChangedLimitContract extends Contract {
    @EveryCountingAlgorithm
    default void anUpgradeAppliesAtOnceAndKeepsUsage(Algorithm algorithm) {
        Timeline t = timeline(api(algorithm, "3/min").plan("pro", "10/min")).admitsExactly(3);
        t.onPlan("pro").admitsExactly(7);
    }

    @EveryCountingAlgorithm
    default void aLoweredLimitAppliesAtOnceAndKeepsUsage(Algorithm algorithm) {
        timeline(algorithm, "10/min").ask(3).admitted();
        timeline(algorithm, "5/min").admitsExactly(2);
    }

    @ParameterizedTest
    @CsvSource({"TOKEN_BUCKET, 6s", "FIXED_WINDOW, 60s", "SLIDING_LOG, 60s", "SLIDING_WINDOW, 66s"})
    default void usageAboveALoweredLimitCountsAsThatLimit(Algorithm algorithm, String wait) {
        timeline(algorithm, "1000/min").ask(1000).admitted();
        Timeline lowered = timeline(algorithm, "10/min");
        lowered.ask(1).refusedFor(wait).left(0);
        lowered.after(wait).ask(1).admitted();
    }

    @Test
    default void aBucketDrainsAtTheOldRateUntilItSeesTheNewOne() {
        timeline(TOKEN_BUCKET, "60/min").ask(60).admitted();
        Timeline faster = timeline(TOKEN_BUCKET, "600/min");
        faster.after("10s").ask(1).left(549).wholeIn("5.1s");
        faster.after("1s").hasLeft(559);
    }

    @Test
    default void aRefusalIsEnoughToMoveABucketToItsNewRate() {
        timeline(TOKEN_BUCKET, "60/min burst 10").ask(10).admitted();
        Timeline slower = timeline(TOKEN_BUCKET, "1/min burst 10");
        slower.ask(1).refusedFor("1min");
        slower.after("1min").admitsExactly(1);
    }

    @Test
    default void aLeakyBucketKeepsItsQueueAtANewRate() {
        timeline(LEAKY_BUCKET, "2/s").reserve(2).heldFor("0s");
        timeline(LEAKY_BUCKET, "4/s").reserve(1).heldFor("500ms");
    }

    @EveryCountingAlgorithm
    default void oldAndNewLimitsTakingTurnsAdmitOnlyTheLarger(Algorithm algorithm) {
        Timeline larger = timeline(algorithm, "20/h");
        Timeline smaller = timeline(algorithm, "5/h");
        long admitted = IntStream.range(0, 100)
                .mapToObj(i -> (i % 2 == 0 ? larger : smaller).after("1100ms").ask(1))
                .filter(verdict -> verdict.decision().allowed())
                .count();
        assertThat(admitted).isEqualTo(20);
    }

    @Test
    default void oldAndNewLimitsTakingTurnsDoNotShortenALeakyBucketsQueue() {
        Timeline faster = timeline(LEAKY_BUCKET, "4/s");
        Timeline slower = timeline(LEAKY_BUCKET, "1/s");
        long admitted = IntStream.range(0, 100)
                .mapToObj(i -> (i % 2 == 0 ? faster : slower).reserve(1))
                .filter(verdict -> verdict.decision().allowed())
                .count();
        assertThat(admitted).isEqualTo(21);
    }

    @Test
    default void usageThatWasSetAsideLapsesWhenTheOldLimitWouldHaveRefilled() {
        Timeline t = timeline(api(TOKEN_BUCKET, "10/min").plan("pro", "100/min"));
        t.onPlan("pro").ask(100).admitted();
        t.ask(1).refused();
        t.after("1min").onPlan("pro").hasLeft(100);
    }

    @Test
    default void aRefundFromBeforeADowngradeFreesOnlyWhatIsUnderTheNewLimit() {
        Timeline t = timeline(api(TOKEN_BUCKET, "10/min").plan("pro", "100/min"));
        Verdict large = t.onPlan("pro").ask(100).admitted();
        t.ask(1).refused();
        large.settle(50);
        t.ask(1).refused();
        large.settle(4);
        t.admitsExactly(6);
    }

    @Test
    default void anotherPeriodOrAlgorithmStartsAfreshButAnotherSpellingDoesNot() {
        timeline(TOKEN_BUCKET, "5/min").ask(5).admitted();
        timeline(TOKEN_BUCKET, "5/h").hasLeft(5);
        timeline(SLIDING_LOG, "5/min").hasLeft(5);
        timeline(Policy.named("API").limit("5 per 60 seconds")).hasLeft(0);
    }

    @Test
    default void aPlanIsFoundUnderAnySpellingAndOtherCallersGetTheLimit() {
        Timeline t =
                timeline(api(TOKEN_BUCKET, "5/min").plan("pro-plus", "50/min").plan("anonymous", "2/min"));
        t.onPlan("PRO_PLUS").hasLeft(50);
        t.onPlan("proPlus").hasLeft(50);
        t.onPlan("pro").hasLeft(5);
        t.as(Caller.anonymous("10.0.0.1")).hasLeft(2);
    }

    @Test
    default void anUnlimitedPlanIsNeitherRefusedNorCharged() {
        Timeline t = timeline(api(TOKEN_BUCKET, "5/min").plan("staff", "unlimited"));
        t.onPlan("staff").ask(1000).admitted().left(Long.MAX_VALUE);
        t.hasLeft(5);
    }

    @Test
    default void aCallersOwnLimitsWinOverItsPlanAndKeepUsage() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "5/min").plan("pro", "50/min"),
                Policy.named("search").limit("9/min"));
        t.ask(5).admitted();
        Caller pro = Caller.of("alice", "pro");
        t.as(pro.withLimitsFor("api", "20/min"))
                .on("api")
                .hasLeft(15)
                .on("search")
                .hasLeft(4);
        t.as(pro.withLimitsFor("api", "20/min").withLimits("70/min"))
                .on("api")
                .hasLeft(15)
                .on("search")
                .hasLeft(65);
    }

    @Test
    default void aCallersOwnLimitsAreCheckedAgainstThePolicy() {
        Timeline t = timeline(SLIDING_LOG, "5/min").as(Caller.of("alice").withLimits("5/min burst 9"));
        assertThatExceptionOfType(InvalidPolicyException.class)
                .isThrownBy(() -> t.ask(1))
                .withMessageContaining("has a burst");
    }

    @Test
    default void ownLimitsForAPolicyThatDoesNotExistAreLoggedOnce() {
        RateLimiter limiter = timeline(TOKEN_BUCKET, "50/min").limiter();
        Caller caller = Caller.of("alice").withLimitsFor("API", "9/min").withLimitsFor("apj", "7/min");
        try (Logs logs = Logs.of(RateLimiter.class)) {
            limiter.tryAcquire("api", caller);
            assertThat(limiter.tryAcquire("api", caller).remaining()).isEqualTo(7);
            assertThat(logs.lines())
                    .singleElement()
                    .asString()
                    .startsWith("WARNING")
                    .contains("'apj'");
        }
    }

    @Test
    default void aPlanThatNoPolicyHasIsLoggedOnce() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "50/min"),
                Policy.named("other").limit("5/min").plan("pro", "50/min"));
        try (Logs logs = Logs.of(RateLimiter.class)) {
            for (String plan : List.of("por", "pro", "por", "PRO", "anonymous", "por")) {
                t.on("api").onPlan(plan).ask(1).admitted();
            }
            assertThat(logs.lines())
                    .singleElement()
                    .asString()
                    .startsWith("WARNING")
                    .contains("'por'");
        }
    }
}
