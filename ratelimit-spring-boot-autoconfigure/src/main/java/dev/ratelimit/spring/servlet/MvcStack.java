package dev.ratelimit.spring.servlet;

import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.CostResolver;
import dev.ratelimit.spring.RejectionWriter;
import dev.ratelimit.spring.http.WebStack;
import dev.ratelimit.spring.policy.Resolvers;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.mvc.condition.ProducesRequestCondition;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.pattern.PathPatternParser;

/** Spring MVC's handlers, and the application's resolvers for servlet requests. */
final class MvcStack implements WebStack {
    /** Spring 6 has no API versions. */
    private static final boolean HAS_VERSIONS = ClassUtils.hasMethod(RequestMappingInfo.class, "getVersionCondition");

    final Map<String, CallerResolver> callerResolvers = new ConcurrentHashMap<>();
    final Map<String, CostResolver> costResolvers = new ConcurrentHashMap<>();
    private final Map<String, Boolean> dispatcherServlets = new ConcurrentHashMap<>();
    private final ApplicationContext context;

    MvcStack(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public boolean requireCallerResolver(String name, String where) {
        CallerResolver resolver = Resolvers.bean(context, name, CallerResolver.class, where);
        callerResolvers.put(name, resolver);
        return !resolver.beforeAuthentication();
    }

    @Override
    public void requireCostResolver(String name, String where) {
        costResolvers.put(name, Resolvers.bean(context, name, CostResolver.class, where));
    }

    @Override
    public List<Mapping> mappings() {
        List<RequestMappingInfoHandlerMapping> sources = handlerMappings().toList();
        List<Mapping> mappings = new ArrayList<>();
        for (RequestMappingInfoHandlerMapping source : sources) {
            source.getHandlerMethods()
                    .forEach((info, handler) -> mappings.add(new Mapping(
                            handler,
                            info.getMethodsCondition().getMethods(),
                            info.getPatternValues(),
                            info.toString(),
                            sources.indexOf(source),
                            source instanceof RequestMappingHandlerMapping,
                            conditions(info),
                            request -> matches(info, (ServletInbound) request))));
        }
        return mappings;
    }

    @Override
    public PathPatternParser parser() {
        return handlerMappings()
                .filter(RequestMappingHandlerMapping.class::isInstance)
                .map(RequestMappingInfoHandlerMapping::getPatternParser)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(PathPatternParser.defaultInstance);
    }

    @Override
    public @Nullable Object versionStrategy() {
        return handlerMappings()
                .filter(mapping -> HAS_VERSIONS)
                .flatMap(mapping -> Stream.<Object>ofNullable(mapping.getApiVersionStrategy()))
                .findFirst()
                .orElse(null);
    }

    @Override
    public boolean hasRejectionWriter() {
        return context.getBeanProvider(RejectionWriter.class).getIfAvailable() != null;
    }

    boolean hasResolvers() {
        return !callerResolvers.isEmpty() || !costResolvers.isEmpty();
    }

    boolean isDispatcher(String servletName, ServletContext servletContext) {
        return dispatcherServlets.computeIfAbsent(servletName, name -> {
            // MockMvc registers no servlet.
            ServletRegistration servlet = servletContext.getServletRegistration(name);
            String type = servlet == null ? DispatcherServlet.class.getName() : servlet.getClassName();
            return type != null
                    && ClassUtils.isPresent(type, null)
                    && DispatcherServlet.class.isAssignableFrom(ClassUtils.resolveClassName(type, null));
        });
    }

    private Stream<RequestMappingInfoHandlerMapping> handlerMappings() {
        return context.getBeanProvider(RequestMappingInfoHandlerMapping.class).orderedStream();
    }

    private static Set<Condition> conditions(RequestMappingInfo info) {
        Set<Condition> conditions = EnumSet.allOf(Condition.class);
        conditions.removeIf(condition -> switch (condition) {
            case PARAMS -> info.getParamsCondition().isEmpty();
            case HEADERS -> info.getHeadersCondition().isEmpty();
            case CONSUMES -> info.getConsumesCondition().isEmpty();
            case PRODUCES -> info.getProducesCondition().isEmpty();
            case OPAQUE ->
                info.getCustomCondition() == null
                        && (!HAS_VERSIONS || info.getVersionCondition().isEmpty());
        });
        return conditions;
    }

    private static boolean matches(RequestMappingInfo info, ServletInbound inbound) {
        HttpServletRequest request = inbound.request();
        try {
            return info.getHeadersCondition().getMatchingCondition(request) != null
                    && info.getConsumesCondition().getMatchingCondition(request) != null
                    && info.getProducesCondition().getMatchingCondition(request) != null
                    && (inbound.hasFormBody() || info.getParamsCondition().getMatchingCondition(request) != null);
        } catch (RuntimeException malformed) {
            // MVC meets the same fault, which the guard repeats, and answers it.
            return false;
        } finally {
            ProducesRequestCondition.clearMediaTypesAttribute(request);
        }
    }
}
