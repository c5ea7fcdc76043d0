package dev.ratelimit.spring.policy;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.text.Names;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of the limiter's policies come from properties and annotations. A refresh replaces those, and no others. */
final class DefinedPolicies {
    private final RateLimiter limiter;
    private final Map<String, Policy> byId = new HashMap<>();

    DefinedPolicies(RateLimiter limiter) {
        this.limiter = limiter;
    }

    /** The policy of that name, if the application has added one through the Java API. */
    synchronized @Nullable Policy applicationsOwn(String name) {
        String id = Names.canonical(name);
        return byId.containsKey(id)
                ? null
                : limiter.policies().stream()
                        .filter(policy -> policy.id().equals(id))
                        .findAny()
                        .orElse(null);
    }

    /** Takes note of those of these policies that the limiter was built with. */
    synchronized void adopt(Stream<Policy> configured) {
        configured.filter(limiter.policies()::contains).forEach(policy -> byId.put(policy.id(), policy));
    }

    /** A request that began before a refresh may define a handler's policy that a later one defines again. */
    synchronized void put(Policy policy) {
        Policy before = byId.get(policy.id());
        if (before == null) {
            limiter.addPolicy(policy);
        } else if (before != policy) {
            limiter.replacePolicies(List.of(before), List.of(policy));
        }
        byId.put(policy.id(), policy);
    }

    synchronized void replaceAll(List<Policy> policies) {
        limiter.replacePolicies(byId.values(), policies);
        byId.clear();
        policies.forEach(policy -> byId.put(policy.id(), policy));
    }
}
