package dev.ratelimit.contract;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Algorithm.TOKEN_BUCKET;
import static dev.ratelimit.contract.Timeline.time;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.InvalidPolicyException;
import dev.ratelimit.Limit;
import dev.ratelimit.Outcome;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Logs;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Peeking, waiting, not blocking, resetting and listening. */
interface OperationsContract extends Contract {
    @EveryCountingAlgorithm
    default void peekingChargesNothing(Algorithm algorithm) {
        Timeline t = timeline(algorithm, "2/min");
        t.peek().admitted().left(2).wholeIn("0s");
        t.ask(1).admitted();
        t.peek().admitted().left(1);
        t.admitsExactly(1).peek().refused().left(0);
    }

    @Test
    default void peekingUnderAnotherLimitLeavesABucketAtItsRate() {
        Timeline t = timeline(api(TOKEN_BUCKET, "60/min").plan("slow", "1/min"));
        t.ask(60).admitted();
        t.onPlan("slow").peek().refusedFor("1min");
        t.after("10s").hasLeft(10);
    }

    @Test
    default void asynchronousDecisionsAreMadeInOrder() {
        RateLimiter limiter = timeline(TOKEN_BUCKET, "3/min").limiter();
        List<CompletableFuture<Decision>> decisions = Stream.of(2, 2, 1, 1)
                .map(cost -> limiter.tryAcquireAsync("api", "alice", cost))
                .toList();
        assertThat(decisions)
                .map(CompletableFuture::join)
                .extracting(Decision::allowed, Decision::remaining)
                .containsExactly(tuple(true, 1L), tuple(false, 1L), tuple(true, 0L), tuple(false, 0L));
    }

    @Test
    default void aCallbackMayBlockOnAnotherDecision() {
        Timeline t = timeline(TOKEN_BUCKET, "3/min");
        t.limiter()
                .tryAcquireAsync("api", "alice")
                .thenApply(first -> t.ask(1))
                .join()
                .left(1);
    }

    @Test
    default void acquireSleepsUntilItsTurn() throws InterruptedException {
        Timeline t = timeline(LEAKY_BUCKET, "50/s");
        t.ask(1).admitted();
        long started = System.nanoTime();
        Decision decision = t.limiter().acquire("api", "alice", time("1s"));
        assertThat(Duration.ofNanos(System.nanoTime() - started)).isGreaterThanOrEqualTo(time("20ms"));
        new Verdict(t.limiter(), decision).heldFor("20ms");
    }

    @Test
    default void acquireAsksAgainAfterTheWait() throws InterruptedException {
        Timeline t = timeline(FIXED_WINDOW, "1/10ms").admitsExactly(1);
        List<Outcome> heard = new CopyOnWriteArrayList<>();
        DecisionListener ticking = (policy, caller, outcome) -> {
            heard.add(outcome);
            t.after("5ms");
        };
        RateLimiter limiter = timeline(limiter().listener(ticking), api(FIXED_WINDOW, "1/10ms"))
                .limiter();
        assertThat(limiter.acquire("api", "alice", time("1min")).allowed()).isTrue();
        assertThat(heard).containsExactly(Outcome.REJECTED, Outcome.REJECTED, Outcome.ALLOWED);
    }

    @EveryAlgorithm
    @Timeout(30)
    default void acquireRefusesAtOnceWhatCannotComeInTime(Algorithm algorithm) throws InterruptedException {
        Policy.Builder policy = api(algorithm, "1/h").maxWait(algorithm.canThrottle() ? time("2h") : Duration.ZERO);
        Timeline t = timeline(policy).admitsExactly(1);
        new Verdict(t.limiter(), t.limiter().acquire("api", "alice", time("45min"))).refused();
        new Verdict(t.limiter(), t.limiter().acquire("api", "alice", 2, time("9d"))).neverFits();
    }

    @Test
    default void anInterruptedWaitHandsItsTurnBack() {
        Timeline t = timeline(LEAKY_BUCKET, "1/s");
        t.reserve(1).heldFor("0s");
        Decision waiting = t.reserve(1).heldFor("1s").decision();
        Thread.currentThread().interrupt();
        assertThatExceptionOfType(InterruptedException.class)
                .isThrownBy(() -> t.limiter().awaitTurn(waiting));
        t.reserve(1).heldFor("1s");
    }

    @Test
    default void orThrowThrowsARefusalWithoutTheCallersId() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min");
        Decision admitted = t.ask(1).decision();
        assertThat(admitted.orThrow()).isSameAs(admitted);
        Decision refused = t.ask(1).decision();
        assertThatExceptionOfType(RateLimitExceededException.class)
                .isThrownBy(refused::orThrow)
                .withMessage("RATE_LIMITED by 'api', retry after PT1M")
                .satisfies(thrown -> assertThat(thrown.decision()).isSameAs(refused));
    }

    @EveryAlgorithm
    default void resetForgetsOneCallerOnOnePolicy(Algorithm algorithm) {
        Timeline t =
                timeline(api(algorithm, "1/min", "1/h"), Policy.named("other").limit("1/min"));
        t.admitsExactly(1).as("bob").admitsExactly(1);
        assertThat(t.limiter().reset("api", "alice")).isTrue();
        t.on("api").admitsExactly(1).as("bob").admitsExactly(0);
        t.on("other").admitsExactly(0);
    }

    @Test
    default void resetNeedNotKnowTheCallersPlanOrOwnLimits() {
        Timeline t = timeline(api(TOKEN_BUCKET, "1/min").plan("pro", "2/month"));
        Timeline negotiated = t.as(Caller.of("alice").withLimits("3/2h")).admitsExactly(3);
        t.onPlan("pro").admitsExactly(2);
        t.limiter().reset("api", "alice");
        t.onPlan("pro").hasLeft(2);
        negotiated.hasLeft(3);
    }

    @ParameterizedTest
    @CsvSource({"api, api2", "api, api:v2", "GET /a/*, GET /a/b", "/a/{id}, /a/{id}/b", "/[ab]?, /ax", "a\\, a\\b"})
    default void resetAllForgetsEveryCallerOfOnePolicyWhateverItsName(String name, String similar) {
        Timeline t = timeline(
                Policy.named(name).limit("1/min"), Policy.named(similar).limit("1/min"));
        t.admitsExactly(1).as("bob").admitsExactly(1);
        assertThat(t.limiter().resetAll(name)).isTrue();
        t.on(name).admitsExactly(1).as("bob").admitsExactly(1);
        t.on(similar).admitsExactly(0).as("bob").admitsExactly(0);
    }

    @Test
    default void resetAllWithoutANameForgetsEveryPolicyAndKeepsOverrides() {
        Timeline t = timeline(
                api(SLIDING_LOG, "1/min"), Policy.named("all").limit("2/min").global());
        t.limiter().overrides().setLimit("api", Limit.parseAll("2/min"), null);
        t.admitsExactly(2);
        assertThat(t.limiter().resetAll()).isTrue();
        t.admitsExactly(2);
    }

    @Test
    default void aPolicyCanBeAddedLaterButNotTwiceAndAnUnknownOneIsAnError() {
        Timeline t = timeline(TOKEN_BUCKET, "1/min").on("perKey");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> t.ask(1))
                .withMessage("There is no policy 'perKey'. The policies are [api]");
        t.limiter().addPolicy(Policy.of("per-key", "2/min"));
        t.admitsExactly(2);
        assertThatExceptionOfType(InvalidPolicyException.class)
                .isThrownBy(() -> t.limiter().addPolicy(Policy.of("PER_KEY", "9/min")))
                .withMessageContaining("'per-key' already");
    }

    @Test
    default void theListenerHearsEachPolicysOwnVerdictButNoPeek() {
        List<String> heard = new CopyOnWriteArrayList<>();
        DecisionListener listener =
                (policy, caller, outcome) -> heard.add(policy.name() + " " + caller.id() + " " + outcome);
        Timeline t = timeline(
                limiter().listener(listener),
                api(TOKEN_BUCKET, "1/min"),
                Policy.named("wide").limit("9/min"));
        t.hasLeft(1).admitsExactly(1);
        assertThat(heard)
                .containsExactly("api alice ALLOWED", "wide alice ALLOWED", "api alice REJECTED", "wide alice ALLOWED");
    }

    @Test
    default void aListenerThatThrowsChangesNothingAndIsLoggedOnce() {
        DecisionListener broken = (policy, caller, outcome) -> {
            throw new IllegalStateException("broken");
        };
        try (Logs logs = Logs.of(RateLimiter.class)) {
            timeline(limiter().listener(broken), api(TOKEN_BUCKET, "3/min")).admitsExactly(3);
            assertThat(logs.lines()).containsExactly("WARNING The decision listener failed");
        }
    }
}
