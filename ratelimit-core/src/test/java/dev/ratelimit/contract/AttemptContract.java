package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.Ending.FAILURE;
import static dev.ratelimit.Ending.SUCCESS;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Policies that count failures or successes. */
interface AttemptContract extends Contract {
    @ParameterizedTest
    @CsvSource({
        "FAILURES,  FAILURE, 2",
        "FAILURES,  SUCCESS, 3",
        "FAILURES,  ERROR,   3",
        "SUCCESSES, FAILURE, 3",
        "SUCCESSES, SUCCESS, 2",
        "SUCCESSES, ERROR,   3",
        "FAILURES,  UNKNOWN, 2",
        "SUCCESSES, UNKNOWN, 2",
        "REQUESTS,  ERROR,   2",
        "COST,      ERROR,   2"
    })
    default void anAttemptIsTakenUpFrontAndKeptOnlyIfItsEndingCounts(Count count, Ending ending, int left) {
        Timeline t = timeline(api(SLIDING_LOG, "3/h").count(count));
        t.reserve(1).admitted().left(2).ends(ending);
        t.hasLeft(left);
    }

    @Test
    default void onlyTheFirstEndingCounts() {
        Timeline t = timeline(api(TOKEN_BUCKET, "3/h").count(Count.FAILURES));
        t.reserve(1).ends(FAILURE).ends(SUCCESS);
        t.reserve(1).ends(SUCCESS).ends(SUCCESS).refund();
        t.hasLeft(2);
    }

    @EveryCountingAlgorithm
    default void fortyParallelGuessesReachThePasswordCheckThreeTimes(Algorithm algorithm) {
        Timeline t = timeline(api(algorithm, "3/h").count(Count.FAILURES));
        List<Decision> guesses = Crowd.run(40, i -> {
            Decision guess = t.limiter().attempt(t.charges(1));
            t.limiter().finish(guess, FAILURE);
            return guess;
        });
        assertThat(guesses).filteredOn(Decision::allowed).hasSize(3);
    }

    @EveryAlgorithm
    default void correctLoginsNeverUseUpTheBudget(Algorithm algorithm) {
        Timeline t = timeline(api(algorithm, "3/h").count(Count.FAILURES).ban(time("1h")));
        for (int i = 0; i < 20; i++) {
            t.after("1ms").reserve(1).heldFor("0s").ends(SUCCESS);
        }
        t.peek().admitted().wholeIn("0s");
    }

    @EveryCountingAlgorithm
    default void aRefusalCausedByAttemptsInFlightSaysOneSecondAndDoesNotBan(Algorithm algorithm) {
        Timeline t = timeline(api(algorithm, "2/h").count(Count.FAILURES).ban(time("1d")));
        Verdict first = t.reserve(1).admitted();
        Verdict second = t.reserve(1).admitted();
        t.reserve(1).refusedFor("1s").banned(false);
        first.ends(SUCCESS);
        second.ends(SUCCESS);
        t.reserve(1).admitted().left(1);
    }

    @Test
    default void onceTheAttemptsHaveFailedTheRefusalGivesTheWholeWait() {
        Timeline t = timeline(api(SLIDING_LOG, "1/h").count(Count.FAILURES));
        Verdict guess = t.reserve(1).admitted();
        t.reserve(1).refusedFor("1s");
        guess.ends(FAILURE);
        t.reserve(1).refusedFor("1h");
    }

    @EveryCountingAlgorithm
    default void anAttemptThatLapsesIsRefundedAndChargedAgainOnlyIfItThenFails(Algorithm algorithm) {
        Timeline t = timeline(api(algorithm, "2/h").count(Count.FAILURES).ban(time("1d")));
        Verdict fails = t.reserve(1).admitted();
        Verdict succeeds = t.reserve(1).admitted();
        t.after("12s -1us").reserve(1).refusedFor("1s");
        t.after("1us").hasLeft(2);

        fails.ends(FAILURE);
        t.hasLeft(1);
        succeeds.ends(SUCCESS);
        t.hasLeft(1);
    }

    @Test
    default void anAttemptThatNeverEndsDoesNotHoldOffTheBanOfACallerWhoKeepsTrying() {
        Timeline t = timeline(api(SLIDING_LOG, "3/h").count(Count.FAILURES).ban(time("1d")));
        t.reserve(1).admitted();
        t.after("5s").reserve(1).ends(FAILURE);
        t.after("5s").reserve(1).ends(FAILURE);
        t.after("5s").reserve(1).admitted().ends(FAILURE);
        t.reserve(1).refusedFor("1d").banned(true);
    }

    @Test
    @Tag("slow")
    default void slowLoginsWaitForAsLongAsTheQueueMoves() {
        Timeline t = timeline(api(SLIDING_LOG, "5/15m").count(Count.FAILURES));

        List<Decision> logins = Crowd.run(60, i -> {
            Decision login = t.limiter().attempt(t.charges(1));
            Waits.pause(Duration.ofMillis(500));
            t.limiter().finish(login, SUCCESS);
            return login;
        });

        assertThat(logins).allMatch(Decision::allowed);
    }

    @Test
    default void correctLoginsWaitForTheAttemptsInFlight() {
        Timeline t = timeline(api(SLIDING_LOG, "5/15m").count(Count.FAILURES).ban(time("1h")));

        List<Decision> logins = Crowd.run(60, i -> {
            Decision login = t.limiter().attempt(t.charges(1));
            Waits.pause(Duration.ofMillis(5));
            t.limiter().finish(login, SUCCESS);
            return login;
        });

        assertThat(logins).allMatch(Decision::allowed);
        t.hasLeft(5);
    }
}
