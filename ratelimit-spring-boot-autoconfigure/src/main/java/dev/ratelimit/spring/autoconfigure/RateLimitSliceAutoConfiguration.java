package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryStore;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/**
 * Lets a controller that injects the limiter start in a {@code @WebMvcTest} or {@code @WebFluxTest}. Only they import
 * it.
 */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
public final class RateLimitSliceAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    RateLimiter rateLimiterThatAdmitsAll() {
        return RateLimiter.builder(MemoryStore.create()).enabled(false).build();
    }
}
