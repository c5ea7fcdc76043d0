package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ConfigurableApplicationContext;

@ExtendWith(OutputCaptureExtension.class)
class RefreshWithoutWebTest {
    private final ApplicationContextRunner worker = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(RateLimitAutoConfiguration.class, RateLimitRefreshAutoConfiguration.class))
            .withPropertyValues(
                    "ratelimit.store=memory", "ratelimit.policies.mail.limit=1/day", "ratelimit.policies.mail.key=ip");

    @Test
    void theJavaApiFollowsAChangeAndKeepsUsage() {
        worker.run(context -> {
            RateLimiter limiter = context.getBean(RateLimiter.class);
            limiter.tryAcquire("mail", "192.0.2.1");

            change(context.getSourceApplicationContext(), "ratelimit.policies.mail.limit", "5/day");

            assertThat(limiter.tryAcquire("mail", "192.0.2.1").remaining()).isEqualTo(3);
        });
    }

    @Test
    void switchingTheLimiterOnNeedsARestartAndSaysSo(CapturedOutput log) {
        worker.withPropertyValues("ratelimit.enabled=false")
                .run(context -> change(context.getSourceApplicationContext(), "ratelimit.enabled", "true"));

        assertThat(log).contains("needs a restart to apply [ratelimit.enabled]");
    }

    @Test
    void springCloudIsOptional() {
        worker.withClassLoader(new FilteredClassLoader("org.springframework.cloud"))
                .run(context ->
                        assertThat(context).hasSingleBean(RateLimiter.class).doesNotHaveBean(Refresher.class));
    }

    private static void change(ConfigurableApplicationContext context, String property, String value) {
        TestPropertyValues.of(property + "=" + value).applyTo(context);
        context.publishEvent(new EnvironmentChangeEvent(Set.of(property)));
    }
}
