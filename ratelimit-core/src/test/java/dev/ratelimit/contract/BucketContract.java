package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Outcome;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The token bucket and the leaky bucket, and throttling on both. */
interface BucketContract extends Contract {
    @Test
    default void tokenBucketShows42LeftAndWholeIn18SecondsAfter18Requests() {
        Timeline t = timeline(TOKEN_BUCKET, "60/min");
        t.ask(1).admitted().left(59).wholeIn("1s");
        t.ask(16).admitted().left(43);
        Verdict eighteenth = t.ask(1).admitted().left(42).wholeIn("18s");
        assertThat(eighteenth.decision().budget().capacity()).isEqualTo(60);
    }

    @Test
    default void tokenBucketAdmitsItsBurstAndThenItsRate() {
        Timeline t = timeline(TOKEN_BUCKET, "1/s burst 10").admitsExactly(10);
        t.ask(1).refusedFor("1s").left(0).wholeIn("10s");
        t.after("1s -1us").ask(1).refusedFor("1us");
        t.after("1us").admitsExactly(1);
        t.after("1s").admitsExactly(1);
        t.after("3s").admitsExactly(3);
        t.after("1h").admitsExactly(10);
    }

    @Test
    default void tokenBucketAdmitsAlmostTwiceItsLimitInTheFirstPeriod() {
        Timeline t = timeline(TOKEN_BUCKET, "60/min");
        t.ask(60).admitted();
        t.after("59s").ask(59).admitted().left(0);
    }

    @Test
    default void tokenBucketKeepsFractionsOfATokenAndRoundsWaitsUp() {
        Timeline t = timeline(TOKEN_BUCKET, "3/s");
        t.ask(3).admitted().wholeIn("1s");
        t.ask(1).refusedFor("333334us");
        t.after("333334us").ask(1).admitted().left(0).wholeIn("1s");
        t.ask(1).refusedFor("333333us");
        t.after("333333us").ask(1).admitted();
        t.after("333333us").ask(1).admitted().left(0).wholeIn("1s");
    }

    @Test
    default void tokenBucketLosesNoRefillToACallerWhoAsksOften() {
        Timeline t = timeline(TOKEN_BUCKET, "7/s");
        t.ask(7).admitted();
        long admitted = IntStream.range(0, 300)
                .filter(i -> t.after("10ms").ask(1).decision().allowed())
                .count();
        assertThat(admitted).isEqualTo(21);
    }

    @Test
    default void tokenBucketIsExactAtManyTokensAMicrosecond() {
        Timeline t = timeline(TOKEN_BUCKET, "2_500_000/s");
        t.ask(2_500_000).admitted();
        t.after("1us").admitsExactly(2);
        t.after("1us").admitsExactly(3);
    }

    @Test
    default void tokenBucketIsExactWhereTokensTimesMicrosecondsPass64Bits() {
        Timeline t = timeline(TOKEN_BUCKET, "999_999_999_999/366d");
        t.ask(999_999_999_999L).admitted().wholeIn("366d");
        t.after("122d -1us").hasLeft(333_333_333_332L);
        t.ask(333_333_333_333L).refusedFor("1us");
        t.after("1us").ask(333_333_333_333L).admitted().left(0).wholeIn("366d");
    }

    @Test
    default void tokenBucketRefillsNoSecondTimeAfterTheClockStepsBack() {
        Timeline t = timeline(TOKEN_BUCKET, "1/s burst 10");
        t.ask(9).admitted();
        t.after("-5s").ask(1).admitted().left(0).wholeIn("15s");
        t.ask(1).refusedFor("6s");
        t.after("5s").ask(1).refusedFor("1s");
        t.after("1s").admitsExactly(1);
    }

    @Test
    default void throttledTokenBucketHoldsRequestsUpToItsMaxWait() {
        Timeline t = timeline(api(TOKEN_BUCKET, "2/s").maxWait(time("1s")));
        t.reserve(2).heldFor("0s").counted(Outcome.ALLOWED);
        t.reserve(1).heldFor("500ms").left(0).counted(Outcome.DELAYED);
        t.reserve(1).heldFor("1s").wholeIn("2s");
        t.reserve(1).refusedFor("500ms").counted(Outcome.REJECTED);
        t.after("500ms -1us").reserve(1).refusedFor("1us");
        t.after("1us").reserve(1).heldFor("1s");
    }

    @Test
    default void aRequestThatCannotWaitIsToldTheWholeWait() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/s").maxWait(time("5s")));
        t.ask(1).admitted();
        t.ask(1).refusedFor("1s");
        t.reserve(1).heldFor("1s");
    }

    @Test
    default void aRequestWaitsNoLongerThanItsOwnPatience() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/s").maxWait(time("5s")));
        t.reserve(1).heldFor("0s");
        Supplier<Verdict> briefly =
                () -> new Verdict(t.limiter(), t.limiter().reserve(Decision.unlimited(), t.charges(1), time("1.5s")));
        briefly.get().heldFor("1s");
        briefly.get().refusedFor("500ms");
    }

    @Test
    default void theQueueBehindTheLargestBurstEndsToo() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/day burst 3653").maxWait(time("2d")));
        t.reserve(3653).heldFor("0s");
        t.reserve(1).heldFor("1d");
        t.reserve(1).heldFor("2d");
        t.reserve(1).refusedFor("1d");
    }

    @Test
    default void leakyBucketSpacesRequestsEvenlyAndRefusesPastItsMaxWait() {
        Timeline t = timeline(api(LEAKY_BUCKET, "2/s").maxWait(time("1s"))).hasLeft(3);
        Verdict first = t.reserve(1).heldFor("0s").left(2).wholeIn("500ms");
        assertThat(first.decision().budget().capacity()).isEqualTo(3);
        t.reserve(1).heldFor("500ms").left(1).wholeIn("1s");
        t.reserve(1).heldFor("1s").left(0).wholeIn("1.5s");
        t.reserve(1).refusedFor("500ms").left(0);
        t.after("700ms").reserve(1).heldFor("800ms").left(0);
    }

    @Test
    default void leakyBucketHoldsForFiveSecondsByDefault() {
        Timeline t = timeline(LEAKY_BUCKET, "1/s");
        for (int turn = 0; turn <= 5; turn++) {
            t.reserve(1).heldFor(turn + "s");
        }
        t.reserve(1).refusedFor("1s");
    }

    @Test
    default void leakyBucketSavesUpNoBurst() {
        Timeline t = timeline(LEAKY_BUCKET, "10/s").admitsExactly(1);
        t.after("1h").ask(1).admitted();
        t.ask(1).refusedFor("100ms");
    }

    @Test
    default void leakyBucketMakesTheNextRequestWaitForALargeCost() {
        Timeline t = timeline(LEAKY_BUCKET, "10/s");
        t.reserve(7).heldFor("0s");
        t.reserve(1).heldFor("700ms");
    }

    @Test
    default void leakyBucketDoesNotDriftWhenTurnsFallBetweenMicroseconds() {
        Timeline t = timeline(LEAKY_BUCKET, "3/s");
        for (String delay : List.of("0s", "333334us", "666667us", "1s", "1333334us")) {
            t.reserve(1).heldFor(delay);
        }
    }

    @Test
    default void leakyBucketTakesBackOnlyItsLastTurn() {
        Timeline t = timeline(LEAKY_BUCKET, "1/s");
        t.reserve(1).heldFor("0s");
        Verdict middle = t.reserve(1).heldFor("1s");
        t.reserve(1).heldFor("2s");
        middle.refund();
        t.reserve(1).heldFor("3s").refund();
        t.reserve(1).heldFor("3s");
    }
}
