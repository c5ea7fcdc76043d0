package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.admitted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.script.ScriptClock;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Instances that disagree on the time or on the limit. */
class UnlikeInstancesTest {
    private static final Duration SKEW = Duration.ofSeconds(10);

    private final RedisRig rig = new RedisRig();
    private final TestClock clock = new TestClock();

    @AfterEach
    void closeStores() {
        rig.close();
    }

    /** On its own clock, the one that is ahead would find the whole limit free again. */
    @Test
    void onRedissClockTheInstancesClocksDoNotMatter() {
        Policy policy = Policy.named("p")
                .limit("40/10s")
                .algorithm(Algorithm.SLIDING_LOG)
                .build();
        RateLimiter behind = limiter(rig.store(), policy);
        RateLimiter ahead = limiter(
                rig.store(store -> store.clock(new ScriptClock(Clock.offset(Clock.systemUTC(), SKEW), false))), policy);

        assertThat(admitted(behind, "p", "a", 30)).isEqualTo(30);
        assertThat(admittedTogether(behind, ahead)).isEqualTo(10);
    }

    /**
     * 600 in ten minutes at 60/min, and at most a full limit and the skew's worth besides. A sliding window errs low.
     */
    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
    void onClientClocksTheSkewIsGainedOnceAndNotOnEverySwitch(Algorithm algorithm) {
        Policy policy = Policy.named("p").limit("60/min").algorithm(algorithm).build();
        TestClock later = new TestClock();
        later.advance(SKEW);
        RateLimiter behind = limiter(rig.store(clock), policy);
        RateLimiter ahead = limiter(rig.store(later), policy);

        long total = 0;
        for (int step = 0; step < 120; step++) {
            total += admitted(behind, "p", "a", 6) + admitted(ahead, "p", "a", 6);
            clock.advance(Duration.ofSeconds(5));
            later.advance(Duration.ofSeconds(5));
        }
        assertThat(total).isBetween(algorithm == Algorithm.SLIDING_WINDOW ? 540L : 600L, 600L + 60 + 10);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "LEAKY_BUCKET")
    void oldAndNewLimitsShareTheUsageAndTogetherAdmitTheLarger(Algorithm algorithm) {
        RateLimiter old = limiter(
                rig.store(clock),
                Policy.named("p").limit("20/h").algorithm(algorithm).build());
        RateLimiter raised = limiter(
                rig.store(clock),
                Policy.named("p").limit("50/h").algorithm(algorithm).build());

        assertThat(admittedTogether(old, raised)).isEqualTo(50);
        assertThat(admitted(raised, "p", "b", 15)).isEqualTo(15);
        assertThat(admitted(old, "p", "b", 15)).isEqualTo(5);
    }

    @Test
    void anotherPeriodOrAlgorithmCountsApartUntilTheDeployIsOver() {
        RateLimiter old = limiter(rig.store(clock), Policy.of("p", "20/h"));
        RateLimiter changed = limiter(
                rig.store(clock),
                Policy.named("p").limit("30/d").algorithm(Algorithm.SLIDING_LOG).build());
        assertThat(admittedTogether(old, changed)).isEqualTo(20 + 30);
    }

    private static long admittedTogether(RateLimiter one, RateLimiter other) {
        List<Long> counts = Crowd.run(8, thread -> admitted(thread % 2 == 0 ? one : other, "p", "a", 25));
        assertThat(List.of(one, other))
                .allMatch(limiter -> limiter.storeStatus().degradedDecisions() == 0);
        return counts.stream().mapToLong(Long::longValue).sum();
    }

    private static RateLimiter limiter(RedisStore store, Policy policy) {
        return RateLimiter.builder(store).policy(policy).build();
    }
}
