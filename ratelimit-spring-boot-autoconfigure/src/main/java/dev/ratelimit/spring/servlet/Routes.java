package dev.ratelimit.spring.servlet;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.servlet.Handlers.Forecast;
import dev.ratelimit.spring.servlet.PathIndex.Entry;
import jakarta.servlet.ServletContext;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServletMapping;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.MappingMatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** Everything that is said about paths and handlers, compiled at start-up into indexes. */
final class Routes {
    /** For paths that the server has decoded already. */
    private static final PathContainer.Options DECODED = PathContainer.Options.create('/', false);

    private final PathIndex<WebPolicy> included = new PathIndex<>();
    private final PathIndex<WebPolicy> excluded = new PathIndex<>();
    private final PathIndex<Cost> costs = new PathIndex<>();
    private final PathIndex<Exemption> exemptions = new PathIndex<>();
    private final Map<String, Boolean> dispatcherServlets = new ConcurrentHashMap<>();
    private final WebPolicies policies;
    private final Annotations annotations;
    private final Handlers handlers;

    private enum Exemption {
        LISTED,
        MONITORING,
        OPERATOR
    }

    Routes(RateLimiter limiter, WebSettings settings, ApplicationContext context) {
        List<RequestMappingInfoHandlerMapping> mappings = context.getBeanProvider(
                        RequestMappingInfoHandlerMapping.class)
                .orderedStream()
                .toList();
        // The controllers' parser, so that a policy's paths ignore case if theirs do.
        PathPatternParser parser = mappings.stream()
                .filter(RequestMappingHandlerMapping.class::isInstance)
                .map(RequestMappingInfoHandlerMapping::getPatternParser)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(PathPatternParser.defaultInstance);
        policies = new WebPolicies(limiter, settings, context);
        for (WebSettings.Scope scope : settings.policies()) {
            String property = "ratelimit.policies." + scope.policy().name();
            List<PathRule> paths = PathRule.parseAll(property + ".paths", scope.paths(), parser);
            WebPolicy policy = policies.addConfigured(scope, paths, property + ".key");
            paths.forEach(rule -> included.add(rule, policy));
            PathRule.parseAll(property + ".exclude", scope.exclude(), parser)
                    .forEach(rule -> excluded.add(rule, policy));
        }
        for (int i = 0; i < settings.costs().size(); i++) {
            String property = "ratelimit.costs[" + i + "]";
            Cost cost = Cost.fixed(settings.costs().get(i).cost(), property + ".cost");
            PathRule.parseAll(property + ".paths", settings.costs().get(i).paths(), parser)
                    .forEach(rule -> costs.add(rule, cost));
        }
        PathRule.parseAll("ratelimit.exempt.paths", settings.exemptPaths(), parser)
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
        annotations = new Annotations(policies, context);
        handlers = new Handlers(mappings, parser, annotations);
    }

    /** The request's route to the handler that it has {@code reached}, or to the one foreseen if that is null. */
    Route of(HttpServletRequest request, @Nullable HandlerLimits reached) {
        String method = request.getMethod();
        String pathInfo = Objects.requireNonNullElse(request.getPathInfo(), "");
        String normal = pathInfo.isEmpty() ? request.getServletPath() : request.getServletPath() + pathInfo;
        List<PathContainer> paths = List.of(PathContainer.parsePath(normal, DECODED));
        HttpServletMapping servlet = request.getHttpServletMapping();
        boolean toMvc = reached != null
                || isDispatcher(Objects.requireNonNullElse(servlet.getServletName(), ""), request.getServletContext());
        if (toMvc
                && servlet.getMappingMatch() == MappingMatch.PATH
                && !request.getServletPath().isEmpty()) {
            // Controllers' mappings leave out the servlet's own path. A configured pattern may or may not.
            paths = List.of(PathContainer.parsePath(pathInfo, DECODED), paths.get(0));
        }

        if (normal.length() > 1 && normal.endsWith("/")) {
            // Static resources and many servlets answer /a/ as they do /a.
            paths = Stream.concat(paths.stream(), paths.stream().map(Routes::withoutTrailingSlash))
                    .toList();
        }
        if (!toMvc) {
            return route(method, paths, Forecast.NONE);
        }
        String uri = request.getRequestURI();
        boolean plain = uri.length() == request.getContextPath().length() + normal.length() && uri.endsWith(normal);
        PathContainer springsPath = plain ? null : springsPath(request);
        if (springsPath == null) {
            return route(method, paths, request, reached);
        }
        Route route = route(method, List.of(springsPath), request, reached);
        return normal.isEmpty() ? route : route.plus(route(method, paths, Forecast.NONE));
    }

    /** The route of a path as controllers see it. */
    Route of(String method, String path, @Nullable HandlerLimits reached) {
        return route(method, List.of(PathContainer.parsePath(path)), null, reached);
    }

    HandlerLimits limitsOf(Object handler, Supplier<String> route) {
        return handler instanceof HandlerMethod method ? annotations.of(method, route) : HandlerLimits.NONE;
    }

    WebPolicies policies() {
        return policies;
    }

    List<Entry<Handlers.Handler>> handlers() {
        return handlers.all();
    }

    List<Entry<WebPolicy>> policyPaths() {
        return included.entries();
    }

    List<Entry<Cost>> costPaths() {
        return costs.entries();
    }

    private Route route(
            String method,
            List<PathContainer> paths,
            @Nullable HttpServletRequest request,
            @Nullable HandlerLimits reached) {
        Forecast forecast = handlers.forecast(method, paths.get(0), request);
        return route(method, paths, reached == null ? forecast : new Forecast(reached, forecast.pattern()));
    }

    private Route route(String method, List<PathContainer> paths, Forecast forecast) {
        HandlerLimits handler = forecast.limits();
        List<WebPolicy> met = new ArrayList<>(handler.policies());
        PathPattern pattern = forecast.pattern();
        for (Entry<WebPolicy> entry : included.find(method, paths)) {
            if (!met.contains(entry.value())) {
                met.add(entry.value());
            }
            if (forecast.pattern() == null
                    && (pattern == null || entry.rule().pattern().compareTo(pattern) < 0)) {
                pattern = entry.rule().pattern();
            }
        }
        for (Entry<WebPolicy> entry : excluded.find(method, paths)) {
            met.remove(entry.value());
        }
        boolean exempt = false;
        boolean operator = false;
        for (Entry<Exemption> entry : exemptions.find(method, paths)) {
            // A limited handler that also answers on a monitoring path, as a catch-all can, stays limited.
            exempt |= entry.value() == Exemption.LISTED || handler.policies().isEmpty();
            operator |= entry.value() == Exemption.OPERATOR;
        }
        return new Route(met, cost(method, paths, handler.cost()), exempt, exempt && operator, handler, pattern, paths);
    }

    private Cost cost(String method, List<PathContainer> paths, Cost annotated) {
        Entry<Cost> first = null;
        for (Entry<Cost> entry : costs.find(method, paths)) {
            first = first == null || entry.order() < first.order() ? entry : first;
        }
        return first == null || annotated.resolver() != null ? annotated : first.value();
    }

    private boolean isDispatcher(String servletName, ServletContext servletContext) {
        Boolean known = dispatcherServlets.get(servletName);
        if (known == null) {
            // MockMvc registers no servlet.
            ServletRegistration servlet = servletContext.getServletRegistration(servletName);
            String type = servlet == null ? DispatcherServlet.class.getName() : servlet.getClassName();
            ClassLoader loader = ClassUtils.getDefaultClassLoader();
            known = type != null
                    && ClassUtils.isPresent(type, loader)
                    && DispatcherServlet.class.isAssignableFrom(ClassUtils.resolveClassName(type, loader));
            dispatcherServlets.put(servletName, known);
        }
        return known;
    }

    /** Where the endpoint is not exposed on this port, its path may be the application's. */
    private static boolean actuatorServes(String path, List<RequestMappingInfoHandlerMapping> mappings) {
        return mappings.stream()
                .filter(mapping -> !(mapping instanceof RequestMappingHandlerMapping))
                .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                .anyMatch(info -> info.getPatternValues().contains(path));
    }

    private static PathContainer withoutTrailingSlash(PathContainer path) {
        return path.subPath(0, Math.max(0, path.elements().size() - 1));
    }

    /** Spring matches the raw path, where the server resolves dot segments and double slashes. */
    private static @Nullable PathContainer springsPath(HttpServletRequest request) {
        try {
            return ServletRequestPathUtils.parse(request).pathWithinApplication();
        } catch (IllegalArgumentException malformed) {
            return null;
        }
    }
}
