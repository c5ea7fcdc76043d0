package dev.ratelimit.spring.openapi;

import dev.ratelimit.RateLimiter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springdoc.api.AbstractOpenApiResource;
import org.springdoc.webmvc.api.MultipleOpenApiResource;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;

/** Tells {@link DocumentCaches} when a request for an OpenAPI document begins and ends. */
record RefreshInterceptor(DocumentCaches caches, RateLimiter limiter) implements HandlerInterceptor {
    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        if (servesDocuments(handler)) {
            caches.beginReading(LimitsInForce.of(limiter));
        }
        return true;
    }

    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception failure) {
        if (servesDocuments(handler)) {
            caches.endReading();
        }
    }

    private static boolean servesDocuments(Object handler) {
        return handler instanceof HandlerMethod method
                && (method.getBean() instanceof AbstractOpenApiResource
                        || method.getBean() instanceof MultipleOpenApiResource);
    }
}
