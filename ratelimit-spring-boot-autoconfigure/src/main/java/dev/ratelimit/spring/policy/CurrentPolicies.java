package dev.ratelimit.spring.policy;

import dev.ratelimit.RateLimiter;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.function.SingletonSupplier;

/**
 * Holds the application's one {@link CompiledPolicies}. It needs no handler mappings, so a bean may call a limited
 * method while it is being initialized.
 */
public final class CurrentPolicies {
    /** Without a web stack no resolver is ever asked, so a worker may share its web application's configuration. */
    private static final Resolvers NO_REQUESTS = new Resolvers() {
        @Override
        public boolean requireCallerResolver(String name, String where) {
            return true;
        }

        @Override
        public void requireCostResolver(String name, String where) {}

        @Override
        public boolean hasRequests() {
            return false;
        }
    };

    private final ApplicationContext context;
    private final PolicySettings initial;
    private final Supplier<DefinedPolicies> defined;
    private final Supplier<CompiledPolicies> first;
    private volatile @Nullable CompiledPolicies swapped;

    public CurrentPolicies(PolicySettings settings, ApplicationContext context) {
        this.context = context;
        this.initial = settings;
        Supplier<DefinedPolicies> defined = SingletonSupplier.of(() -> {
            DefinedPolicies policies = new DefinedPolicies(context.getBean(RateLimiter.class));
            policies.adopt(settings.configured().stream().map(PolicySettings.Configured::policy));
            return policies;
        });
        this.defined = defined;
        this.first = SingletonSupplier.of(() -> build(settings, defined.get(), false, context));
    }

    public CompiledPolicies get() {
        CompiledPolicies current = swapped;
        return current == null ? first.get() : current;
    }

    /** The settings of {@link #get}, found without creating any bean. */
    public PolicySettings settings() {
        CompiledPolicies current = swapped;
        return current == null ? initial : current.settings();
    }

    /**
     * Compiles other settings, with every limited method that is known, for {@link #swap}. The limiter stays as it is.
     */
    public CompiledPolicies compile(PolicySettings settings) {
        if (settings.hasUrls() && !initial.hasUrls()) {
            throw new InvalidSettingException(
                    "ratelimit.policies",
                    "no policy had urls at start-up, so the HTTP clients were built without limits; restart to add the first");
        }
        CompiledPolicies next = build(settings, defined.get(), true, context);
        next.annotations().compileCallsOf(get().annotations());
        return next;
    }

    public void swap(CompiledPolicies next) {
        next.policies().commit();
        swapped = next;
    }

    private static CompiledPolicies build(
            PolicySettings settings, DefinedPolicies defined, boolean isDraft, ApplicationContext context) {
        Resolvers resolvers = context.getBeanProvider(Resolvers.class).getIfAvailable(() -> NO_REQUESTS);
        KeyedPolicies policies = new KeyedPolicies(defined, settings, resolvers, isDraft);
        return new CompiledPolicies(settings, policies, new Annotations(policies, resolvers, context));
    }
}
