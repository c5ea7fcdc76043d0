package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.policy.CompiledPolicies;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.PoliciesRefreshedEvent;
import dev.ratelimit.spring.policy.PolicySettings.Configured;
import dev.ratelimit.spring.policy.Resolvers;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;

/**
 * Workers and web servers often share one configuration. This tells the limiter which policies nothing here reaches,
 * so that in an outage their limits are divided only among the instances that use them.
 */
final class UnreachedPolicies implements StartUpStep, ApplicationListener<PoliciesRefreshedEvent> {
    private final ApplicationContext context;

    UnreachedPolicies(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public void onApplicationEvent(PoliciesRefreshedEvent event) {
        start();
    }

    /** After all annotations are compiled, and before the store first tells the other instances what this one uses. */
    @Override
    public int getPhase() {
        return 0;
    }

    @Override
    public void start() {
        CompiledPolicies compiled = context.getBean(CurrentPolicies.class).get();
        boolean hasRequests = context.getBeanNamesForType(Resolvers.class).length > 0;
        for (Configured given : compiled.settings().configured()) {
            String name = given.policy().name();
            if ((!hasRequests || given.paths().isEmpty()) && !compiled.isReachedWithoutPaths(name)) {
                context.getBean(RateLimiter.class).mayNotUse(name);
            }
        }
    }
}
