package dev.ratelimit.spring.openapi;

import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The limits of the policies that are enforced at one moment, after overrides. */
record LimitsInForce(Map<Policy, List<Limit>> byPolicy) {
    static LimitsInForce of(RateLimiter limiter) {
        return new LimitsInForce(limiter.policies().stream()
                .filter(policy -> limiter.modeOf(policy.name()) == Mode.ENFORCE)
                .collect(Collectors.toMap(policy -> policy, policy -> limiter.limitsOf(policy.name()))));
    }

    /** None for a policy that is off or in shadow. */
    List<Limit> on(Policy policy) {
        return byPolicy.getOrDefault(policy, List.of());
    }
}
