package dev.ratelimit;

import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The policies that this instance uses: all that it has, but for those that await their first decision here. */
final class PoliciesInUse {
    private final PolicyRegistry policies;
    private final Set<String> idle = ConcurrentHashMap.newKeySet();

    PoliciesInUse(PolicyRegistry policies) {
        this.policies = policies;
    }

    void awaitFirstUse(Policy policy) {
        idle.add(policy.id());
    }

    void used(Policy policy) {
        if (!idle.isEmpty() && idle.contains(policy.id())) {
            idle.remove(policy.id());
        }
    }

    Collection<String> ids() {
        return policies.all().stream()
                .map(Policy::id)
                .filter(id -> !idle.contains(id))
                .toList();
    }
}
