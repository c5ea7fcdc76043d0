package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.spring.http.WebSettings;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.PolicySettings;
import dev.ratelimit.spring.reactive.ReactiveLimiterConfiguration;
import dev.ratelimit.spring.servlet.ServletLimiterConfiguration;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Limits requests in a Spring MVC or WebFlux application. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@Conditional(OnEnabled.class)
public final class RateLimitWebAutoConfiguration {
    private static final String MVC = "org.springframework.web.servlet.DispatcherServlet";

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnMissingClass(MVC)
    SmartInitializingSingleton rateLimitMvcCheck(PolicyCompiler policies) {
        return () -> {
            for (PolicySettings.Configured given : policies.settings().configured()) {
                if (!given.paths().isEmpty()) {
                    throw new InvalidSettingException(
                            given.property("paths"),
                            given.paths() + " cannot be matched without Spring MVC; add spring-webmvc");
                }
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnClass(name = MVC)
    @Import(ServletLimiterConfiguration.class)
    static class Mvc {
        @Bean
        WebSettings rateLimitWebSettings(
                RateLimitProperties properties, PolicyCompiler policies, ApplicationContext context) {
            return settings(properties, policies, context, false);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @Import(ReactiveLimiterConfiguration.class)
    static class WebFlux {
        @Bean
        WebSettings rateLimitWebSettings(
                RateLimitProperties properties, PolicyCompiler policies, ApplicationContext context) {
            return settings(properties, policies, context, true);
        }
    }

    private static WebSettings settings(
            RateLimitProperties properties, PolicyCompiler policies, ApplicationContext context, boolean reactive) {
        return new WebSettingsCompiler(properties, context.getEnvironment())
                .compile(policies, RateLimitAutoConfiguration.clock(properties, context), reactive);
    }
}
