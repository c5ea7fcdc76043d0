package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.DecisionListener;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.policy.InvalidSettingException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;

/**
 * Keeps an application without a name from having policies on Redis, where it would share its callers' budgets with
 * every other such application. One that has no policy may start, since the starter alone must not stop it.
 */
final class NamespaceCheck implements StartUpStep {
    private static final String SETTING = "ratelimit.namespace";
    private static final String PROBLEM = "neither it nor spring.application.name is set, so the policies would share"
            + " their budgets with other applications on the same Redis; set one of the two. The namespace '"
            + RedisStores.UNNAMED + "' keeps the usage that was stored without a name";

    private final boolean unnamed;
    private final ObjectProvider<RateLimiter> limiter;
    private final AtomicBoolean logged = new AtomicBoolean();

    NamespaceCheck(boolean unnamed, ObjectProvider<RateLimiter> limiter) {
        this.unnamed = unnamed;
        this.limiter = limiter;
    }

    @Override
    public void start() {
        if (unnamed && limiter.stream().anyMatch(each -> !each.policies().isEmpty())) {
            throw new InvalidSettingException(SETTING, PROBLEM);
        }
    }

    /** For a policy that the Java API adds when it is too late to stop start-up. */
    Optional<DecisionListener> listener() {
        DecisionListener logOnce = (policy, caller, outcome) -> {
            if (!logged.getAndSet(true)) {
                LogFactory.getLog(NamespaceCheck.class).error(SETTING + ": " + PROBLEM);
            }
        };
        return unnamed ? Optional.of(logOnce) : Optional.empty();
    }

    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }
}
