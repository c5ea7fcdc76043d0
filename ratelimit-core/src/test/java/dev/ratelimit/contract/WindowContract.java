package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;

import dev.ratelimit.Algorithm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The fixed window, the sliding log and the sliding window. */
interface WindowContract extends Contract {
    @Test
    default void fixedWindowIsAlignedToTheClock() {
        Timeline t = timeline(FIXED_WINDOW, "5/min");
        t.after("20s").ask(2).admitted().left(3).wholeIn("40s");
        t.after("10s").ask(4).refusedFor("30s").left(3).wholeIn("30s");
        t.ask(3).admitted().left(0);
        t.after("30s -1us").ask(1).refusedFor("1us");
        t.after("1us").ask(1).admitted().left(4).wholeIn("1min");
    }

    @ParameterizedTest
    @CsvSource({"FIXED_WINDOW, 10", "SLIDING_LOG, 0", "SLIDING_WINDOW, 0"})
    default void onlyTheFixedWindowAdmitsTwiceItsLimitAcrossABoundary(Algorithm algorithm, int afterBoundary) {
        Timeline t = timeline(algorithm, "10/min");
        t.after("59s").admitsExactly(10);
        t.after("2s").admitsExactly(afterBoundary);
    }

    @ParameterizedTest
    @CsvSource({"FIXED_WINDOW, 64s", "SLIDING_LOG, 65s", "SLIDING_WINDOW, 70s"})
    default void aClockThatStepsBackOverABoundaryOpensNoEarlierWindow(Algorithm algorithm, String wait) {
        Timeline t = timeline(algorithm, "10/min");
        t.after("61s").ask(9).admitted();
        t.after("-5s").ask(1).admitted().left(0);
        t.ask(1).refusedFor(wait);
        t.after(wait).ask(1).admitted();
    }

    @Test
    default void slidingLogFreesEachChargeOnePeriodAfterIt() {
        Timeline t = timeline(SLIDING_LOG, "10/min");
        t.ask(2).admitted().left(8).wholeIn("60s");
        t.after("10s").ask(3).admitted().left(5).wholeIn("60s");
        t.after("10s").ask(5).admitted().left(0);
        t.after("10s").ask(2).refusedFor("30s").left(0).wholeIn("50s");
        t.ask(3).refusedFor("40s");
        t.ask(5).refusedFor("40s");
        t.ask(6).refusedFor("50s");
        t.after("30s -1us").hasLeft(0);
        t.after("1us").admitsExactly(2);
    }

    @Test
    default void slidingLogCountsEveryRequestOfOneInstant() {
        Timeline t = timeline(SLIDING_LOG, "20/min").admitsExactly(20);
        t.after("1min").admitsExactly(20);
    }

    @Test
    default void slidingLogFindsTheWaitForAnyCostInALongLog() {
        Timeline t = timeline(SLIDING_LOG, "600/h");
        for (int i = 0; i < 600; i++) {
            t.ask(1).admitted();
            t.after("1s");
        }
        for (int cost : new int[] {1, 63, 64, 65, 128, 129, 257, 599, 600}) {
            t.ask(cost).refusedFor("2999s " + cost + "s");
        }
        t.after("3299s").ask(300).admitted().left(0).wholeIn("1h");
    }

    @Test
    default void slidingWindowWeighsTheLastWindowByItsOverlap() {
        Timeline t = timeline(SLIDING_WINDOW, "100/min");
        t.ask(80).admitted().left(20).wholeIn("2min");
        t.after("75s").peek().left(40).wholeIn("45s");
        t.ask(40).admitted().left(0).wholeIn("105s");
        t.after("15s").hasLeft(20);
        t.after("30s").hasLeft(60);
        t.after("1min").peek().left(100).wholeIn("0s");
    }

    @Test
    default void slidingWindowWaitsOnlyUntilEnoughOfTheLastWindowHasSlidOut() {
        Timeline t = timeline(SLIDING_WINDOW, "100/min");
        t.ask(80).admitted();
        t.after("75s").ask(40).admitted();
        t.ask(1).refusedFor("750ms");
        t.ask(60).refusedFor("45s");
        t.after("750ms -1us").ask(1).refusedFor("1us");
        t.after("1us").admitsExactly(1);
    }

    @Test
    default void slidingWindowWaitsIntoTheNextWindowWhenThisOneIsFull() {
        Timeline t = timeline(SLIDING_WINDOW, "7/min");
        t.after("10s").ask(7).admitted();
        t.ask(7).refusedFor("110s");
        t.ask(1).refusedFor("50s 8571429us");
        t.after("50s 8571428us").ask(1).refusedFor("1us");
        t.after("1us").admitsExactly(1);
    }

    @Test
    default void slidingWindowForgetsABurstAtTheEndOfAWindowEarly() {
        Timeline t = timeline(SLIDING_WINDOW, "60/min");
        t.after("1min -1us").ask(60).admitted();
        t.after("59.5s").admitsExactly(59);
    }

    @Test
    default void slidingWindowForgetsAWindowThatIsNotTheLast() {
        Timeline t = timeline(SLIDING_WINDOW, "5/min").admitsExactly(5);
        t.after("2min").admitsExactly(5);
    }

    @Test
    default void slidingWindowIsExactWhereTokensTimesMicrosecondsPass64Bits() {
        Timeline t = timeline(SLIDING_WINDOW, "999_999_999_999/day");
        t.ask(999_999_999_999L).admitted();
        t.after("32h -1us").ask(333_333_333_333L).refusedFor("1us");
        t.after("1us").ask(333_333_333_333L).admitted().left(0);
    }
}
