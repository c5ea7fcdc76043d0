package dev.ratelimit.spring.openapi;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.reactive.HandlerDecorator;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springdoc.api.AbstractOpenApiResource;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.servlet.HandlerInterceptor;
import reactor.core.publisher.Mono;

/** Tells {@link DocumentCaches} when a request for an OpenAPI document begins and ends. */
final class DocumentRequests {
    private DocumentRequests() {}

    private static boolean serves(Object handler, Class<?> groups) {
        return handler instanceof HandlerMethod method
                && (method.getBean() instanceof AbstractOpenApiResource || groups.isInstance(method.getBean()));
    }

    record OnMvc(DocumentCaches caches, RateLimiter limiter) implements HandlerInterceptor {
        private static final Class<?> GROUPS = org.springdoc.webmvc.api.MultipleOpenApiResource.class;

        @Override
        public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
            if (serves(handler, GROUPS)) {
                caches.beginReading(LimitsInForce.of(limiter));
            }
            return true;
        }

        @Override
        public void afterCompletion(
                HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception failure) {
            if (serves(handler, GROUPS)) {
                caches.endReading();
            }
        }
    }

    record OnWebFlux(DocumentCaches caches, RateLimiter limiter) implements HandlerDecorator {
        private static final Class<?> GROUPS = org.springdoc.webflux.api.MultipleOpenApiResource.class;

        @Override
        public Mono<HandlerResult> around(Object handler, ServerWebExchange exchange, Mono<HandlerResult> invocation) {
            if (!serves(handler, GROUPS)) {
                return invocation;
            }
            return Mono.defer(() -> {
                caches.beginReading(LimitsInForce.of(limiter));
                return invocation.doFinally(signal -> caches.endReading());
            });
        }
    }
}
