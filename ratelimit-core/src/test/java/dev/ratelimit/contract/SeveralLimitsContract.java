package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Charge;
import dev.ratelimit.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Several limits and policies in one decision, or in the steps of one request. */
interface SeveralLimitsContract extends Contract {
    @EveryAlgorithm
    default void oneRefusalLeavesPoliciesOfEveryAlgorithmUncharged(Algorithm strict) {
        List<Policy.Builder> policies = new ArrayList<>();
        for (Algorithm algorithm : Algorithm.values()) {
            policies.add(Policy.named(algorithm.toString()).algorithm(algorithm).limit("10/s"));
        }
        policies.add(2, api(strict, "1/h"));
        Timeline t = timeline(policies.toArray(Policy.Builder[]::new));
        t.on("api").ask(1).admitted();

        t.reserve(1).refused().by("api", "1/h");

        for (Algorithm algorithm : Algorithm.values()) {
            t.on(algorithm.toString()).peek().admitted().wholeIn("0s");
        }
    }

    @EveryCountingAlgorithm
    default void aRefusalByOneLimitOfAPolicyLeavesItsOtherUncharged(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "2/s", "5/h").admitsExactly(2);
        t.after("2s").admitsExactly(2);
        t.after("2s").admitsExactly(1);
    }

    @Test
    default void aNoisyCallerDoesNotDrainTheGlobalBudget() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "2/min"), Policy.named("all").limit("5/min").global());
        for (int i = 0; i < 20; i++) {
            t.ask(1);
        }
        t.on("all").hasLeft(3);
    }

    @Test
    default void anAdmissionDescribesTheLimitWithTheFewestTokensLeftButNotAGlobalOne() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "10/s", "8/min"),
                Policy.named("wide").limit("9/h"),
                Policy.named("all").limit("2/min").global());
        Verdict verdict = t.ask(2).admitted().by("api", "8/min").left(6).wholeIn("15s");
        assertThat(verdict.decision().budgets()).extracting(Budget::remaining).containsExactly(8L, 6L, 7L, 0L);
        t.ask(1).refusedFor("30s").by("all", "2/min");
    }

    @Test
    default void aRefusalDescribesTheLongestWaitAfterWhichAllLimitsPass() {
        Timeline t = timeline(
                api(TOKEN_BUCKET, "1/s"),
                Policy.named("log").algorithm(SLIDING_LOG).limit("1/h"),
                Policy.named("window").algorithm(FIXED_WINDOW).limit("1/min"));
        t.ask(1).admitted();
        t.ask(1).refusedFor("1h").by("log", "1/h");
        t.after("1h").ask(1).admitted();
    }

    @Test
    default void aCostThatNeverFitsOutranksAnyWait() {
        Timeline t = timeline(api(TOKEN_BUCKET, "10/day"), Policy.named("small").limit("5/s"));
        t.on("api").ask(10).admitted();
        t.ask(6).neverFits().by("small", "5/s");
    }

    @Test
    default void twoChargesOnOneBudgetMustFitTogether() {
        Timeline t = timeline(TOKEN_BUCKET, "10/min");
        t.on("api", "API").ask(3).admitted().left(4);
        t.on("api", "api").ask(3).refusedFor("12s").left(4);
    }

    @Test
    default void twoCallersOfOnePolicyAreChargedTogetherOrNotAtAll() {
        Timeline t = timeline(TOKEN_BUCKET, "10/min");
        List<Charge> both = List.of(Charge.of("api", "alice", 2), Charge.of("api", "bob", 6));
        assertThat(t.limiter().tryAcquire(both).allowed()).isTrue();
        assertThat(t.limiter().tryAcquire(both).allowed()).isFalse();
        t.hasLeft(8).as("bob").hasLeft(4);
    }

    @Test
    default void oneDecisionTakesAHundredChargesOfSixteenLimitsAndNoMore() {
        String[] limits =
                IntStream.rangeClosed(1, 16).mapToObj(n -> "5/" + n + "h").toArray(String[]::new);
        Timeline t = timeline(TOKEN_BUCKET, limits);
        List<Charge> charges = IntStream.rangeClosed(0, 100)
                .mapToObj(i -> Charge.of("api", "caller " + i, 1))
                .toList();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> t.limiter().tryAcquire(charges))
                .withMessageContaining("at most 100");
        new Verdict(t.limiter(), t.limiter().tryAcquire(charges.subList(0, 100))).admitted();
        t.as("caller 99").hasLeft(4).as("caller 100").hasLeft(5);
    }

    @Test
    default void aRequestIsHeldForItsLongestTurn() {
        Timeline t = timeline(
                api(LEAKY_BUCKET, "4/s"), Policy.named("slow").limit("1/s").maxWait(time("2s")));
        t.reserve(1).heldFor("0s");
        t.reserve(1).heldFor("1s");
    }

    @EveryAlgorithm
    default void aRefusalInALaterStepHandsBackTheEarlierSteps(Algorithm algorithm) {
        Timeline t = timeline(
                api(algorithm, "10/min"),
                Policy.named("second").limit("10/min"),
                Policy.named("third").limit("1/h"));
        t.on("third").ask(1).admitted();
        Verdict first = t.on("api").reserve(1).admitted();
        Verdict second = t.on("second").reserve(first.decision(), 1).admitted();

        t.on("third").reserve(second.decision(), 1).refusedFor("1h").by("third", "1/h");

        t.on("api", "second").peek().admitted().wholeIn("0s");
    }

    @Test
    default void theLastStepDescribesAndCorrectsAllSteps() {
        Timeline t = timeline(api(TOKEN_BUCKET, "5/min"), Policy.named("late").limit("100/min"));
        Verdict first = t.on("api").reserve(1);
        t.on("late").reserve(first.decision(), 1).by("api", "5/min").left(4).settle(3);
        t.on("api").hasLeft(2).on("late").hasLeft(97);
    }
}
