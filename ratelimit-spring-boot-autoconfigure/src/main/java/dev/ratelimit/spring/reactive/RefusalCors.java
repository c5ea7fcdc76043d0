package dev.ratelimit.spring.reactive;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebExchangeDecorator;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Gives a refusal the CORS headers that the application would have added further down: in Spring Security, in a {@link
 * CorsWebFilter}, or in a handler mapping. Without them a browser hides the 429 from the page.
 */
final class RefusalCors {
    private static final Log LOG = LogFactory.getLog(RefusalCors.class);

    private final Function<ServerWebExchange, Flux<WebFilter>> securityFilters;
    private final List<CorsWebFilter> filters;
    private final List<HandlerMapping> mappings;

    RefusalCors(ApplicationContext context) {
        securityFilters = ReactiveSecurity.filters(context);
        filters = context.getBeanProvider(CorsWebFilter.class).orderedStream().toList();
        mappings = context.getBeanProvider(HandlerMapping.class).orderedStream().toList();
    }

    /** For an origin that is not allowed, Spring sets the status to 403, so set the refusal's afterwards. */
    Mono<Void> apply(ServerWebExchange exchange) {
        if (exchange.getRequest().getHeaders().getFirst(HttpHeaders.ORIGIN) == null || isAllowed(exchange)) {
            return Mono.empty();
        }
        ServerWebExchange probe = new Probe(exchange);
        return securityFilters
                .apply(probe)
                .ofType(CorsWebFilter.class)
                .concatWith(Flux.fromIterable(filters))
                .concatMap(filter -> filter.filter(probe, onward -> Mono.empty()))
                // A mapping applies its CORS configuration as it finds a handler.
                .thenMany(Flux.fromIterable(mappings))
                .takeWhile(mapping -> !isAllowed(exchange))
                .concatMap(mapping -> mapping.getHandler(probe))
                .next()
                .doOnError(e -> LOG.debug("Found no CORS configuration for a refused request", e))
                .onErrorComplete()
                .then();
    }

    private static boolean isAllowed(ServerWebExchange exchange) {
        return exchange.getResponse().getHeaders().getAccessControlAllowOrigin() != null;
    }

    /** Keeps a look-up's attributes to itself. */
    private static final class Probe extends ServerWebExchangeDecorator {
        private final Map<String, Object> attributes;

        Probe(ServerWebExchange exchange) {
            super(exchange);
            attributes = new ConcurrentHashMap<>(exchange.getAttributes());
        }

        @Override
        public Map<String, Object> getAttributes() {
            return attributes;
        }
    }
}
