package dev.ratelimit.spring.http;

import dev.ratelimit.spring.http.PathIndex.Entry;
import dev.ratelimit.spring.http.WebStack.Condition;
import dev.ratelimit.spring.http.WebStack.Mapping;
import dev.ratelimit.spring.policy.Annotations;
import dev.ratelimit.spring.policy.Cost;
import dev.ratelimit.spring.policy.MethodLimits;
import java.lang.reflect.Proxy;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.http.server.PathContainer;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/**
 * Foresees the handler that Spring will choose, so that a filter knows its annotations. It reads no body and builds no
 * controller, as asking Spring itself could.
 */
final class Handlers {
    /** Spring's order of preference, as far as it does not depend on the request. */
    private static final Comparator<Entry<Handler>> BY_PATTERN = Comparator.<Entry<Handler>>comparingInt(
                    entry -> entry.value().mapping.rank())
            .thenComparing(entry -> entry.rule().pattern(), PathPattern.SPECIFICITY_COMPARATOR);

    private static final Comparator<Entry<Handler>> LIKELIEST_FIRST =
            BY_PATTERN.thenComparingInt(entry -> -entry.value().mapping.testableConditions());

    record Handler(Mapping mapping, MethodLimits limits) {}

    /**
     * What is known before the handler is reached.
     *
     * @param limits the limits to apply until then
     * @param certain false if the handler may turn out to have others
     * @param candidates the handlers that may take the request, the likeliest first
     */
    record Forecast(MethodLimits limits, boolean certain, List<Entry<Handler>> candidates) {
        static final Forecast NONE = new Forecast(MethodLimits.NONE, true, List.of());

        @Nullable
        PathPattern pattern() {
            return candidates.isEmpty() ? null : candidates.get(0).rule().pattern();
        }
    }

    private final PathIndex<Handler> index = new PathIndex<>();
    private final Annotations annotations;

    Handlers(List<Mapping> mappings, PathPatternParser parser, Annotations annotations) {
        this.annotations = annotations;
        // Sorted, so that every instance gives a handler's policies the same names.
        mappings.stream()
                .sorted(Comparator.comparingInt(Mapping::rank)
                        .thenComparingInt(Mapping::testableConditions)
                        .thenComparing(Mapping::text))
                .forEach(mapping -> add(mapping, parser));
    }

    List<Entry<Handler>> all() {
        return index.entries();
    }

    MethodLimits limitsOf(HandlerMethod handler, Supplier<String> route) {
        if (!Proxy.isProxyClass(handler.getBeanType())) {
            return annotations.of(handler.getBeanType(), handler.getMethod(), route);
        }
        // Behind an interface proxy, Spring's handler is the interface's method, which lacks the class's annotations.
        Class<?> target = AopProxyUtils.ultimateTargetClass(
                handler.createWithResolvedBean().getBean());
        return annotations.of(target, AopUtils.getMostSpecificMethod(handler.getMethod(), target), route);
    }

    /** Without a request, the handlers' conditions on headers and parameters are taken to hold. */
    Forecast forecast(String method, PathContainer path, @Nullable InboundRequest request) {
        List<Entry<Handler>> candidates = index.find(method, List.of(path));
        if (!candidates.isEmpty()) {
            candidates.removeIf(entry -> !mayTake(entry, method, request));
        }
        if (candidates.isEmpty()) {
            return Forecast.NONE;
        }
        candidates.sort(LIKELIEST_FIRST);
        Entry<Handler> best = candidates.get(0);
        boolean sure = candidates.size() == 1 || request == null || isSure(best, candidates.get(1), request);
        MethodLimits limits = sure ? best.value().limits : common(candidates);
        return new Forecast(
                limits,
                sure
                        || candidates.stream()
                                .allMatch(entry -> entry.value().limits.equals(limits)),
                candidates);
    }

    private void add(Mapping mapping, PathPatternParser parser) {
        List<String> methods =
                mapping.methods().stream().map(Enum::name).sorted().toList();
        Set<String> patterns = new TreeSet<>(mapping.patterns());
        String firstPattern = patterns.stream()
                .filter(pattern -> !pattern.isEmpty())
                .findFirst()
                .orElse("/");
        MethodLimits limits =
                limitsOf(mapping.handler(), () -> (String.join(",", methods) + " " + firstPattern).strip());
        for (String pattern : patterns) {
            try {
                index.add(PathRule.of(methods, parser.parse(pattern)), new Handler(mapping, limits));
            } catch (PatternParseException antOnly) {
                // Such a handler is charged when it is reached.
            }
        }
    }

    private static boolean mayTake(Entry<Handler> entry, String method, @Nullable InboundRequest request) {
        Mapping mapping = entry.value().mapping;
        return !(method.equals("OPTIONS") && mapping.methods().isEmpty())
                && (request == null
                        || mapping.testableConditions() == 0
                        || mapping.matcher().test(request));
    }

    /** Whether the best candidate surely matches, and surely beats the next. */
    private static boolean isSure(Entry<Handler> best, Entry<Handler> next, InboundRequest request) {
        Set<Condition> own = best.value().mapping.conditions();
        boolean matches = !own.contains(Condition.OPAQUE) && !(own.contains(Condition.PARAMS) && request.hasFormBody());
        boolean beats = BY_PATTERN.compare(best, next) < 0
                || (next.value().mapping.conditions().isEmpty() && !own.isEmpty() && !own.contains(Condition.PRODUCES));
        return matches && beats;
    }

    /** What holds whichever candidate is chosen: the policies of all, at the lowest cost of any. */
    private static MethodLimits common(List<Entry<Handler>> candidates) {
        MethodLimits common = candidates.get(0).value().limits;
        for (Entry<Handler> candidate : candidates) {
            MethodLimits limits = candidate.value().limits;
            if (!limits.equals(common)) {
                common = new MethodLimits(
                        common.policies().stream()
                                .filter(limits.policies()::contains)
                                .toList(),
                        Cost.fixed(
                                Math.min(common.cost().tokens(), limits.cost().tokens()),
                                common.cost().where()),
                        null);
            }
        }
        return common;
    }
}
