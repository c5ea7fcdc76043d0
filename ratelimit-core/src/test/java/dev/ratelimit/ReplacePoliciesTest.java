package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReplacePoliciesTest {
    private static final Policy API = Policy.of("per-key", "5/h");
    private static final Policy OLD = Policy.of("old", "5/h");

    private final RedisRig rig = new RedisRig();
    private final RateLimiter limiter = RateLimiter.builder(rig.store(new TestClock()))
            .policy(API)
            .policy(OLD)
            .policy(Policy.of("kept", "1/h"))
            .build();

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void usageAndOverridesStayAndARefusalIsNotRepeatedUnderTheNewLimit() {
        limiter.overrides().setCallerLimit("per-key", Caller.of("vip"), Limit.parseAll("99/h"), null);
        limiter.tryAcquire("per-key", "ann", 5);
        assertThat(limiter.tryAcquire("per-key", "ann").allowed()).isFalse();

        limiter.replacePolicies(List.of(API), List.of(Policy.of("PER_KEY", "8/h")));

        assertThat(limiter.tryAcquire("per-key", "ann").remaining()).isEqualTo(2);
        assertThat(limiter.tryAcquire("per-key", "vip").remaining()).isEqualTo(98);
        assertThat(limiter.policies()).extracting(Policy::name).containsExactly("PER_KEY", "old", "kept");
    }

    @Test
    void workUnderWayCanFinishOnAPolicyThatHasGone() {
        Decision attempt = limiter.attempt(List.of(Charge.of("old", "ann", 2)));

        limiter.replacePolicies(List.of(OLD), List.of());
        limiter.finish(attempt, "old", Ending.REFUNDED);

        assertThat(limiter.policies()).doesNotContain(OLD);
        limiter.addPolicy(Policy.of("old", "7/h"));
        assertThat(limiter.peek("old", "ann").remaining()).isEqualTo(7);
    }

    @Test
    void aClashOfNamesChangesNothing() {
        assertThatThrownBy(() -> limiter.replacePolicies(
                        List.of(API), List.of(Policy.of("per-key", "9/h"), Policy.of("Kept", "9/h"))))
                .hasMessageContaining("there is a policy 'kept' already");

        assertThat(limiter.policy("per-key")).isSameAs(API);
    }
}
