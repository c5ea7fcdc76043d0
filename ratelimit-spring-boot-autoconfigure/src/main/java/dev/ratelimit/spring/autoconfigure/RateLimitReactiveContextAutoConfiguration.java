package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.spring.RateLimitContext;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.MethodParameter;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.web.reactive.BindingContext;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.result.method.SyncHandlerMethodArgumentResolver;
import org.springframework.web.reactive.result.method.annotation.ArgumentResolverConfigurer;
import org.springframework.web.server.ServerWebExchange;

/**
 * Lets WebFlux handlers take a {@link RateLimitContext}. It needs no limiter, so that test slices can import it alone.
 */
@AutoConfiguration
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
@ConditionalOnClass(WebFluxConfigurer.class)
public final class RateLimitReactiveContextAutoConfiguration {
    @Bean
    WebFluxConfigurer rateLimitReactiveContextArguments() {
        return new ContextArguments();
    }

    @Order(Ordered.HIGHEST_PRECEDENCE)
    private static final class ContextArguments implements WebFluxConfigurer, SyncHandlerMethodArgumentResolver {
        @Override
        public void configureArgumentResolvers(ArgumentResolverConfigurer resolvers) {
            resolvers.addCustomResolver(this);
        }

        @Override
        public boolean supportsParameter(MethodParameter parameter) {
            return parameter.getParameterType() == RateLimitContext.class;
        }

        @Override
        public RateLimitContext resolveArgumentValue(
                MethodParameter parameter, BindingContext binding, ServerWebExchange exchange) {
            return RateLimitContext.from(exchange);
        }
    }
}
