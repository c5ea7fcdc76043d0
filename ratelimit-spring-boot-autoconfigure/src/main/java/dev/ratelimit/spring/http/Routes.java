package dev.ratelimit.spring.http;

import dev.ratelimit.spring.http.Handlers.Forecast;
import dev.ratelimit.spring.http.PathIndex.Entry;
import dev.ratelimit.spring.http.WebStack.Mapping;
import dev.ratelimit.spring.policy.CompiledPolicies;
import dev.ratelimit.spring.policy.Cost;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.KeyedPolicies;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.MethodLimits;
import dev.ratelimit.spring.policy.PolicySettings;
import dev.ratelimit.text.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Everything that is said about policies, paths and handlers, compiled into indexes that never change. */
public final class Routes {
    private final PathIndex<KeyedPolicy> included = new PathIndex<>();
    private final PathIndex<KeyedPolicy> excluded = new PathIndex<>();
    private final PathIndex<Cost> costs = new PathIndex<>();
    private final PathIndex<Exemption> exemptions = new PathIndex<>();
    private final Map<KeyedPolicy, List<PathRule>> pathsByPolicy = new HashMap<>();
    private final CompiledPolicies compiled;
    private final Handlers handlers;
    private final PathSpellings spellings;

    private enum Exemption {
        LISTED,
        MONITORING,
        OPERATOR
    }

    Routes(CompiledPolicies compiled, WebSettings settings, WebStack stack) {
        this.compiled = compiled;
        List<Mapping> mappings = stack.mappings();
        PathPatternParser parser = stack.parser();

        for (PolicySettings.Configured given : compiled.settings().configured()) {
            KeyedPolicy policy = Objects.requireNonNull(
                    compiled.policies().find(given.policy().name()));
            pathsByPolicy.put(policy, PathRule.parseAll(given.property("paths"), given.paths(), parser));
            pathsOf(policy).forEach(rule -> included.add(rule, policy));
            PathRule.parseAll(given.property("exclude"), given.exclude(), parser)
                    .forEach(rule -> excluded.add(rule, policy));
        }
        for (int i = 0; i < settings.properties().costs().size(); i++) {
            addCost("ratelimit.costs[" + i + "].", settings.properties().costs().get(i), parser);
        }
        PathRule.parseAll(
                        "ratelimit.exempt.paths", settings.properties().exempt().paths(), parser)
                .forEach(rule -> exemptions.add(rule, Exemption.LISTED));
        for (String path : settings.monitoringPaths()) {
            // Health's groups and components lie below it. Where Actuator does not serve them, the application may.
            String pattern = actuatorServes(path + "/**", mappings) ? path + "/**" : path;
            exemptions.add(PathRule.of(List.of("GET"), parser.parse(pattern)), Exemption.MONITORING);
        }
        if (actuatorServes(settings.endpointPath(), mappings)) {
            exemptions.add(
                    PathRule.of(List.of("GET", "POST"), parser.parse(settings.endpointPath() + "/**")),
                    Exemption.OPERATOR);
        }
        spellings = new PathSpellings(
                Stream.of(included, excluded, costs, exemptions)
                        .flatMap(index -> index.entries().stream())
                        .map(Entry::rule)
                        .toList(),
                stack.versionStrategy());

        handlers = new Handlers(mappings, parser, compiled.annotations());
    }

    /**
     * The route to the handler that a request has {@code reached}, or to the one foreseen if that is null.
     *
     * @param paths the path as controllers see it, then any other reading that a policy's pattern may match
     */
    public Route of(
            String method,
            List<PathContainer> paths,
            @Nullable InboundRequest request,
            @Nullable MethodLimits reached) {
        Forecast forecast = handlers.forecast(method, paths.get(0), request);
        return route(method, paths, reached == null ? forecast : new Forecast(reached, true, forecast.candidates()));
    }

    /** The route of a request that no controller will handle. */
    public Route withoutHandler(String method, List<PathContainer> paths) {
        return route(method, paths, Forecast.NONE);
    }

    Route of(String method, String path, @Nullable MethodLimits reached) {
        return of(method, List.of(PathContainer.parsePath(path)), null, reached);
    }

    MethodLimits limitsOf(Object handler, Supplier<String> route) {
        return handler instanceof HandlerMethod method ? handlers.limitsOf(method, route) : MethodLimits.NONE;
    }

    /** The configured policies that need paths or a handler to be of any use. */
    Stream<String> policiesForRequestsOnly() {
        return compiled.settings().configured().stream()
                .filter(given -> !given.usedFromJava())
                .map(given -> given.policy().name())
                .filter(name -> !compiled.isReachedWithoutPaths(name));
    }

    KeyedPolicies policies() {
        return compiled.policies();
    }

    List<PathRule> pathsOf(KeyedPolicy policy) {
        return pathsByPolicy.getOrDefault(policy, List.of());
    }

    List<Entry<Handlers.Handler>> handlers() {
        return handlers.all();
    }

    List<Entry<KeyedPolicy>> policyPaths() {
        return included.entries();
    }

    List<Entry<Cost>> costPaths() {
        return costs.entries();
    }

    private void addCost(String prefix, HttpProperties.PathCost given, PathPatternParser parser) {
        if (given.paths().isEmpty()) {
            throw new InvalidSettingException(prefix + "paths", "it is missing; give one such as GET /v1/search");
        }
        String text = Objects.requireNonNullElse(given.cost(), "");
        String digits = text.strip().replace("_", "");
        if (!digits.matches("\\d{1,13}")) {
            throw new InvalidSettingException(
                    prefix + "cost",
                    Names.quote(text) + " is not a cost; write whole tokens, from 0 to 1_000_000_000_000");
        }
        Cost cost = Cost.fixed(Long.parseLong(digits), prefix + "cost");
        PathRule.parseAll(prefix + "paths", given.paths(), parser).forEach(rule -> costs.add(rule, cost));
    }

    private Route route(String method, List<PathContainer> asSent, Forecast forecast) {
        List<PathContainer> paths = spellings.of(asSent);
        MethodLimits handler = forecast.limits();
        List<KeyedPolicy> met = new ArrayList<>(handler.policies());
        PathPattern pattern = forecast.pattern();
        for (Entry<KeyedPolicy> entry : included.find(method, paths)) {
            if (!isIn(met, entry.value())) {
                met.add(entry.value());
            }
            if (forecast.pattern() == null
                    && (pattern == null || entry.rule().pattern().compareTo(pattern) < 0)) {
                pattern = entry.rule().pattern();
            }
        }
        for (Entry<KeyedPolicy> entry : excluded.find(method, paths)) {
            met.removeIf(policy -> policy.policy() == entry.value().policy());
        }
        boolean exempt = false;
        boolean operator = false;
        for (Entry<Exemption> entry : exemptions.find(method, paths)) {
            // A limited handler that also answers on a monitoring path, as a catch-all can, stays limited.
            exempt |= entry.value() == Exemption.LISTED || handler.policies().isEmpty();
            operator |= entry.value() == Exemption.OPERATOR;
        }
        return new Route(
                met, cost(method, paths, handler.cost()), exempt, exempt && operator, forecast, pattern, paths);
    }

    /** An annotation may have given the policy another key. */
    private static boolean isIn(List<KeyedPolicy> met, KeyedPolicy policy) {
        for (int i = 0; i < met.size(); i++) {
            if (met.get(i).policy() == policy.policy()) {
                return true;
            }
        }
        return false;
    }

    private Cost cost(String method, List<PathContainer> paths, Cost annotated) {
        Entry<Cost> first = null;
        for (Entry<Cost> entry : costs.find(method, paths)) {
            first = first == null || entry.order() < first.order() ? entry : first;
        }
        return first == null || annotated.source() != null ? annotated : first.value();
    }

    /** Where the endpoint is not exposed on this port, its path may be the application's. */
    private static boolean actuatorServes(String path, List<Mapping> mappings) {
        return mappings.stream()
                .anyMatch(mapping -> !mapping.controller() && mapping.patterns().contains(path));
    }
}
