package dev.ratelimit.spring.openapi;

import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The limits of the policies that are enforced at one moment, and of their plans, after overrides. */
record LimitsInForce(Map<Policy, List<Limit>> byPolicy, Map<Policy, Map<String, List<Limit>>> plansByPolicy) {
    static LimitsInForce of(RateLimiter limiter) {
        LimitsInForce inForce = new LimitsInForce(new HashMap<>(), new HashMap<>());
        for (Policy policy : limiter.policies()) {
            if (limiter.modeOf(policy.name()) == Mode.ENFORCE) {
                Map<String, List<Limit>> plans = new LinkedHashMap<>(policy.plans());
                plans.replaceAll((plan, configured) ->
                        limiter.overrides().limitsOn(policy.name(), plan).limits());
                inForce.byPolicy.put(policy, limiter.limitsOf(policy.name()));
                inForce.plansByPolicy.put(policy, plans);
            }
        }
        return inForce;
    }

    /** False for a policy that is off or in shadow, or whose limits have all been lifted. */
    boolean limitsAnyone(Policy policy) {
        return !on(policy).isEmpty() || plansOf(policy).values().stream().anyMatch(limits -> !limits.isEmpty());
    }

    List<Limit> on(Policy policy) {
        return byPolicy.getOrDefault(policy, List.of());
    }

    Map<String, List<Limit>> plansOf(Policy policy) {
        return plansByPolicy.getOrDefault(policy, Map.of());
    }
}
