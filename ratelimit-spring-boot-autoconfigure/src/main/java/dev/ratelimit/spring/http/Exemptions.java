package dev.ratelimit.spring.http;

import dev.ratelimit.Caller;
import dev.ratelimit.EffectiveLimits;
import dev.ratelimit.Overrides;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import java.security.Principal;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** Which requests and callers are never limited. */
final class Exemptions {
    private final String apiKeyHeader;
    private final boolean anyAddress;
    private final Set<String> users;

    Exemptions(WebSettings settings) {
        apiKeyHeader = settings.apiKeyHeader();
        anyAddress = settings.addresses().anyExempt();
        users = settings.properties().exempt().users().stream()
                .map(String::strip)
                .collect(Collectors.toSet());
    }

    /** With credentials, an exempt path or a made-up preflight would be a place to guess passwords. */
    boolean coverRequest(Route route, InboundRequest request) {
        return (route.exempt() || isPreflight(request)) && !hasCredentials(request);
    }

    boolean coverCaller(RequestKeys keys, InboundRequest request, boolean afterAuthentication) {
        if (anyAddress && keys.client().exempt()) {
            return true;
        }
        Principal user = users.isEmpty() ? null : request.user(afterAuthentication);
        return user != null && coverUser(user.getName());
    }

    /** Whether authentication may yet show the request to be an exempt user's. */
    boolean mayCoverUser(InboundRequest request) {
        return !users.isEmpty() && hasCredentials(request);
    }

    boolean coverUser(@Nullable String name) {
        return name != null && users.contains(name);
    }

    boolean hasCredentials(InboundRequest request) {
        return request.header(HttpHeaders.AUTHORIZATION) != null || request.header(apiKeyHeader) != null;
    }

    /**
     * Wrong credentials on an exempt path are still limited by address. Returns whom to charge until they prove right,
     * or null if the policy could not stop a guesser. The budget is a separate one, so that an address's other traffic
     * does not lock out a health probe.
     */
    static @Nullable Caller guesser(Caller caller, KeyedPolicy keyed, Route route, Overrides overrides) {
        boolean countsFailures = keyed.policy().count().countsFailures();
        // A guesser would choose a new key each time, so only an address can stop one.
        if (!countsFailures && !caller.isAnonymous() && !keyed.key().has(Key.Kind.IP)) {
            return null;
        }
        // A caller's own limits win over an override for all callers. Without them, a block on the policy would fail
        // every health probe, and any override could refuse the request that removes it.
        if (route.operator()) {
            return keyed.withLimits(caller.withId("endpoint:" + caller.id()), keyed.configuredLimits(caller));
        }
        Caller guesser = countsFailures ? caller : caller.withId("exempt path:" + caller.id());
        EffectiveLimits inForce = overrides.limitsOn(keyed.name(), caller.plan());
        return inForce.blocked() ? keyed.withLimits(guesser, inForce.limits()) : guesser;
    }

    /** A browser's preflight has no body or cookie. A servlet that passes every method on would act on one that did. */
    private static boolean isPreflight(InboundRequest request) {
        return request.method().equals("OPTIONS")
                && request.header(HttpHeaders.ORIGIN) != null
                && request.header(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD) != null
                && !request.hasBody()
                && request.header(HttpHeaders.COOKIE) == null;
    }
}
