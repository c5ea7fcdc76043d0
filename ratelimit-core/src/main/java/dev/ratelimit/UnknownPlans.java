package dev.ratelimit;

import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Logs, once each, the plan names that no policy has: most are typos that put a paying caller on the default limit. */
final class UnknownPlans {
    private static final System.Logger LOG = System.getLogger(RateLimiter.class.getName());
    private static final int MAX_NAMES = 1000;

    private final PolicyBook policies;
    private final Set<String> seen = ConcurrentHashMap.newKeySet();

    UnknownPlans(PolicyBook policies) {
        this.policies = policies;
        seen.add(Caller.ANONYMOUS);
    }

    void check(String plan) {
        if (!seen.contains(plan) && seen.size() < MAX_NAMES && seen.add(plan) && !policies.anyHasPlan(plan)) {
            LOG.log(
                    Level.WARNING,
                    "A caller is on the plan " + Names.quote(plan)
                            + ", which no policy has, so it gets each policy's own limit");
        }
    }
}
