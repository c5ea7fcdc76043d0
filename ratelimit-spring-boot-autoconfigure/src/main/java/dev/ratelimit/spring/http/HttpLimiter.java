package dev.ratelimit.spring.http;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.policy.Admissions;
import dev.ratelimit.spring.policy.CompiledPolicies;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.web.RequestListener;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.util.function.SingletonSupplier;

/** Opens each request's {@link HttpAdmission}. A web stack's adapter has one. */
public final class HttpLimiter implements SmartInitializingSingleton {
    private final Supplier<Admissions> admissions;
    private final BiFunction<CompiledPolicies, WebSettings, HttpRules> compiler;
    private final Supplier<HttpRules> first;
    private volatile @Nullable HttpRules swapped;
    private volatile boolean compiled;

    /** Filters are made before the handler mappings and most other beans, so those are looked up later. */
    public HttpLimiter(RateLimiter limiter, WebSettings settings, WebStack stack, ApplicationContext context) {
        compiler = (policies, given) -> new HttpRules(limiter, policies, given, stack, context.getEnvironment());
        first = SingletonSupplier.of(() -> {
            HttpRules rules =
                    compiler.apply(context.getBean(CurrentPolicies.class).get(), settings);
            rules.checks.log();
            return rules;
        });
        limiter.overrides().addCheck((policy, override) -> {
            if (compiled) {
                rules().checks.checkOverride(policy, override);
            }
        });
        admissions = SingletonSupplier.of(() -> new Admissions(
                limiter,
                settings.maxWaiting(),
                settings.maxWaitingForHolds(),
                context.getBeanProvider(RequestListener.class).orderedStream().toList()));
    }

    /** Compiles now, so that no fault in the configuration waits for a request. */
    @Override
    public void afterSingletonsInstantiated() {
        Objects.requireNonNull(first.get());
        compiled = true;
        Objects.requireNonNull(admissions.get());
    }

    public HttpAdmission open(InboundRequest request) {
        return new HttpAdmission(admissions.get(), rules(), request);
    }

    /** Compiles and checks other rules. The result puts them in force, once the limiter has their policies. */
    public Runnable prepare(CompiledPolicies policies, WebSettings settings) {
        HttpRules next = compiler.apply(policies, settings);
        return () -> {
            swapped = next;
            next.checks.log();
        };
    }

    HttpRules rules() {
        HttpRules current = swapped;
        return current == null ? first.get() : current;
    }
}
