package dev.ratelimit.spring.http;

import dev.ratelimit.Policy;
import dev.ratelimit.spring.http.Addresses.Address;
import dev.ratelimit.spring.policy.Cost;
import dev.ratelimit.spring.policy.KeyedPolicies;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.MethodLimits;
import dev.ratelimit.text.Names;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;

/**
 * Says which policies apply to a request, and to whom, without charging. The bean exists in a web application with
 * limiting enabled. Ask it once the context's singletons exist.
 */
public final class RouteInspector {
    /**
     * A policy that a request meets, whatever the policy's mode is at the moment.
     *
     * @param key as configuration spells it
     * @param cost what the policy is charged; 1 if a resolver decides
     * @param costResolver the name of the bean, or the expression, that decides the cost, or null if it is fixed
     */
    public record Applied(
            Policy policy, String key, long cost, @Nullable String costResolver) {}

    private final HttpLimiter limiter;

    public RouteInspector(HttpLimiter limiter) {
        this.limiter = limiter;
    }

    /**
     * The policy with its key, or null if the Java API alone gives it ids. Those can be anything, such as card numbers,
     * although its key is {@code user} by default.
     */
    public @Nullable KeyedPolicy keyed(String policy) {
        KeyedPolicies policies = limiter.rules().routes.policies();
        KeyedPolicy found = policies.find(policy);
        return found == null || policies.isKeyless(found) ? null : found;
    }

    /** Whether the names that the policy's expressions give are folded to lower case. */
    public boolean foldsNames(String policy) {
        KeyedPolicies policies = limiter.rules().routes.policies();
        KeyedPolicy found = policies.find(policy);
        return found != null && policies.foldsNames(found);
    }

    /**
     * The policies on a request, or none if its path is exempt.
     *
     * @param path such as {@code /v1/items/7}, without the context path; a query is ignored
     * @throws IllegalArgumentException if the path has a broken escape
     */
    public List<Applied> forPath(String method, String path) {
        String bare = path.strip().split("[?#]", 2)[0];
        return applied(limiter.rules()
                .routes
                .of(method.strip().toUpperCase(Locale.ROOT), bare.startsWith("/") ? bare : "/" + bare, null));
    }

    /** The policies on one of a handler's mappings, such as {@code GET} and {@code /v1/items/{id}}. */
    public List<Applied> forHandler(HandlerMethod handler, String method, String pattern) {
        MethodLimits limits = limiter.rules().routes.limitsOf(handler, () -> method + " " + pattern);
        return applied(limiter.rules().routes.of(method.toUpperCase(Locale.ROOT), PathRule.sample(pattern), limits));
    }

    /** The id of the caller at an address. Throws {@link IllegalArgumentException} if the text is none. */
    public String callerAt(String address) {
        return read(address).callerId();
    }

    /** Whether the user or the address is never limited. */
    public boolean isExempt(@Nullable String user, @Nullable String address) {
        return (address != null && read(address).exempt())
                || limiter.rules().exemptions.coverUser(user);
    }

    public HeaderStyle headers() {
        return limiter.rules().settings.properties().headers();
    }

    /** The style of a refusal's body, unless the application has a {@code RejectionWriter} bean. */
    public BodyStyle body() {
        return limiter.rules().settings.properties().body();
    }

    private Address read(String text) {
        // An IPv6 caller is shown as its network, so that form is read too.
        Address address = limiter.rules().settings.addresses().read(text.split("/", 2)[0]);
        if (address == null) {
            throw new IllegalArgumentException(Names.quote(text) + " is not an IP address");
        }
        return address;
    }

    private static List<Applied> applied(Route route) {
        return route.policies().stream()
                .filter(policy -> !route.exempt())
                .map(policy -> {
                    Cost cost = policy.countsCost() ? route.cost() : Cost.DEFAULT;
                    return new Applied(policy.policy(), policy.key().toString(), cost.tokens(), cost.source());
                })
                .toList();
    }
}
