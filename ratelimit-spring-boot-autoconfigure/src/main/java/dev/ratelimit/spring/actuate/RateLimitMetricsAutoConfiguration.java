package dev.ratelimit.spring.actuate;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.spring.policy.PoliciesRefreshedEvent;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.ContextRefreshedEvent;

/** Publishes the limiter's meters, if the application has a Micrometer registry. */
@AutoConfiguration(
        after = RateLimitAutoConfiguration.class,
        afterName = {
            "org.springframework.boot.micrometer.metrics.autoconfigure.CompositeMeterRegistryAutoConfiguration",
            "org.springframework.boot.actuate.autoconfigure.metrics.CompositeMeterRegistryAutoConfiguration"
        })
@ConditionalOnClass(MeterRegistry.class)
@ConditionalOnBean({MeterRegistry.class, RateLimiter.class})
@Import(PeakUsageConfiguration.class)
public final class RateLimitMetricsAutoConfiguration {
    @Bean
    TrafficMeters rateLimitTrafficMeters(MeterRegistry registry, PeakUsage peaks) {
        return new TrafficMeters(registry, peaks);
    }

    @Bean
    StoreMeters rateLimitStoreMeters(RateLimiter limiter) {
        return new StoreMeters(limiter);
    }

    /** Starts each policy's counters at zero, since a counter that first appears in a spike shows no increase. */
    @Bean
    ApplicationListener<ContextRefreshedEvent> rateLimitPolicyMeters(RateLimiter limiter, TrafficMeters meters) {
        return refreshed -> limiter.policies().forEach(meters::register);
    }

    @Bean
    ApplicationListener<PoliciesRefreshedEvent> rateLimitRefreshedPolicyMeters(
            RateLimiter limiter, TrafficMeters meters) {
        return refreshed -> limiter.policies().forEach(meters::register);
    }
}
