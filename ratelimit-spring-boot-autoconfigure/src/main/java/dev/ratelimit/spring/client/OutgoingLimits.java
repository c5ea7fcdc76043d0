package dev.ratelimit.spring.client;

import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.PolicySettings;
import dev.ratelimit.spring.policy.PolicySettings.Configured;
import dev.ratelimit.spring.policy.UrlPattern;
import java.net.URI;
import java.util.List;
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

    /**
     * The policies of the URL that is sent, or else of the one that the application wrote. A load balancer replaces a
     * service's name with an address.
     */
    @Nullable
    OutgoingRequest match(HttpMethod method, URI sent, URI written, HttpHeaders headers) {
        OutgoingRequest outgoing = match(method, sent, headers);
        return outgoing != null || sent.equals(written) ? outgoing : match(method, written, headers);
    }

    /** Null if the call matches no policy's pattern. */
    @Nullable
    OutgoingRequest match(HttpMethod method, URI url, HttpHeaders headers) {
        PolicySettings settings = policies.settings();
        OutgoingRequest outgoing = null;
        for (Configured given : settings.configured()) {
            UrlPattern pattern = firstMatch(given.urls(), method, url);
            // A refresh may have removed the policy just now.
            KeyedPolicy policy = pattern == null
                    ? null
                    : policies.get().policies().find(given.policy().id());
            if (pattern != null && policy != null) {
                outgoing = outgoing == null ? new OutgoingRequest(url, headers, settings.apiKeyHeader()) : outgoing;
                outgoing.meet(policy, pattern);
            }
        }
        return outgoing;
    }

    private static @Nullable UrlPattern firstMatch(List<UrlPattern> patterns, HttpMethod method, URI url) {
        for (int i = 0; i < patterns.size(); i++) {
            if (patterns.get(i).matches(method.name(), url)) {
                return patterns.get(i);
            }
        }
        return null;
    }
}
