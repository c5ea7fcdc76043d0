package dev.ratelimit.spring.client;

import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.PolicySettings.Configured;
import dev.ratelimit.spring.policy.UrlPattern;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.util.function.SingletonSupplier;

/** Finds the policies that an outgoing call meets. */
final class OutgoingLimits {
    private final CurrentPolicies policies;
    private final Supplier<Calls> calls;

    /** The limiter is looked up on the first limited call, since its own listeners may be built from an HTTP client. */
    OutgoingLimits(ApplicationContext context) {
        policies = context.getBean(CurrentPolicies.class);
        calls = SingletonSupplier.of(() -> context.getBean(Calls.class));
    }

    boolean isEmpty() {
        return !policies.settings().hasUrls();
    }

    Calls calls() {
        return calls.get();
    }

    boolean cover(HttpMethod method, URI url) {
        return match(method, url, HttpHeaders.EMPTY) != null;
    }

    /** Null if the call matches no policy's pattern. */
    @Nullable
    OutgoingRequest match(HttpMethod method, URI url, HttpHeaders headers) {
        Map<KeyedPolicy, UrlPattern> met = new LinkedHashMap<>();
        for (Configured given : policies.settings().configured()) {
            for (UrlPattern pattern : given.urls()) {
                // A refresh may have removed the policy just now.
                KeyedPolicy policy = pattern.matches(method.name(), url)
                        ? policies.get().policies().find(given.policy().name())
                        : null;
                if (policy != null) {
                    met.putIfAbsent(policy, pattern);
                }
            }
        }
        return met.isEmpty()
                ? null
                : new OutgoingRequest(met, url, headers, policies.settings().apiKeyHeader());
    }
}
