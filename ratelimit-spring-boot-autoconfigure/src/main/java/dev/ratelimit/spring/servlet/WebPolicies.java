package dev.ratelimit.spring.servlet;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.text.Names;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;

/** Every policy that requests can meet, by name. */
final class WebPolicies {
    private final Map<String, WebPolicy> byId = new ConcurrentHashMap<>();
    private final Set<WebPolicy> keyless = ConcurrentHashMap.newKeySet();
    private final RateLimiter limiter;
    private final WebSettings settings;
    private final ListableBeanFactory beans;

    WebPolicies(RateLimiter limiter, WebSettings settings, ListableBeanFactory beans) {
        this.limiter = limiter;
        this.settings = settings;
        this.beans = beans;
    }

    /** An application's own limiter may lack the configured policy, or have its own under that name. */
    WebPolicy addConfigured(WebSettings.Scope scope, List<PathRule> paths, String where) {
        Policy policy = inLimiter(scope.policy().name());
        if (policy == null) {
            policy = scope.policy();
            limiter.addPolicy(policy);
        }
        WebPolicy added = add(policy, scope.key(), paths, where);
        if (paths.isEmpty() && scope.key().toString().equals(Key.USER.toString())) {
            keyless.add(added);
        }
        return added;
    }

    /** A policy of one handler's own. Those that would have the same name are numbered. */
    WebPolicy addInline(String route, Key key, UnaryOperator<Policy.Builder> limits, String where) {
        String name = route;
        for (int n = 2; byId.containsKey(name); n++) {
            name = route + " #" + n;
        }
        Policy policy = limits.apply(key.applyTo(Policy.named(name), settings.addresses()::callerId))
                .mode(settings.mode())
                .build();
        limiter.addPolicy(policy);
        return add(policy, key, List.of(), where);
    }

    WebPolicy named(String name, String where) {
        WebPolicy known = find(name);
        if (known != null) {
            keyless.remove(known);
            return known;
        }
        Policy policy = inLimiter(name);
        if (policy == null) {
            List<String> names = settings.policies().stream()
                    .map(scope -> scope.policy().name())
                    .toList();
            throw new InvalidSettingException(
                    where,
                    "there is no policy " + Names.quote(name) + "; define it under ratelimit.policies, "
                            + (names.isEmpty() ? "" : "name one of " + names + ", ")
                            + "or write limit = \"5/min\" for a limit of the handler's own");
        }
        return add(policy, policy.isGlobal() ? Key.GLOBAL : Key.USER, List.of(), where);
    }

    @Nullable
    WebPolicy find(String name) {
        return byId.get(Names.canonical(name));
    }

    /** Whether its key is {@code user}, as by default, and no path or annotation applies that key. */
    boolean isKeyless(WebPolicy policy) {
        return keyless.contains(policy);
    }

    private WebPolicy add(Policy policy, Key key, List<PathRule> paths, String where) {
        if (key.has(Key.Kind.IP)) {
            settings.proxies().requireKnown(where + " limits by ip");
        }
        WebPolicy added = new WebPolicy(policy, key, paths, where, beans);
        byId.put(policy.id(), added);
        return added;
    }

    private @Nullable Policy inLimiter(String name) {
        String id = Names.canonical(name);
        return limiter.policies().stream()
                .filter(policy -> policy.id().equals(id))
                .findAny()
                .orElse(null);
    }
}
