package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.http.WebSettings;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.web.server.WebFilter;

/** Puts the limiter in an exchange's way. The auto-configuration imports it, and supplies the limiter and the settings. */
@Configuration(proxyBeanMethods = false)
@Import({FluxStack.class, HttpLimiter.class, RouteInspector.class, EntryFilter.class, HandlerStage.class})
public final class ReactiveLimiterConfiguration {
    @Bean
    HttpHandlerDecoratorFactory rateLimitServerCalls(WebSettings settings) {
        return handler -> ServerCall.around(handler, settings.proxies().header());
    }

    /** The second stage, after every other filter, where the user is known. */
    @Bean
    @Order(Ordered.LOWEST_PRECEDENCE)
    WebFilter rateLimitAuthenticatedFilter() {
        return (exchange, chain) -> {
            LimitedExchange limited = LimitedExchange.of(exchange);
            return limited == null
                    ? chain.filter(exchange)
                    : limited.filter(HttpAdmission.Stage.AFTER_AUTHENTICATION, exchange, chain);
        };
    }
}
