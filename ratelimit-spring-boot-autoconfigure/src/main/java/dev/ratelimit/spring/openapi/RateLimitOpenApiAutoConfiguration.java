package dev.ratelimit.spring.openapi;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.autoconfigure.RateLimitWebAutoConfiguration;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.http.WebStack;
import dev.ratelimit.spring.reactive.HandlerDecorator;
import org.springdoc.core.customizers.OpenApiLocaleCustomizer;
import org.springdoc.core.utils.SpringDocUtils;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.servlet.handler.MappedInterceptor;

/** Describes the limits in springdoc's documents, where the application has springdoc. */
@AutoConfiguration(after = RateLimitWebAutoConfiguration.class)
@ConditionalOnWebApplication
@ConditionalOnClass(OpenApiLocaleCustomizer.class)
@ConditionalOnProperty(name = "springdoc.api-docs.enabled", matchIfMissing = true)
public final class RateLimitOpenApiAutoConfiguration {
    /** Whether limiting is on or off, the context is no parameter that a client sends. */
    @Bean
    static BeanFactoryPostProcessor rateLimitContextIsNoApiParameter() {
        return beans -> SpringDocUtils.getConfig().addRequestWrapperToIgnore(RateLimitContext.class);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnBean(RouteInspector.class)
    static class WhileLimiting {
        @Bean
        static DocumentCaches rateLimitOpenApiCaches() {
            return new DocumentCaches();
        }

        /** This kind of customiser runs for every group, and before the application's, which can so edit the result. */
        @Bean
        OpenApiLocaleCustomizer rateLimitOpenApiCustomizer(
                DocumentCaches caches, RateLimiter limiter, RouteInspector inspector, WebStack stack) {
            return (document, locale) -> {
                LimitsInForce inForce = LimitsInForce.of(limiter);
                caches.noteWritten(locale, inForce);
                Responses responses = new Responses(
                        document, inspector.headers(), stack.hasRejectionWriter() ? null : inspector.body());
                new Operations(inspector, stack.mappings()).forEach(document, (operation, applied) -> {
                    OperationLimits limits = new OperationLimits(applied, inForce);
                    if (!limits.isEmpty()) {
                        limits.describeIn(operation);
                        responses.addTo(operation, limits);
                    }
                });
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = "org.springdoc.webmvc.api.MultipleOpenApiResource")
    @ConditionalOnBean(RouteInspector.class)
    static class OnMvc {
        @Bean
        MappedInterceptor rateLimitOpenApiRefresh(DocumentCaches caches, RateLimiter limiter) {
            return new MappedInterceptor(null, new DocumentRequests.OnMvc(caches, limiter));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnClass(name = "org.springdoc.webflux.api.MultipleOpenApiResource")
    @ConditionalOnBean(RouteInspector.class)
    static class OnWebFlux {
        @Bean
        HandlerDecorator rateLimitOpenApiRefresh(DocumentCaches caches, RateLimiter limiter) {
            return new DocumentRequests.OnWebFlux(caches, limiter);
        }
    }
}
