package dev.ratelimit.spring.http;

import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.http.Handlers.Handler;
import dev.ratelimit.spring.http.PathIndex.Entry;
import dev.ratelimit.spring.policy.Annotations;
import dev.ratelimit.spring.policy.Cost;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.MethodLimits;
import dev.ratelimit.text.Names;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;

/** Checks that policies, costs and handlers fit together at start-up, and logs what is in force. */
final class RouteChecks {
    private static final Log LOG = LogFactory.getLog(RouteChecks.class);
    private static final int LOGGED_POLICIES = 20;

    private final Routes routes;
    private final RateLimiter limiter;

    /** The highest fixed cost that meets each policy. */
    private final Map<Policy, Cost> highestCosts = new HashMap<>();

    RouteChecks(Routes routes, RateLimiter limiter) {
        this.routes = routes;
        this.limiter = limiter;
    }

    void run(String contextPath) {
        for (Entry<Handler> handler : routes.handlers()) {
            noteCosts(handler.rule(), handler.value().limits());
            checkCostIsCounted(handler);
            checkVariables(handler);
        }
        routes.costPaths().forEach(cost -> noteCosts(cost.rule(), null));
        for (Entry<KeyedPolicy> path : routes.policyPaths()) {
            noteCosts(path.rule(), null);
            checkVariables(path.value(), path.rule());
            if (!contextPath.isEmpty()
                    && path.rule().pattern().getPatternString().startsWith(contextPath + "/")) {
                LOG.warn("ratelimit.policies." + path.value().name() + ".paths: " + path.rule()
                        + " starts with the context path, which patterns leave out, so it may match nothing");
            }
        }
        highestCosts.forEach((policy, cost) -> {
            if (!cost.fits(policy, policy.limits())) {
                throw new InvalidSettingException(cost.where(), cost.neverFits(policy, policy.limits()));
            }
        });
    }

    void checkOverride(Policy policy, PolicyOverride override) {
        Cost cost = highestCosts.get(policy);
        if (cost != null) {
            cost.checkOverride(policy, override);
        }
    }

    private void noteCosts(PathRule rule, @Nullable MethodLimits handler) {
        String path = PathRule.sample(rule.pattern().getPatternString());
        for (String method : rule.methods().isEmpty() ? PathRule.METHODS : rule.methods()) {
            Route route = routes.of(method, path, handler);
            for (KeyedPolicy policy : route.policies()) {
                if (policy.countsCost() && !route.exempt()) {
                    highestCosts.merge(
                            policy.policy(),
                            route.cost(),
                            (one, other) -> one.tokens() >= other.tokens() ? one : other);
                }
            }
        }
    }

    private void checkCostIsCounted(Entry<Handler> handler) {
        MethodLimits limits = handler.value().limits();
        if (limits.equals(MethodLimits.NONE) || !limits.policies().isEmpty()) {
            return;
        }
        boolean counted = patternsOf(handler.value())
                .anyMatch(rule -> routes.policyPaths().stream()
                        .anyMatch(
                                path -> path.value().countsCost() && path.rule().mayOverlap(rule)));
        if (!counted) {
            throw new InvalidSettingException(
                    limits.cost().where(),
                    "it has a cost but nothing to enforce, since no policy that counts cost covers " + handler.rule()
                            + "; add a limit or a policy to the annotation, or the path to a policy's paths");
        }
    }

    private void checkVariables(Entry<Handler> handler) {
        for (KeyedPolicy policy : handler.value().limits().policies()) {
            HandlerMethod method = handler.value().mapping().handler();
            Stream<PathRule> sources = Stream.concat(patternsOf(handler.value()), routes.pathsOf(policy).stream());
            requireVariables(
                    policy, sources, Annotations.describe(method.getBeanType(), method.getMethod()), handler.rule());
        }
    }

    private void checkVariables(KeyedPolicy policy, PathRule path) {
        Stream<PathRule> handlers = routes.handlers().stream().map(Entry::rule).filter(path::mayOverlap);
        String where = "ratelimit.policies." + policy.name() + ".key";
        requireVariables(policy, Stream.concat(routes.pathsOf(policy).stream(), handlers), where, path);
    }

    private static void requireVariables(KeyedPolicy policy, Stream<PathRule> sources, String where, PathRule path) {
        List<String> missing = new ArrayList<>(policy.key().names(Key.Kind.PATH));
        if (!missing.isEmpty()) {
            sources.forEach(rule -> missing.removeAll(rule.variables()));
        }
        if (!missing.isEmpty()) {
            throw new InvalidSettingException(
                    where,
                    "the key " + Names.quote(policy.key().toString()) + " needs a variable that " + path
                            + " lacks; add {" + missing.get(0) + "} to the path, or correct the key");
        }
    }

    private Stream<PathRule> patternsOf(Handler handler) {
        return routes.handlers().stream()
                .filter(other -> other.value()
                        .mapping()
                        .handler()
                        .equals(handler.mapping().handler()))
                .map(Entry::rule);
    }

    void log() {
        Map<String, Set<String>> reach = new LinkedHashMap<>();
        limiter.policies().forEach(policy -> reach.put(policy.name(), new LinkedHashSet<>()));
        Map<String, Set<String>> keys = new HashMap<>();
        BiConsumer<KeyedPolicy, PathRule> note = (policy, rule) -> {
            reach.computeIfAbsent(policy.name(), name -> new LinkedHashSet<>()).add(rule.toString());
            keys.computeIfAbsent(policy.name(), name -> new LinkedHashSet<>())
                    .add(policy.key().toString());
        };
        routes.policyPaths().forEach(path -> note.accept(path.value(), path.rule()));
        routes.handlers()
                .forEach(handler ->
                        handler.value().limits().policies().forEach(policy -> note.accept(policy, handler.rule())));
        List<String> lines = new ArrayList<>();

        reach.forEach((name, paths) -> {
            KeyedPolicy policy = routes.policies().find(name);
            if (policy != null && !paths.isEmpty()) {
                lines.add(describe(policy, keys.getOrDefault(name, Set.of()), paths));
            }
        });
        LOG.info("Rate limits on requests: "
                + (lines.isEmpty() ? "none" : "\n  " + shorten(lines, LOGGED_POLICIES, "\n  ")));
        List<String> unreached = routes.policiesForRequestsOnly()
                .filter(name -> reach.getOrDefault(name, Set.of()).isEmpty())
                .toList();
        if (!unreached.isEmpty()) {
            LOG.warn("No path or annotation reaches the policies " + unreached
                    + ", so they limit only what the application passes to RateLimiter."
                    + " If that is meant, give each used-from-java: true");
        }
    }

    private String describe(KeyedPolicy policy, Set<String> keys, Set<String> paths) {
        Mode mode = limiter.modeOf(policy.name());
        return policy.name() + ": " + policy.policy().limits() + " "
                + policy.policy().algorithm() + " by " + shorten(keys, 3, ", ")
                + (paths.equals(Set.of(policy.name())) ? "" : " on " + shorten(paths, 3, ", "))
                + (mode == Mode.ENFORCE ? "" : " (" + mode.name().toLowerCase(Locale.ROOT) + ")");
    }

    private static String shorten(Collection<String> items, int most, String separator) {
        return items.stream().limit(most).collect(Collectors.joining(separator))
                + (items.size() > most ? separator + "and " + (items.size() - most) + " more" : "");
    }
}
