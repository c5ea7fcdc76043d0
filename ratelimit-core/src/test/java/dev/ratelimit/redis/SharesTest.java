package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.admitted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How large an outage's shares are under each algorithm, and what Redis is charged afterwards. */
class SharesTest {
    private static final List<Algorithm> COUNTING =
            List.of(Algorithm.TOKEN_BUCKET, Algorithm.FIXED_WINDOW, Algorithm.SLIDING_LOG, Algorithm.SLIDING_WINDOW);

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());
    private final TestClock clock = new TestClock();

    @Test
    void aShareIsWhatWasLeftDividedByTheInstancesAndIsChargedAfterwards() {
        List<String> policies = start(3, "100/h", Policy.of("quota", "100/month"));
        for (String policy : policies) {
            fleet.instance(0).tryAcquire(policy, "nearly out", 99).orThrow();
            fleet.instance(0).tryAcquire(policy, "half", 50).orThrow();
        }
        fleet.breakRedis(redis);
        assertThat(policies).allSatisfy(policy -> {
            assertThat(admitted(fleet.instance(0), policy, "nearly out", 100)).isEqualTo(1);
            assertThat(admitted(fleet.instance(0), policy, "half", 100)).isEqualTo(17);
            assertThat(admitted(fleet.instance(1), policy, "unseen", 100)).isEqualTo(34);
            assertThat(admitted(fleet.instance(2), policy, "unseen", 5)).isEqualTo(5);
        });

        fleet.repairRedis(redis);

        for (String policy : policies) {
            Fleet.awaitRemaining(fleet.instance(1), policy, "nearly out", 0);
            Fleet.awaitRemaining(fleet.instance(1), policy, "half", 33);
            Fleet.awaitRemaining(fleet.instance(0), policy, "unseen", 61);
        }
    }

    @Test
    void aCostAboveTheSharePassesOnlyIfItIsLeftAndIsThenOwed() {
        List<String> policies = start(10, "100/min");
        policies.forEach(
                policy -> fleet.instance(0).tryAcquire(policy, "has 59", 41).orThrow());
        fleet.breakRedis(redis);
        assertThat(policies)
                .noneMatch(policy ->
                        fleet.instance(0).tryAcquire(policy, "has 59", 60).allowed());

        Map<String, Long> tokens = new HashMap<>();
        for (int second = 0; second < 3600; second += 5) {
            for (String policy : policies) {
                tokens.merge(
                        policy, fleet.instance(0).tryAcquire(policy, "a", 60).allowed() ? 60L : 0, Long::sum);
            }
            clock.advance(Duration.ofSeconds(5));
        }

        // A tenth of an hour's 6,000 tokens. A sliding window's usage takes a second period to lapse.
        assertThat(tokens.values()).hasSize(4).allSatisfy(sum -> assertThat(sum).isBetween(480L, 660L));
    }

    @Test
    void theRetryTimeOfAShareIsTrueWhateverTheCost() {
        List<String> policies = start(3, "20/min");
        fleet.breakRedis(redis);
        Random random = new Random(1);
        for (String policy : policies) {
            for (int i = 0; i < 200; i++) {
                long cost = random.nextInt(1, random.nextBoolean() ? 4 : 21);
                Decision decision = fleet.instance(0).tryAcquire(policy, "a", cost);
                if (!decision.allowed()) {
                    clock.advance(decision.retryAfter());
                    assertThat(fleet.instance(0).tryAcquire(policy, "a", cost).allowed())
                            .as("%s, step %d", policy, i)
                            .isTrue();
                }
                clock.advance(Duration.ofMillis(random.nextInt(3000)));
            }
        }
    }

    @Test
    void afterALongOutageRedisIsChargedOnlyWhatStillCounts() {
        List<String> policies = start(2, "60/min");
        fleet.breakRedis(redis);
        for (int second = 0; second < 615; second++) {
            clock.advance(Duration.ofSeconds(1));
            policies.forEach(policy -> fleet.instances().forEach(instance -> admitted(instance, policy, "a", 40)));
        }

        fleet.repairRedis(redis);

        policies.forEach(policy -> Fleet.awaitRemaining(fleet.instance(0), policy, "a", 0));
        clock.advance(Duration.ofMinutes(2));
        policies.forEach(policy -> Fleet.awaitRemaining(fleet.instance(0), policy, "a", 60));
    }

    @Test
    void aReportGoesToTheWindowThatWasChargedOrNowhere() {
        start(1, "60/min");
        fleet.breakRedis(redis);
        COUNTING.forEach(policy ->
                fleet.instance(0).tryAcquire(policy.toString(), "a", 40).orThrow());
        clock.advance(Duration.ofSeconds(75));

        fleet.repairRedis(redis);

        assertThat(COUNTING)
                .map(policy -> fleet.instance(0).peek(policy.toString(), "a").remaining())
                .containsExactly(60L, 60L, 60L, 30L);
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 2000})
    void severalInstancesReportsLapseFromASlidingLogEachAtItsOwnTime(int requests) {
        start(2, 2 * requests + "/100s");
        fleet.breakRedis(redis);
        for (int i = 0; i < requests; i++) {
            fleet.instance(i % 2).tryAcquire("sliding-log", "a").orThrow();
            clock.advance(Duration.ofSeconds(50).dividedBy(requests));
        }
        fleet.repairRedis(redis);
        Fleet.awaitRemaining(fleet.instance(0), "sliding-log", "a", requests);

        clock.advance(Duration.ofSeconds(75).minusMillis(1));

        // Many reports are entered up to a 64th of the period late.
        long lapsed = fleet.instance(0).peek("sliding-log", "a").remaining() - requests;
        assertThat(lapsed).isBetween(requests / 2L - requests / 32, requests / 2L);
    }

    @Test
    void aLeakyBucketsTurnsAreSpacedByTheInstancesAndNobodyIsBannedForUsingUpAShare() {
        start(
                2,
                "1/h",
                Policy.named("paced")
                        .limit("10/s")
                        .algorithm(Algorithm.LEAKY_BUCKET)
                        .build(),
                Policy.named("strict").limit("10/min").ban(Duration.ofHours(1)).build());
        fleet.breakRedis(redis);
        RateLimiter limiter = fleet.instance(0);

        assertThat(Stream.generate(() -> limiter.reserve(
                                Decision.unlimited(), List.of(Charge.of("paced", "a", 1)), Duration.ofDays(1)))
                        .limit(3)
                        .map(decision -> decision.delay().toMillis()))
                .containsExactly(0L, 200L, 400L);
        assertThat(admitted(limiter, "strict", "a", 10)).isEqualTo(5);
        assertThat(limiter.tryAcquire("strict", "a").retryAfter()).isEqualTo(Duration.ofSeconds(6));
    }

    /** Returns the names of the policies: one for each counting algorithm, and the others. */
    private List<String> start(int instances, String limit, Policy... others) {
        Policy[] policies = Stream.concat(
                        COUNTING.stream()
                                .map(algorithm -> Policy.named(algorithm.toString())
                                        .limit(limit)
                                        .algorithm(algorithm)
                                        .build()),
                        Stream.of(others))
                .toArray(Policy[]::new);
        for (int i = 0; i < instances; i++) {
            fleet.add(LettuceConnector.create(redis.uri()), store -> store.clientClock(clock), policies);
        }
        fleet.awaitCount(instances);
        return Stream.of(policies).map(Policy::name).toList();
    }
}
