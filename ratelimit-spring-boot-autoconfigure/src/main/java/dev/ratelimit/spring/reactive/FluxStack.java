package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.ReactiveCallerResolver;
import dev.ratelimit.spring.ReactiveCostResolver;
import dev.ratelimit.spring.ReactiveRejectionWriter;
import dev.ratelimit.spring.http.WebStack;
import dev.ratelimit.spring.policy.Resolvers;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.result.condition.ProducesRequestCondition;
import org.springframework.web.reactive.result.condition.RequestCondition;
import org.springframework.web.reactive.result.method.RequestMappingInfo;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** WebFlux's handlers, and the application's reactive resolvers. */
final class FluxStack implements WebStack {
    /** Spring 6 has no API versions. */
    private static final boolean HAS_VERSIONS = ClassUtils.hasMethod(RequestMappingInfo.class, "getVersionCondition");

    final Map<String, ReactiveCallerResolver> callerResolvers = new ConcurrentHashMap<>();
    final Map<String, ReactiveCostResolver> costResolvers = new ConcurrentHashMap<>();
    private final ApplicationContext context;

    FluxStack(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public boolean requireCallerResolver(String name, String where) {
        return !callerResolvers
                .computeIfAbsent(name, absent -> Resolvers.bean(context, name, ReactiveCallerResolver.class, where))
                .beforeAuthentication();
    }

    @Override
    public void requireCostResolver(String name, String where) {
        costResolvers.put(name, Resolvers.bean(context, name, ReactiveCostResolver.class, where));
    }

    @Override
    public List<Mapping> mappings() {
        List<RequestMappingInfoHandlerMapping> sources = handlerMappings().toList();
        return sources.stream()
                .flatMap(source -> source.getHandlerMethods().entrySet().stream()
                        .map(entry -> mapping(entry.getKey(), entry.getValue(), source, sources.indexOf(source))))
                .toList();
    }

    @Override
    public PathPatternParser parser() {
        return controllers()
                .map(RequestMappingInfoHandlerMapping::getPathPatternParser)
                .orElse(PathPatternParser.defaultInstance);
    }

    @Override
    public @Nullable Object versionStrategy() {
        return HAS_VERSIONS && controllers().isPresent() ? controllers().get().getApiVersionStrategy() : null;
    }

    @Override
    public boolean hasRejectionWriter() {
        return context.getBeanProvider(ReactiveRejectionWriter.class).getIfAvailable() != null;
    }

    boolean hasResolvers() {
        return !callerResolvers.isEmpty() || !costResolvers.isEmpty();
    }

    private Optional<RequestMappingInfoHandlerMapping> controllers() {
        return handlerMappings()
                .filter(RequestMappingHandlerMapping.class::isInstance)
                .findFirst();
    }

    private Stream<RequestMappingInfoHandlerMapping> handlerMappings() {
        return context.getBeanProvider(RequestMappingInfoHandlerMapping.class).orderedStream();
    }

    private static Mapping mapping(RequestMappingInfo info, HandlerMethod handler, Object source, int rank) {
        Map<Condition, Boolean> absent = Map.of(
                Condition.PARAMS, info.getParamsCondition().isEmpty(),
                Condition.HEADERS, info.getHeadersCondition().isEmpty(),
                Condition.CONSUMES, info.getConsumesCondition().isEmpty(),
                Condition.PRODUCES, info.getProducesCondition().isEmpty(),
                Condition.OPAQUE,
                        info.getCustomCondition() == null
                                && (!HAS_VERSIONS || info.getVersionCondition().isEmpty()));
        Set<Condition> conditions = EnumSet.allOf(Condition.class);
        conditions.removeIf(absent::get);
        boolean controller = source instanceof RequestMappingHandlerMapping;
        return new Mapping(
                handler,
                info.getMethodsCondition().getMethods(),
                info.getPatternsCondition().getPatterns().stream()
                        .map(PathPattern::getPatternString)
                        // Actuator's patterns are spelt as on Spring MVC, which is how Routes looks for them.
                        .map(pattern -> controller ? pattern : pattern.replaceFirst("\\{\\*\\w+}$", "**"))
                        .collect(Collectors.toSet()),
                info.toString(),
                rank,
                controller,
                conditions,
                request -> matches(info, ((ReactiveInbound) request).exchange()));
    }

    private static boolean matches(RequestMappingInfo info, ServerWebExchange exchange) {
        try {
            return Stream.<RequestCondition<?>>of(
                            info.getHeadersCondition(),
                            info.getConsumesCondition(),
                            info.getProducesCondition(),
                            info.getParamsCondition())
                    .allMatch(condition -> condition.getMatchingCondition(exchange) != null);
        } catch (RuntimeException malformed) {
            // WebFlux meets the same fault, and answers it.
            return false;
        } finally {
            ProducesRequestCondition.clearMediaTypesAttribute(exchange);
        }
    }
}
