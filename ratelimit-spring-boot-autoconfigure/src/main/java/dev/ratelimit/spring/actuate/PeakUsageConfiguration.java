package dev.ratelimit.spring.actuate;

import java.time.Clock;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;

/** The endpoint and the meters each import this, and share the bean. Without either, nothing is counted. */
final class PeakUsageConfiguration {
    @Bean
    PeakUsage rateLimitPeakUsage(ObjectProvider<Clock> clock) {
        return new PeakUsage(clock.getIfUnique(Clock::systemUTC));
    }
}
