package dev.ratelimit.spring.actuate;

import dev.ratelimit.redis.CallListener;
import java.util.List;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;

/** The Redis store takes one listener, and the meters, the endpoint and the application may each have theirs. */
@AutoConfiguration(after = {RateLimitMetricsAutoConfiguration.class, RateLimitEndpointAutoConfiguration.class})
@ConditionalOnBean(CallListener.class)
public final class RedisCallsAutoConfiguration {
    @Bean
    @Primary
    CallListener rateLimitCallListeners(List<CallListener> listeners) {
        return (decisions, nanos) -> listeners.forEach(listener -> listener.called(decisions, nanos));
    }
}
