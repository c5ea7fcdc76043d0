package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.method.LimitedMethodsPostProcessor;
import dev.ratelimit.spring.method.MethodChecks;
import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.CurrentRequest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Limits beans' methods and outgoing calls, with or without a web server. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabled.class)
@Import(MethodChecks.class)
final class CallsConfiguration {
    @Bean
    static LimitedMethodsPostProcessor rateLimitMethodProxies(ApplicationContext context) {
        return new LimitedMethodsPostProcessor(context);
    }

    @Bean
    CurrentPolicies rateLimitCurrentPolicies(PolicyCompiler policies, ApplicationContext context) {
        return new CurrentPolicies(policies.settings(), context);
    }

    @Bean
    Calls rateLimitCalls(RateLimiter limiter, RateLimitProperties properties, ApplicationContext context) {
        return new Calls(
                limiter,
                context.getBeanProvider(CurrentRequest.Finder.class).getIfAvailable(() -> () -> null),
                new WebSettingsCompiler(properties, context.getEnvironment()).maxWaiting(false));
    }
}
