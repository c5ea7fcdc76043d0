package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.HttpAdmission;
import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.InvalidSettingException;
import java.util.Arrays;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.web.server.WebFilter;

/**
 * Puts the limiter in an exchange's way. The auto-configuration imports it, and supplies the limiter and the settings.
 */
@Configuration(proxyBeanMethods = false)
@Import({
    FluxStack.class,
    JavaApiCharges.class,
    HttpLimiter.class,
    RouteInspector.class,
    EntryFilter.class,
    HandlerStage.class
})
public final class ReactiveLimiterConfiguration {
    @Bean
    HttpHandlerDecoratorFactory rateLimitServerCalls(WebSettings settings) {
        return handler -> ServerCall.around(handler, settings.proxies().header());
    }

    /** Only on Reactor Netty can the limiter look beneath an address that the server has taken from a header. */
    @Bean
    SmartInitializingSingleton rateLimitServerCheck(WebSettings settings, ListableBeanFactory beans) {
        return () -> {
            if (settings.proxies().rewrittenByServer()
                    && Arrays.stream(beans.getBeanDefinitionNames())
                            .flatMap(name -> Stream.ofNullable(beans.getType(name, false)))
                            .anyMatch(type ->
                                    type.getSimpleName().matches("(Tomcat|Jetty|Undertow)ReactiveWebServerFactory"))) {
                throw new InvalidSettingException(
                        "server.forward-headers-strategy",
                        "the server reads forwarded headers itself, and under WebFlux that hides the connection's peer;"
                                + " set it to framework or none, or run on Reactor Netty");
            }
        };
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
