package dev.ratelimit.spring.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Applies a changed configuration without a restart, where the application has Spring Cloud Context. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass(EnvironmentChangeEvent.class)
@ConditionalOnBean(RateLimitProperties.class)
public final class RateLimitRefreshAutoConfiguration {
    @Bean
    Refresher rateLimitRefresher(RateLimitProperties properties, ConfigurableApplicationContext context) {
        return new Refresher(properties, context);
    }
}
