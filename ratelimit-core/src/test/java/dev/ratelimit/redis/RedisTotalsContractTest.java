package dev.ratelimit.redis;

import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.script.Reply;
import dev.ratelimit.redis.script.Script;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Batches whose requests share a key. The script replies once for each step that it took, so those can be counted. */
class RedisTotalsContractTest {
    @AutoClose
    private final RedisRig rig = new RedisRig();

    private final RateLimiter limiter = RateLimiter.builder(rig.store(new TestClock()))
            .policy(Policy.of("other", "1/h"))
            .build();

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
    void aHotKeyTakesOneStepAndEachRequestSeesItsOwnRemaining(Algorithm algorithm) {
        limiter.addPolicy(
                Policy.named("api").algorithm(algorithm).limit("100/h").build());

        List<Decision> decisions = inOneCall(50, i -> List.of(Charge.of("api", "alice", 2)));

        assertThat(stepsOfTheCall()).isEqualTo(1);
        assertThat(decisions).allMatch(Decision::allowed);
        assertThat(decisions.stream().map(Decision::remaining))
                .isEqualTo(LongStream.iterate(98, left -> left - 2)
                        .limit(50)
                        .boxed()
                        .toList());
        limiter.refund(decisions.get(7));
        assertThat(limiter.peek("api", "alice").remaining()).isEqualTo(2);
    }

    @Test
    void eachRequestSeesItsOwnReset() {
        limiter.addPolicy(Policy.of("api", "60/min"));

        assertThat(inOneCall(3, i -> List.of(Charge.of("api", "alice", i + 1))))
                .map(Decision::resetAfter)
                .containsExactly(Duration.ofSeconds(1), Duration.ofSeconds(3), Duration.ofSeconds(6));
        assertThat(stepsOfTheCall()).isEqualTo(1);
    }

    @Test
    void aGlobalBudgetTakesOneStepBesideItsCallers() {
        limiter.addPolicy(Policy.of("api", "5/h"));
        limiter.addPolicy(Policy.named("all").limit("100/h").global().build());

        assertThat(inOneCall(50, this::ownAndGlobal)).allMatch(Decision::allowed);

        assertThat(stepsOfTheCall()).isEqualTo(51);
        assertThat(limiter.peek("all", "").remaining()).isEqualTo(50);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
    void totalsThatDoNotFitLeaveNoTraceAndTheFirstComeAreServed(Algorithm algorithm) {
        limiter.addPolicy(Policy.named("api").algorithm(algorithm).limit("5/h").build());
        limiter.addPolicy(
                Policy.named("all").algorithm(algorithm).limit("100/h").global().build());
        limiter.tryAcquire("all", "", 80).orThrow();

        List<Decision> decisions = inOneCall(30, this::ownAndGlobal);

        assertThat(stepsOfTheCall()).isEqualTo(60);
        for (int i = 0; i < 30; i++) {
            assertThat(decisions.get(i).allowed()).isEqualTo(i < 20);
            assertThat(limiter.peek("api", "caller" + i).remaining()).isEqualTo(i < 20 ? 4 : 5);
        }
    }

    @Test
    void aRequestThatDoesNotAddUpKeepsItsTurnAndTheOthersTheirTotals() {
        limiter.addPolicy(Policy.of("api", "100/h"));
        limiter.addPolicy(
                Policy.named("login").limit("5/h").ban(Duration.ofHours(1)).build());
        Charge hot = Charge.of("api", "alice", 1);

        List<Decision> decisions =
                inOneCall(41, i -> i == 20 ? List.of(hot, Charge.of("login", "bob", 1)) : List.of(hot));

        assertThat(stepsOfTheCall())
                .as("two totals, and two limits with held tokens and a ban")
                .isEqualTo(2 + 4);
        assertThat(decisions.stream().map(decision -> decision.budgets().get(0).remaining()))
                .isEqualTo(LongStream.iterate(99, left -> left - 1)
                        .limit(41)
                        .boxed()
                        .toList());
    }

    @Test
    void totalsThatDoNotFitLeaveTheRunsAroundThemAlone() {
        limiter.addPolicy(Policy.of("api", "10/h"));
        limiter.tryAcquire("api", "caller1", 5).orThrow();

        List<Decision> decisions =
                inOneCall(30, i -> List.of(Charge.of("api", "caller" + i / 10, i % 10 == 9 ? 0 : 1)));

        assertThat(stepsOfTheCall())
                .as("a total, nine steps, a total, and the three free requests")
                .isEqualTo(14);
        assertThat(decisions)
                .map(Decision::remaining)
                .containsExactly(
                        9L, 8L, 7L, 6L, 5L, 4L, 3L, 2L, 1L, 1L, 4L, 3L, 2L, 1L, 0L, 0L, 0L, 0L, 0L, 0L, 9L, 8L, 7L, 6L,
                        5L, 4L, 3L, 2L, 1L, 1L);
        assertThat(decisions).filteredOn(decision -> !decision.allowed()).hasSize(4);
    }

    @Test
    void aLeakyBucketStillGivesOneTurnToOneRequest() {
        limiter.addPolicy(
                Policy.named("api").algorithm(LEAKY_BUCKET).limit("100/h").build());

        assertThat(inOneCall(10, i -> List.of(Charge.of("api", "alice", 1))))
                .filteredOn(Decision::allowed)
                .hasSize(1);
    }

    @Test
    void aShadowPolicyThatIsNamedFirstGetsItsOwnCosts() {
        limiter.addPolicy(Policy.named("trial").limit("100/h").mode(Mode.SHADOW).build());
        limiter.addPolicy(Policy.of("api", "50/h"));

        List<Decision> decisions =
                inOneCall(10, i -> List.of(Charge.of("trial", "alice", 3), Charge.of("api", "alice", 1)));

        assertThat(decisions).allMatch(Decision::allowed);
        assertThat(limiter.peek("api", "alice").remaining()).isEqualTo(40);
        assertThat(limiter.peek("trial", "alice").budgets().get(0).remaining()).isEqualTo(70);
    }

    @Test
    void aCallerOnTwoPlansIsHeldToEachInTurn() {
        limiter.addPolicy(Policy.named("api").limit("5/h").plan("pro", "100/h").build());

        assertThat(inOneCall(5, i -> List.of(Charge.of("api", Caller.of("alice", i < 2 ? "pro" : null), 1))))
                .map(Decision::remaining)
                .containsExactly(99L, 98L, 2L, 1L, 0L);
    }

    private List<Charge> ownAndGlobal(int caller) {
        return List.of(Charge.of("api", "caller" + caller, 1), Charge.of("all", "", 1));
    }

    private List<Decision> inOneCall(int requests, IntFunction<List<Charge>> charges) {
        rig.holdReplies();
        CompletableFuture<Decision> inFlight = limiter.tryAcquireAsync("other", "first");
        List<CompletableFuture<Decision>> asked = IntStream.range(0, requests)
                .mapToObj(i -> limiter.tryAcquireAsync(charges.apply(i)))
                .toList();
        rig.releaseReplies();
        inFlight.join().orThrow();
        List<Decision> decisions = asked.stream().map(CompletableFuture::join).toList();
        assertThat(rig.calls()).contains(requests);
        return decisions;
    }

    private int stepsOfTheCall() {
        return rig.lastReplyBytes(Script.DECIDE.sha1()) / Reply.STEP_BYTES;
    }
}
