package dev.ratelimit.spring.policy;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.InvalidPolicyException;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.text.Names;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** What an {@link Admission} owes one policy, and how far that has got. */
final class PolicyCharge {
    private static final Log LOG = LogFactory.getLog(PolicyCharge.class);
    private static final Set<String> LOGGED_POLICIES = ConcurrentHashMap.newKeySet();

    enum State {
        PENDING,
        RESERVED,
        /** Its attempt ended before the work did, and was handed back. */
        PASSED,
        /** Its attempt ended before the work did, and counts. */
        FAILED
    }

    final KeyedPolicy keyed;
    final Policy policy;

    /** Whose places in the waiting room it takes. */
    final Caller waiter;

    Charge charge;
    State state = State.PENDING;

    PolicyCharge(KeyedPolicy keyed, Caller caller, long cost, Caller waiter) {
        this.keyed = keyed;
        this.policy = keyed.policy();
        this.charge = keyed.charge(caller, cost);
        this.waiter = waiter;
    }

    /** A leaky bucket's turn cannot be handed back. A guess must be charged before it is checked all the same. */
    boolean prefersLastStage() {
        return policy.algorithm() == Algorithm.LEAKY_BUCKET && !policy.count().countsFailures();
    }

    /**
     * A resolver gives a caller's own limits only when it calls, so start-up cannot check them against the policy. If
     * they do not suit it, this drops their bursts, or else falls back on the policy's limits. Returns whether it did.
     */
    boolean repairOwnLimits() {
        Caller caller = charge.caller();
        List<Limit> own = caller.limitsOn(policy);
        String problem = own == null || own.isEmpty() ? null : problemWith(own);
        if (own == null || problem == null) {
            return false;
        }
        List<Limit> withoutBursts =
                own.stream().map(limit -> limit.withBurst(limit.tokens())).toList();
        List<Limit> usable = problemWith(withoutBursts) == null ? withoutBursts : keyed.configuredLimits(caller);
        if (LOGGED_POLICIES.add(policy.name())) {
            LOG.error("A caller's own limits do not suit the policy " + Names.quote(policy.name()) + ", so it gets "
                    + usable + ": " + problem + ". This is logged once.");
        }
        charge = keyed.charge(keyed.withLimits(caller, usable), charge.cost());
        return true;
    }

    private @Nullable String problemWith(List<Limit> limits) {
        try {
            Policy.named(policy.name())
                    .algorithm(policy.algorithm())
                    .limit(limits)
                    .build();
            return null;
        } catch (InvalidPolicyException e) {
            return e.problem();
        }
    }
}
