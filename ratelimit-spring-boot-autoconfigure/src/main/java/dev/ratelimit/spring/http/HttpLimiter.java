package dev.ratelimit.spring.http;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.policy.Admissions;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.web.RequestListener;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.util.function.SingletonSupplier;

/** Opens each request's {@link HttpAdmission}. A web stack's adapter has one. */
public final class HttpLimiter implements SmartInitializingSingleton {
    private final Supplier<Admissions> admissions;
    private final Supplier<HttpRules> rules;

    /** Filters are made before the handler mappings and most other beans, so those are looked up later. */
    public HttpLimiter(RateLimiter limiter, WebSettings settings, WebStack stack, ApplicationContext context) {
        rules = SingletonSupplier.of(() -> new HttpRules(
                limiter, context.getBean(CurrentPolicies.class).get(), settings, stack, context.getEnvironment()));
        admissions = SingletonSupplier.of(() -> new Admissions(
                limiter,
                settings.maxWaiting(),
                context.getBeanProvider(RequestListener.class).orderedStream().toList()));
    }

    /** Compiles now, so that no fault in the configuration waits for a request. */
    @Override
    public void afterSingletonsInstantiated() {
        Objects.requireNonNull(rules.get());
        Objects.requireNonNull(admissions.get());
    }

    public HttpAdmission open(InboundRequest request) {
        return new HttpAdmission(admissions.get(), rules.get(), request);
    }

    HttpRules rules() {
        return rules.get();
    }
}
