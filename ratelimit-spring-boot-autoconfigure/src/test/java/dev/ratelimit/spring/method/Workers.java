package dev.ratelimit.spring.method;

import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.TestClock;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Applications without a web server. */
final class Workers {
    private Workers() {}

    static ApplicationContextRunner with(String yaml, Class<?>... beans) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withPropertyValues("ratelimit.store=memory")
                .withInitializer(context -> context.getEnvironment().merge(WebApp.environment(yaml)))
                .withBean(TestClock.class)
                .withUserConfiguration(beans);
    }
}
