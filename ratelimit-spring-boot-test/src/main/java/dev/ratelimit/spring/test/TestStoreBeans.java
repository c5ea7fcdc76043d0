package dev.ratelimit.spring.test;

import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import java.time.Clock;
import java.time.InstantSource;
import java.time.ZoneOffset;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** It is no {@code @Configuration}, so that no component scan can find it. */
final class TestStoreBeans {
    @Bean
    RateLimitClock rateLimitTestClock() {
        return new RateLimitClock();
    }

    @Bean(name = RateLimitAutoConfiguration.CLOCK_BEAN, defaultCandidate = false)
    Clock rateLimitClock(RateLimitClock time) {
        InstantSource source = time::instant;
        return source.withZone(ZoneOffset.UTC);
    }

    @Bean
    @Primary
    RenewableStore rateLimitTestStore(@Qualifier(RateLimitAutoConfiguration.CLOCK_BEAN) Clock clock) {
        return new RenewableStore(clock);
    }
}
