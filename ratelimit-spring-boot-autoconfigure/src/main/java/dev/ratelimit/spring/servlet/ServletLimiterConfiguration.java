package dev.ratelimit.spring.servlet;

import dev.ratelimit.DecisionListener;
import dev.ratelimit.spring.http.HttpLimiter;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.CurrentRequest;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import org.apache.catalina.valves.ValveBase;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletContextInitializer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.security.authentication.event.AbstractAuthenticationFailureEvent;
import org.springframework.web.servlet.handler.MappedInterceptor;

/**
 * Puts the limiter in a request's way. The auto-configuration imports it, and supplies the limiter and the settings.
 */
@Configuration(proxyBeanMethods = false)
@Import({MvcStack.class, HttpLimiter.class, RouteInspector.class, ServletRefusals.class, ServletLimiter.class})
public final class ServletLimiterConfiguration {
    private static final int SECURITY_FILTER_ORDER = -100;

    @Bean
    FilterRegistrationBean<Filter> rateLimitEntryFilter(
            ServletLimiter limiter, ServletRefusals refusals, Environment environment) {
        FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(new EntryFilter(limiter, refusals));
        int security = environment.getProperty("spring.security.filter.order", Integer.class, SECURITY_FILTER_ORDER);
        registration.setOrder(Math.max(security, Ordered.HIGHEST_PRECEDENCE + 1) - 1);
        registration.setDispatcherTypes(
                DispatcherType.REQUEST, DispatcherType.FORWARD, DispatcherType.ASYNC, DispatcherType.ERROR);
        return registration;
    }

    /** A plain bean, since among filters of the lowest order Boot puts those with a registration bean first. */
    @Bean
    Filter rateLimitAuthenticatedFilter(ServletLimiter limiter) {
        return new AuthenticatedFilter(limiter);
    }

    /** A charge that a handler makes through the Java API outdates the headers that were written before it. */
    @Bean
    static DecisionListener rateLimitHandlerCharges() {
        return (policy, caller, outcome) ->
                ServletLimiter.onThisThread().ifPresent(admission -> admission.charged(policy));
    }

    @Bean
    CurrentRequest.Finder rateLimitCurrentRequest(ServletLimiter limiter) {
        return () -> ServletCurrentRequest.onThisThread(limiter);
    }

    /** Every handler mapping picks up a bean of this type, however MVC is configured. */
    @Bean
    MappedInterceptor rateLimitInterceptor(ServletLimiter limiter) {
        return new MappedInterceptor(null, new HandlerStage(limiter));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(AbstractAuthenticationFailureEvent.class)
    static class WithSecurity {
        @Bean
        AuthenticationFailures rateLimitAuthenticationFailures() {
            return new AuthenticationFailures();
        }

        @Bean
        static AuthenticationFailures.Unpublished rateLimitUnpublishedFailures(ObjectProvider<WebSettings> settings) {
            return new AuthenticationFailures.Unpublished(settings);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ValveBase.class)
    static class OnTomcat {
        @Bean
        ServletContextInitializer rateLimitSocketPeerValve(WebSettings settings) {
            return servletContext -> {
                if (settings.proxies().rewrittenByServer()) {
                    SocketPeerValve.install(servletContext, settings.proxies().header());
                }
            };
        }
    }
}
