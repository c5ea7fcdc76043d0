package dev.ratelimit;

import dev.ratelimit.text.Names;
import java.lang.System.Logger.Level;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Logs, once each, the plans and policies that callers name and that do not exist. Most are typos, which put a paying
 * caller on the default limit.
 */
final class UnknownNames {
    private static final System.Logger LOG = System.getLogger(RateLimiter.class.getName());
    private static final int MAX_NAMES = 1000;

    private final PolicyRegistry policies;
    private final Set<String> plansSeen = ConcurrentHashMap.newKeySet();
    private final Set<String> policiesSeen = ConcurrentHashMap.newKeySet();

    UnknownNames(PolicyRegistry policies) {
        this.policies = policies;
        plansSeen.add(Caller.ANONYMOUS);
    }

    void check(Caller caller) {
        String plan = caller.plan();
        if (plan != null && isNew(plan, plansSeen) && !policies.anyHasPlan(plan)) {
            LOG.log(
                    Level.WARNING,
                    "A caller is on the plan " + Names.quote(plan)
                            + ", which no policy has, so it gets each policy's own limit");
        }
        if (caller.hasOwnLimits()) {
            caller.policiesWithOwnLimits()
                    .filter(policy -> !policies.has(policy) && isNew(policy, policiesSeen))
                    .forEach(policy -> LOG.log(
                            Level.WARNING,
                            "A caller has limits of its own for " + Names.quote(policy)
                                    + ", which is no policy, so they have no effect"));
        }
    }

    private static boolean isNew(String name, Set<String> seen) {
        return !seen.contains(name) && seen.size() < MAX_NAMES && seen.add(name);
    }
}
