package dev.ratelimit.redis;

import static dev.ratelimit.Algorithm.FIXED_WINDOW;
import static dev.ratelimit.Algorithm.LEAKY_BUCKET;
import static dev.ratelimit.Algorithm.SLIDING_WINDOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Overrides;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.RedisRig;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Several instances on one Redis, by its own clock. */
class RedisSharingContractTest {
    private static final Policy API = Policy.of("api", "2/day");

    @AutoClose
    private final RedisRig rig = new RedisRig();

    private RateLimiter instance(Policy policy) {
        return RateLimiter.builder(rig.store()).policy(policy).build();
    }

    @ParameterizedTest
    @EnumSource(value = Algorithm.class, names = "LEAKY_BUCKET", mode = EnumSource.Mode.EXCLUDE)
    void twoInstancesAdmitExactly50Of500ConcurrentRequests(Algorithm algorithm) {
        Policy.Builder policy = Policy.named("api").limit("50/day").algorithm(algorithm);
        if (algorithm == FIXED_WINDOW || algorithm == SLIDING_WINDOW) {
            // A zone in which it is noon, so that no new day begins during the test.
            policy.zone(
                    ZoneOffset.ofHours(12 - ZonedDateTime.now(ZoneOffset.UTC).getHour()));
        }
        List<RateLimiter> instances = List.of(instance(policy.build()), instance(policy.build()));

        List<Decision> decisions = Crowd.run(500, i -> instances.get(i % 2).tryAcquire("api", "alice"));

        assertThat(decisions).noneMatch(Decision::degraded);
        assertThat(decisions)
                .filteredOn(Decision::allowed)
                .map(Decision::remaining)
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 50).boxed().toList());
    }

    @Test
    void twoInstancesHandOutEachTurnOfALeakyBucketOnce() {
        Policy policy = Policy.named("api")
                .limit("1/h")
                .algorithm(LEAKY_BUCKET)
                .maxWait(Duration.ofHours(9))
                .build();
        List<RateLimiter> instances = List.of(instance(policy), instance(policy));
        List<Charge> one = List.of(Charge.of("api", "alice", 1));

        List<Decision> decisions =
                Crowd.run(50, i -> instances.get(i % 2).reserve(Decision.unlimited(), one, Duration.ofDays(1)));

        assertThat(decisions)
                .filteredOn(Decision::allowed)
                .map(decision -> decision.delay().plusMinutes(30).toHours())
                .containsExactlyInAnyOrderElementsOf(
                        LongStream.range(0, 10).boxed().toList());
    }

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void aCallerWhoWaitsForTheRetryTimePassesAndTheKeyThenGoes(Algorithm algorithm) throws InterruptedException {
        RateLimiter limiter = instance(
                Policy.named("api").limit("1/50ms").algorithm(algorithm).build());
        Decision refusal = await().pollInSameThread()
                .pollInterval(Duration.ZERO)
                .until(() -> limiter.tryAcquire("api", "alice"), decision -> !decision.allowed());

        TimeUnit.NANOSECONDS.sleep(refusal.retryAfter().toNanos());

        assertThat(limiter.tryAcquire("api", "alice").allowed()).isTrue();
        await().until(() -> rig.keys().isEmpty());
    }

    @Test
    void aBanHoldsOnEveryInstanceAndAnyOfThemCanLiftIt() {
        Policy policy = Policy.named("api").limit("1/h").ban(Duration.ofDays(1)).build();
        RateLimiter first = instance(policy);
        RateLimiter second = instance(policy);
        first.tryAcquire("api", "alice");
        first.tryAcquire("api", "alice");

        assertThat(second.peek("api", "alice").budget().banned()).isTrue();
        second.reset("api", "alice");
        await().until(() -> first.tryAcquire("api", "alice").allowed());
    }

    @Test
    void instancesWhoseClocksStraddleTheNewMonthShareOneCount() {
        List<RateLimiter> instances = Stream.of("2030-02-01T00:00:01Z", "2030-01-31T23:59:58Z")
                .map(now -> RateLimiter.builder(rig.store(Clock.fixed(Instant.parse(now), ZoneOffset.UTC)))
                        .policy(Policy.of("api", "3/month"))
                        .build())
                .toList();

        assertThat(IntStream.range(0, 6)
                        .mapToObj(i ->
                                instances.get(i % 2).tryAcquire("api", "alice").allowed()))
                .containsExactly(true, true, true, false, false, false);
    }

    @Test
    void aResetReachesOwnLimitsThatOnlyAnotherInstanceHasSeen() {
        Caller negotiated = Caller.of("alice").withLimits("3/min, 3/h, 3/week, 3/month");
        RateLimiter serving = instance(API);
        serving.tryAcquire("api", negotiated, 3).orThrow();

        instance(API).reset("api", "alice");

        assertThat(serving.peek("api", negotiated).remaining()).isEqualTo(3);
    }

    @Test
    void budgetsOverridesAndResetsStayInTheirNamespace() {
        RateLimiter here = instance(API);
        here.tryAcquire("api", "alice", 2);
        for (String suffix : List.of("2", "}:api", "*")) {
            RateLimiter elsewhere = RateLimiter.builder(rig.store(store -> store.namespace(rig.namespace() + suffix)))
                    .policy(API)
                    .build();
            assertThat(elsewhere.tryAcquire("api", "alice").remaining()).isEqualTo(1);
            elsewhere.overrides().setMode("api", Mode.OFF, Duration.ofMinutes(1));
            elsewhere.resetAll();
        }
        assertThat(instance(API).tryAcquire("api", "alice").allowed()).isFalse();
    }

    @Test
    void onlyInstancesWithTheSameKeySecretShareACaller() {
        RedisStore store = rig.store();
        assertThat(Stream.of("", "pepper", "salt", "pepper")
                        .map(secret -> RateLimiter.builder(store)
                                .policy(API)
                                .keySecret(secret)
                                .build())
                        .map(limiter -> limiter.tryAcquire("api", "alice").remaining()))
                .containsExactly(1L, 1L, 1L, 0L);
    }

    @Test
    void anOverrideAndItsRemovalReachAnotherInstanceWithinTwoSeconds() {
        Overrides overrides = instance(API).overrides();
        RateLimiter other = instance(API);

        String id = overrides.setLimit("api", Limit.parseAll("9/day"), null).id();
        await().atMost(Duration.ofSeconds(2))
                .until(() -> other.peek("api", "alice").remaining() == 9);
        overrides.remove(id);
        await().atMost(Duration.ofSeconds(2))
                .until(() -> other.peek("api", "alice").remaining() == 2);
    }

    @Test
    void overridesOutliveEveryInstanceAndApplyToTheFirstRequestAfterARestart() {
        List<PolicyOverride> set;
        try (RedisStore store = rig.store()) {
            Overrides overrides = RateLimiter.builder(store).policy(API).build().overrides();
            overrides.setLimit("api", Limit.parseAll("9/day", "20/week"), null);
            overrides.setCallerLimit("api", Caller.of("bob"), Limit.parseAll("5/day"), Duration.ofHours(1));
            set = overrides.list();
        }

        RateLimiter restarted = instance(API);

        assertThat(restarted.tryAcquire("api", "alice").remaining()).isEqualTo(8);
        assertThat(restarted.tryAcquire("api", "bob").remaining()).isEqualTo(4);
        assertThat(restarted.overrides().list()).hasSize(2).isEqualTo(set);
    }
}
