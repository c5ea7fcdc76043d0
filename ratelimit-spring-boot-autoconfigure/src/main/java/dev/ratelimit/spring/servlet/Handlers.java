package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.servlet.PathIndex.Entry;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.condition.ProducesRequestCondition;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;
import org.springframework.web.util.pattern.PatternParseException;

/**
 * Foresees the handler that Spring MVC will choose, so that a filter knows its annotations. It reads no body and builds
 * no controller, as asking MVC itself could.
 */
final class Handlers {
    /** Spring 6 has no API versions. */
    private static final boolean HAS_VERSIONS = ClassUtils.hasMethod(RequestMappingInfo.class, "getVersionCondition");

    /** MVC's order of preference, as far as it does not depend on the request. */
    private static final Comparator<Entry<Handler>> BY_PATTERN = Comparator.<Entry<Handler>>comparingInt(
                    entry -> entry.value().mappingRank)
            .thenComparing(entry -> entry.rule().pattern(), PathPattern.SPECIFICITY_COMPARATOR);

    private static final Comparator<Entry<Handler>> LIKELIEST_FIRST =
            BY_PATTERN.thenComparingInt(entry -> -conditions(entry.value().info));

    record Handler(HandlerMethod method, HandlerLimits limits, RequestMappingInfo info, int mappingRank) {}

    /** The limits to apply until the handler is reached, and the pattern that it was found by. */
    record Forecast(HandlerLimits limits, @Nullable PathPattern pattern) {
        static final Forecast NONE = new Forecast(HandlerLimits.NONE, null);
    }

    private final PathIndex<Handler> index = new PathIndex<>();

    Handlers(List<RequestMappingInfoHandlerMapping> mappings, PathPatternParser parser, Annotations annotations) {
        for (int i = 0; i < mappings.size(); i++) {
            int rank = i;
            // Sorted, so that every instance gives a handler's policies the same names.
            mappings.get(i).getHandlerMethods().entrySet().stream()
                    .sorted(Map.Entry.comparingByKey(
                            Comparator.comparingInt(Handlers::conditions).thenComparing(RequestMappingInfo::toString)))
                    .forEach(mapping -> add(mapping.getKey(), mapping.getValue(), rank, parser, annotations));
        }
    }

    List<Entry<Handler>> all() {
        return index.entries();
    }

    /** Without a request, the handlers' conditions on headers and parameters are taken to hold. */
    Forecast forecast(String method, PathContainer path, @Nullable HttpServletRequest request) {
        List<Entry<Handler>> candidates = index.find(method, List.of(path));
        if (candidates.isEmpty()) {
            return Forecast.NONE;
        }
        candidates.removeIf(entry -> !mayTake(entry, method, request));
        if (candidates.isEmpty()) {
            return Forecast.NONE;
        }
        candidates.sort(LIKELIEST_FIRST);
        Entry<Handler> best = candidates.get(0);
        boolean sure = candidates.size() == 1 || request == null || isSure(best, candidates.get(1), request);
        return new Forecast(
                sure ? best.value().limits : common(candidates), best.rule().pattern());
    }

    private void add(
            RequestMappingInfo info,
            HandlerMethod method,
            int rank,
            PathPatternParser parser,
            Annotations annotations) {
        List<String> methods = info.getMethodsCondition().getMethods().stream()
                .map(Enum::name)
                .sorted()
                .toList();
        Set<String> patterns = new TreeSet<>(info.getPatternValues());
        String firstPattern = patterns.stream()
                .filter(pattern -> !pattern.isEmpty())
                .findFirst()
                .orElse("/");
        HandlerLimits limits = annotations.of(method, () -> (String.join(",", methods) + " " + firstPattern).strip());
        for (String pattern : patterns) {
            try {
                index.add(PathRule.of(methods, parser.parse(pattern)), new Handler(method, limits, info, rank));
            } catch (PatternParseException antOnly) {
                // The interceptor charges such a handler when it is reached.
            }
        }
    }

    private static boolean mayTake(Entry<Handler> entry, String method, @Nullable HttpServletRequest request) {
        if (method.equals("OPTIONS") && entry.rule().methods().isEmpty()) {
            return false;
        }
        RequestMappingInfo info = entry.value().info;
        if (request == null || conditions(info) == 0) {
            return true;
        }
        try {
            return info.getHeadersCondition().getMatchingCondition(request) != null
                    && info.getConsumesCondition().getMatchingCondition(request) != null
                    && info.getProducesCondition().getMatchingCondition(request) != null
                    && (hasFormBody(request) || info.getParamsCondition().getMatchingCondition(request) != null);
        } catch (RuntimeException malformed) {
            // MVC meets the same fault, and answers it.
            return false;
        } finally {
            ProducesRequestCondition.clearMediaTypesAttribute(request);
        }
    }

    /** Whether the best candidate surely matches, and surely beats the next. */
    private static boolean isSure(Entry<Handler> best, Entry<Handler> next, HttpServletRequest request) {
        RequestMappingInfo info = best.value().info;
        boolean matches =
                !hasOpaqueCondition(info) && (info.getParamsCondition().isEmpty() || !hasFormBody(request));
        RequestMappingInfo rival = next.value().info;
        boolean rivalIsPlain = conditions(rival) == 0 && !hasOpaqueCondition(rival);
        boolean beats = BY_PATTERN.compare(best, next) < 0
                || (rivalIsPlain
                        && conditions(info) > 0
                        && info.getProducesCondition().isEmpty());
        return matches && beats;
    }

    /** What holds whichever candidate is chosen: the policies of all, at the lowest cost of any. */
    private static HandlerLimits common(List<Entry<Handler>> candidates) {
        HandlerLimits common = candidates.get(0).value().limits;
        for (Entry<Handler> candidate : candidates) {
            HandlerLimits limits = candidate.value().limits;
            if (!limits.equals(common)) {
                common = new HandlerLimits(
                        common.policies().stream()
                                .filter(limits.policies()::contains)
                                .toList(),
                        Cost.fixed(
                                Math.min(common.cost().tokens(), limits.cost().tokens()),
                                common.cost().where()));
            }
        }
        return common;
    }

    private static int conditions(RequestMappingInfo info) {
        return (info.getParamsCondition().isEmpty() ? 0 : 1)
                + (info.getHeadersCondition().isEmpty() ? 0 : 1)
                + (info.getConsumesCondition().isEmpty() ? 0 : 1)
                + (info.getProducesCondition().isEmpty() ? 0 : 1);
    }

    private static boolean hasOpaqueCondition(RequestMappingInfo info) {
        return info.getCustomCondition() != null
                || (HAS_VERSIONS && !info.getVersionCondition().isEmpty());
    }

    private static boolean hasFormBody(HttpServletRequest request) {
        return FormRequest.isForm(request) || FormRequest.isMultipart(request);
    }
}
