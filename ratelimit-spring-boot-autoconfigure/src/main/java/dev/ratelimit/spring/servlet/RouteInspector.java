package dev.ratelimit.spring.servlet;

import dev.ratelimit.Caller;
import dev.ratelimit.Policy;
import dev.ratelimit.spring.http.Addresses.Address;
import dev.ratelimit.spring.http.BodyStyle;
import dev.ratelimit.spring.http.ClientAddresses;
import dev.ratelimit.spring.http.HeaderStyle;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.text.Names;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import org.springframework.web.method.HandlerMethod;

/**
 * Says which policies the gate applies, and to whom, without charging. The bean exists in a servlet application with
 * limiting enabled. Ask it once the context's singletons exist.
 */
public final class RouteInspector {
    /**
     * A policy that a request meets, whatever the policy's mode is at the moment.
     *
     * @param key as configuration spells it
     * @param cost what the policy is charged; 1 if a resolver decides
     * @param costResolver the name of the bean that decides the cost, or null if it is fixed
     */
    public record Applied(
            Policy policy, String key, long cost, @Nullable String costResolver) {}

    private final Gate gate;
    private final WebSettings settings;

    RouteInspector(Gate gate, WebSettings settings) {
        this.gate = gate;
        this.settings = settings;
    }

    /**
     * The policy's key, such as {@code api-key}, or null if the Java API alone gives it ids. Those can be anything, such
     * as card numbers, although its key is {@code user} by default.
     */
    public @Nullable String keyOf(String policy) {
        WebPolicy found = gate.routes().policies().find(policy);
        return found == null || gate.routes().policies().isKeyless(found)
                ? null
                : found.key().toString();
    }

    /**
     * The policies on a request, or none if its path is exempt.
     *
     * @param path such as {@code /v1/items/7}, without the context path; a query is ignored
     * @throws IllegalArgumentException if the path has a broken escape
     */
    public List<Applied> forPath(String method, String path) {
        String bare = path.strip().split("[?#]", 2)[0];
        return applied(gate.routes()
                .of(method.strip().toUpperCase(Locale.ROOT), bare.startsWith("/") ? bare : "/" + bare, null));
    }

    /** The policies on one of a handler's mappings, such as {@code GET} and {@code /v1/items/{id}}. */
    public List<Applied> forHandler(HandlerMethod handler, String method, String pattern) {
        HandlerLimits limits = gate.routes().limitsOf(handler, () -> method + " " + pattern);
        return applied(gate.routes().of(method.toUpperCase(Locale.ROOT), PathRule.sample(pattern), limits));
    }

    /**
     * The caller that a policy would see. A header, parameter, path variable or resolver is taken to give the API key,
     * or else the user.
     *
     * @param plan the plan that a role or a resolver would give
     * @throws IllegalArgumentException if the address is none
     */
    public Caller callerOf(
            String policy,
            @Nullable String apiKey,
            @Nullable String user,
            @Nullable String address,
            @Nullable String plan) {
        WebPolicy found = gate.routes().policies().find(policy);
        String addressId = read(address).callerId();
        String id = StringUtils.hasText(apiKey) ? apiKey : user;
        Function<Key.Part, @Nullable Caller> callerOfPart = part -> switch (part.kind()) {
            case IP -> Caller.of(addressId);
            case API_KEY -> Callers.named(apiKey, null);
            case USER -> Callers.named(user, plan);
            case BEAN -> Callers.named(id, plan);
            case HEADER, PARAM, PATH, GLOBAL -> Callers.named(id, null);
        };
        return Callers.join(found == null ? Key.USER : found.key(), callerOfPart, () -> addressId);
    }

    /** Whether the user or the address is never limited. */
    public boolean isExempt(@Nullable String user, @Nullable String address) {
        return read(address).exempt() || (user != null && settings.exemptUsers().contains(user));
    }

    public HeaderStyle headers() {
        return settings.headers();
    }

    /** The style of a refusal's body, unless the application has a {@code RejectionWriter} bean. */
    public BodyStyle body() {
        return settings.body();
    }

    private Address read(@Nullable String text) {
        if (text == null || text.isBlank()) {
            return ClientAddresses.UNKNOWN;
        }
        // An IPv6 caller is shown as its network, so that form is read too.
        Address address = settings.addresses().read(text.split("/", 2)[0]);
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
                    return new Applied(policy.policy(), policy.key().toString(), cost.tokens(), cost.resolverName());
                })
                .toList();
    }
}
