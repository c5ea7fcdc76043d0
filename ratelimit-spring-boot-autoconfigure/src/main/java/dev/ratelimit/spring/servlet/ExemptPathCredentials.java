package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.Count;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.policy.Key;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whom a request with credentials is charged to on an exempt path, until they prove right. */
final class ExemptPathCredentials {
    private ExemptPathCredentials() {}

    /** Null if the policy cannot stop a guesser. The budgets are apart, so that other traffic locks no probe out. */
    static @Nullable Caller of(Caller caller, WebPolicy policy, Route route) {
        boolean countsFailures = policy.policy().count() == Count.FAILURES;
        // A guesser would choose a new key each time, so only an address can stop one.
        if (!countsFailures && !caller.isAnonymous() && !policy.key().has(Key.Kind.IP)) {
            return null;
        }
        if (route.operator()) {
            // Limits of its own win over an override, which could otherwise bar the way to its own removal.
            return caller.withId("endpoint:" + caller.id()).withLimits(configuredLimits(policy.policy(), caller));
        }
        return countsFailures ? caller : caller.withId("exempt path:" + caller.id());
    }

    private static String[] configuredLimits(Policy policy, Caller caller) {
        List<Limit> limits = policy.planOf(caller).map(policy.plans()::get).orElse(policy.limits());
        return limits.isEmpty()
                ? new String[] {"unlimited"}
                : limits.stream().map(Limit::toString).toArray(String[]::new);
    }
}
