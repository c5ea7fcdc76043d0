package dev.ratelimit.spring.actuate;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.env.Environment;

/** Keeps the limiter's Redis from deciding the application's health, and shows its state as a detail. */
@AutoConfiguration(
        after = RateLimitAutoConfiguration.class,
        // Boot checks there that each health group's members exist, which must happen before one is dropped.
        afterName = {
            "org.springframework.boot.health.autoconfigure.actuate.endpoint.HealthEndpointAutoConfiguration",
            "org.springframework.boot.actuate.autoconfigure.health.HealthEndpointAutoConfiguration"
        })
public final class RateLimitHealthAutoConfiguration {
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
    @ImportRuntimeHints(RedisHealthDefault.Hints.class)
    static class BootRedisIndicator {
        @Bean
        RedisHealthDefault rateLimitRedisHealthDefault(ConfigurableListableBeanFactory beans, Environment environment) {
            return new RedisHealthDefault(beans, environment);
        }
    }

    /** Boot 4 only: 3.5 has the health types in other packages. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    @ConditionalOnBean(RateLimiter.class)
    static class OwnIndicator {
        /** Always up, because the limiter keeps limiting without Redis, and a restart would not bring Redis back. */
        @Bean
        @ConditionalOnEnabledHealthIndicator("ratelimit")
        @ConditionalOnMissingBean(name = "ratelimitHealthIndicator")
        HealthIndicator ratelimitHealthIndicator(RateLimiter limiter) {
            return () ->
                    Health.up().withDetails(Views.of(limiter.storeStatus())).build();
        }
    }
}
