package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Count;
import dev.ratelimit.Limit;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Costs, callers and the ends of the range, on every algorithm. */
interface CostContract extends Contract {
    @EveryCountingAlgorithm
    default void aRefusedCostTakesNothing(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "10/min");
        t.ask(7).admitted().left(3);
        t.ask(4).refused().left(3);
        t.ask(3).admitted().left(0);
    }

    @EveryCountingAlgorithm
    default void aClockThatStandsAtZeroStillCounts(Algorithm algorithm) {
        timeline(algorithm, "10/min").at("1970-01-01T00:00:00Z").admitsExactly(10);
    }

    @EveryAlgorithm
    default void aCostAboveTheLimitNeverFitsAndTakesNothing(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "10/min");
        t.ask(11).neverFits();
        t.reserve(Long.MAX_VALUE).neverFits();
        t.ask(10).admitted();
        t.ask(11).neverFits();
    }

    @EveryAlgorithm
    default void aCostOfZeroPassesAUsedUpLimit(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "10/min");
        t.ask(0).admitted().wholeIn("0s");
        t.ask(10).admitted();
        t.reserve(0).heldFor("0s").left(0);
    }

    @EveryAlgorithm
    default void bothEndsOfTheRangeHoldToTheMicrosecond(Algorithm algorithm) {
        long most = algorithm == SLIDING_LOG ? 100_000 : Limit.MAX_TOKENS;
        for (String period : List.of("10ms", "366d")) {
            for (long tokens : new long[] {1, most}) {
                // Windows of 366 days are counted from 1970, so one begins here.
                Timeline t = timeline(algorithm, tokens + "/" + period).as("caller of " + tokens);
                String whole = algorithm == SLIDING_WINDOW ? period + " " + period : period;
                t.clock().set(Instant.EPOCH.plus(Duration.ofDays(366 * 60)));
                t.ask(tokens).admitted().wholeIn(whole);
                t.ask(tokens).refusedFor(whole);
                t.after(whole + " -1us").ask(tokens).refusedFor("1us");
                t.after("1us").ask(tokens).admitted();
            }
        }
    }

    @Test
    default void aPolicyThatCountsRequestsIgnoresTheCost() {
        Timeline t = timeline(api(TOKEN_BUCKET, "3/min").count(Count.REQUESTS));
        t.ask(100).admitted().left(2);
        t.ask(0).admitted().left(1);
    }

    @Test
    default void aNegativeCostIsAnError() {
        Timeline t = timeline(TOKEN_BUCKET, "3/min");
        assertThatIllegalArgumentException().isThrownBy(() -> t.ask(-1)).withMessageContaining("negative");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> t.ask(1).settle(-1))
                .withMessageContaining("negative");
    }

    @Test
    default void noTwoCallersShareABudget() {
        Timeline t = timeline(TOKEN_BUCKET, "1/h");
        String longId = "x".repeat(5000);
        List<Caller> callers = new ArrayList<>(List.of(Caller.anonymous("10.0.0.1"), Caller.anonymous(longId)));
        Stream.of("10.0.0.1", "\0a10.0.0.1", "", " ", "alice", "Alice", "{alice}:*", "日本", "中国", longId, longId + "y")
                .forEach(id -> callers.add(Caller.of(id)));
        callers.forEach(caller -> t.as(caller).ask(1).admitted());
        callers.forEach(caller -> t.as(caller).ask(1).refused());
    }

    @Test
    default void aPolicyCanGiveAllSpellingsOfAnIdOneBudget() {
        Timeline t = timeline(api(TOKEN_BUCKET, "2/h").callerIds(id -> id.toLowerCase(Locale.ROOT)));
        t.as("Ann@Example.com").ask(1).left(1);
        t.as("ann@example.com").ask(1).left(0);
    }

    @Test
    default void aGlobalPolicyHasOneBudgetWhoeverAsks() {
        Timeline t = timeline(api(TOKEN_BUCKET, "2/h").global());
        t.ask(1).left(1);
        t.as(Caller.of("bob").withLimits("100/h")).admitsExactly(1);
    }
}
