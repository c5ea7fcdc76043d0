package dev.ratelimit.spring.servlet;

import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.util.ClassUtils;
import org.springframework.util.PatternMatchUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.CorsConfiguration;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.cors.DefaultCorsProcessor;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.ContentCachingResponseWrapper;
import org.springframework.web.util.ServletRequestPathUtils;

/**
 * Gives a refusal the CORS headers that the application would have added further down: in Spring Security, in a {@link
 * CorsFilter}, or in MVC. Without them a browser hides the 429 from the page.
 */
final class RefusalCors {
    private static final Log LOG = LogFactory.getLog(RefusalCors.class);
    private static final String SECURITY_CHAIN = "org.springframework.security.web.SecurityFilterChain";

    private final ApplicationContext context;
    private final Supplier<List<Function<HttpServletRequest, List<Filter>>>> filterSources =
            SingletonSupplier.of(this::findFilterSources);
    private final Supplier<List<HandlerMapping>> mappings;

    RefusalCors(ApplicationContext context) {
        this.context = context;
        this.mappings = SingletonSupplier.of(() ->
                context.getBeanProvider(HandlerMapping.class).orderedStream().toList());
    }

    void apply(HttpServletRequest request, HttpServletResponse response) {
        HttpServletResponse headersOnly = new HeadersOnly(response);
        try {
            for (Function<HttpServletRequest, List<Filter>> source : filterSources.get()) {
                for (Filter filter : source.apply(new Probe(request))) {
                    if (filter instanceof CorsFilter && !isAllowed(response)) {
                        filter.doFilter(new Probe(request), headersOnly, (ignoredRequest, ignoredResponse) -> {});
                    }
                }
            }
            if (!isAllowed(response)) {
                new DefaultCorsProcessor().processRequest(mvcConfiguration(new Probe(request)), request, headersOnly);
            }
        } catch (Exception e) {
            // As for a wrong method or media type, where MVC adds no CORS headers either.
            LOG.debug("Found no CORS configuration for a refused request", e);
        }
    }

    private static boolean isAllowed(HttpServletResponse response) {
        return response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN);
    }

    private List<Function<HttpServletRequest, List<Filter>>> findFilterSources() {
        List<Function<HttpServletRequest, List<Filter>>> sources = new ArrayList<>();
        if (ClassUtils.isPresent(SECURITY_CHAIN, getClass().getClassLoader())) {
            sources.add(Security.filters(context));
        }
        Set<Filter> unregistered =
                new LinkedHashSet<>(context.getBeansOfType(CorsFilter.class).values());
        for (FilterRegistrationBean<?> registration :
                context.getBeansOfType(FilterRegistrationBean.class).values()) {
            if (registration.getFilter() instanceof CorsFilter filter) {
                unregistered.remove(filter);
                sources.add(request -> covers(registration, request) ? List.of(filter) : List.of());
            }
        }
        sources.add(request -> List.copyOf(unregistered));
        return sources;
    }

    private static boolean covers(FilterRegistrationBean<?> registration, HttpServletRequest request) {
        String path = request.getServletPath() + Objects.requireNonNullElse(request.getPathInfo(), "");
        String[] patterns = registration.getUrlPatterns().toArray(String[]::new);
        return registration.isEnabled()
                && (patterns.length == 0
                        || PatternMatchUtils.simpleMatch(patterns, path)
                        || registration.getUrlPatterns().contains(path + "/*"));
    }

    private @Nullable CorsConfiguration mvcConfiguration(HttpServletRequest probe) throws Exception {
        ServletRequestPathUtils.parseAndCache(probe);
        for (HandlerMapping mapping : mappings.get()) {
            HandlerExecutionChain chain = mapping.getHandler(probe);
            if (chain != null) {
                for (HandlerInterceptor interceptor : chain.getInterceptorList()) {
                    if (interceptor instanceof CorsConfigurationSource source) {
                        return source.getCorsConfiguration(probe);
                    }
                }
                return null;
            }
        }
        return null;
    }

    /** Apart, so that it is loaded only where Spring Security is. */
    private static final class Security {
        static Function<HttpServletRequest, List<Filter>> filters(ApplicationContext context) {
            List<SecurityFilterChain> chains = context.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .toList();
            return request -> chains.stream()
                    .filter(chain -> chain.matches(request))
                    .findFirst()
                    .map(SecurityFilterChain::getFilters)
                    .orElse(List.of());
        }
    }

    /** Keeps a look-up's attributes to itself, and its hands off an upload. */
    private static final class Probe extends HttpServletRequestWrapper {
        private final Map<String, Object> attributes = new HashMap<>();

        Probe(HttpServletRequest request) {
            super(request);
        }

        @Override
        public @Nullable Object getAttribute(String name) {
            return attributes.get(name);
        }

        @Override
        public void setAttribute(String name, @Nullable Object value) {
            attributes.compute(name, (key, old) -> value);
        }

        @Override
        public void removeAttribute(String name) {
            attributes.remove(name);
        }

        @Override
        public @Nullable String getParameter(String name) {
            return GuardedRequest.isMultipart(this)
                    ? GuardedRequest.query(this).getFirst(name)
                    : super.getParameter(name);
        }

        @Override
        public Map<String, String[]> getParameterMap() {
            return GuardedRequest.isMultipart(this) ? Map.of() : super.getParameterMap();
        }
    }

    /** For an origin that is not allowed, Spring would turn the 429 into a 403. */
    private static final class HeadersOnly extends ContentCachingResponseWrapper {
        HeadersOnly(HttpServletResponse response) {
            super(response);
        }

        @Override
        public void setStatus(int status) {}
    }
}
