package dev.ratelimit.spring.actuate;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Shows the store's state as a detail of the application's health. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public final class RateLimitHealthAutoConfiguration {
    private static final String BOOTS_REDIS_CHECK = "management.health.redis.enabled";

    /** Only the application knows whether anything but the limiter depends on Redis. */
    @Bean
    @ConditionalOnBean(RateLimiter.class)
    SmartInitializingSingleton rateLimitRedisHealthHint(ApplicationContext context) {
        return () -> {
            if (context.containsBean("redisHealthContributor")
                    && !context.getEnvironment().containsProperty(BOOTS_REDIS_CHECK)) {
                LogFactory.getLog(RateLimitHealthAutoConfiguration.class)
                        .info("A Redis outage takes the application's health down. If only the rate limiter uses"
                                + " Redis, set " + BOOTS_REDIS_CHECK + "=false");
            }
        };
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
