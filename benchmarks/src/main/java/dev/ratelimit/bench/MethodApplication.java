package dev.ratelimit.bench;

import dev.ratelimit.spring.RateLimited;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import io.github.resilience4j.ratelimiter.RateLimiterRegistry;
import io.github.resilience4j.ratelimiter.annotation.RateLimiter;
import io.github.resilience4j.spring6.fallback.FallbackDecorators;
import io.github.resilience4j.spring6.fallback.FallbackExecutor;
import io.github.resilience4j.spring6.ratelimiter.configure.RateLimiterAspect;
import io.github.resilience4j.spring6.ratelimiter.configure.RateLimiterConfigurationProperties;
import io.github.resilience4j.spring6.spelresolver.DefaultSpelResolver;
import io.github.resilience4j.spring6.spelresolver.SpelResolver;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** Beans whose methods do nothing, under our annotation and under Resilience4j's. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({MethodApplication.Annotated.class, MethodApplication.Resilient.class})
class MethodApplication {
    static final int SCARCE_CALLS = 5;
    static final String SCARCE = SCARCE_CALLS + "/day";
    static final String AMPLE = "100_000_000/s";

    static class Annotated {
        public void unlimited() {}

        @RateLimited(limit = AMPLE)
        public void shared() {}

        @RateLimited(limit = AMPLE, key = "#p0")
        public void byKey(String caller) {}

        @RateLimited(limit = AMPLE, key = "#p0", costExpression = "#p1.size()")
        public void byKeyAndCost(String caller, List<String> items) {}

        @RateLimited(limit = SCARCE, key = "#p0", costExpression = "#p1.size()")
        public void scarce(String caller, List<String> items) {}
    }

    static class Resilient {
        @RateLimiter(name = "shared")
        public void shared() {}

        /** Resilience4j has no keys, so each caller has a limiter of its own name. */
        @RateLimiter(name = "#p0")
        public void byKey(String caller) {}
    }

    @Bean
    RateLimiterRegistry resilience4jLimiters() {
        RateLimiterRegistry registry = RateLimiterRegistry.of(config(100_000_000, Duration.ofSeconds(1)));
        registry.rateLimiter(SCARCE, config(SCARCE_CALLS, Duration.ofDays(1)));
        return registry;
    }

    @Bean
    SpelResolver resilience4jExpressions(BeanFactory beans) {
        return new DefaultSpelResolver(new SpelExpressionParser(), new DefaultParameterNameDiscoverer(), beans);
    }

    @Bean
    RateLimiterAspect resilience4jAspect(RateLimiterRegistry registry, SpelResolver expressions) {
        return new RateLimiterAspect(
                registry,
                new RateLimiterConfigurationProperties(),
                List.of(),
                new FallbackExecutor(expressions, new FallbackDecorators(List.of())),
                expressions);
    }

    private static RateLimiterConfig config(int calls, Duration period) {
        return RateLimiterConfig.custom()
                .limitForPeriod(calls)
                .limitRefreshPeriod(period)
                .timeoutDuration(Duration.ZERO)
                .build();
    }
}
