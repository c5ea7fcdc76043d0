package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.security.Principal;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class ActuatorAutoConfigurationTest {
    private static final SecurityContext OPERATOR = new SecurityContext() {
        @Override
        public Principal getPrincipal() {
            return () -> "operator";
        }

        @Override
        public boolean isUserInRole(String role) {
            return false;
        }
    };

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    RateLimitAutoConfiguration.class,
                    RateLimitMetricsAutoConfiguration.class,
                    RateLimitEndpointAutoConfiguration.class,
                    RateLimitHealthAutoConfiguration.class))
            .withPropertyValues("ratelimit.store=memory", "ratelimit.policies.jobs.limit=1/day");

    private final ApplicationContextRunner exposed =
            runner.withPropertyValues("management.endpoints.web.exposure.include=*");

    @Test
    void nothingIsCountedForAnEndpointThatIsNotExposed() {
        runner.run(
                context -> assertThat(context).doesNotHaveBean(Traffic.class).doesNotHaveBean(RateLimitEndpoint.class));
    }

    @Test
    void theJavaApiIsMeteredInAnyApplication() {
        runner.withBean(SimpleMeterRegistry.class).run(context -> {
            context.getBean(RateLimiter.class).tryAcquire("jobs", "a");

            assertThat(context.getBean(MeterRegistry.class)
                            .get("ratelimit.decisions")
                            .tags("policy", "jobs", "outcome", "allowed")
                            .counter()
                            .count())
                    .isEqualTo(1);
        });
    }

    @Test
    void actuatorAndMicrometerAreOptional() {
        exposed.withClassLoader(new FilteredClassLoader(
                        "io.micrometer", "org.springframework.boot.actuate", "org.springframework.boot.health"))
                .run(context -> assertThat(context)
                        .hasSingleBean(RateLimiter.class)
                        .doesNotHaveBean("rateLimitTraffic")
                        .doesNotHaveBean("rateLimitTrafficMeters")
                        .doesNotHaveBean("ratelimitHealthIndicator"));
    }

    @ParameterizedTest
    @CsvSource({
        "unrelated=1, 403",
        "management.endpoint.ratelimit.access=READ_ONLY, 403",
        "management.endpoint.ratelimit.access=UNRESTRICTED, 200",
        "management.endpoints.access.default=UNRESTRICTED, 403",
        "management.endpoints.enabled-by-default=true, 403",
        "management.endpoint.ratelimit.enabled=true, 403"
    })
    void changesNeedTheOperatorsGrantAndLookUpsDoNot(String setting, int status) {
        exposed.withPropertyValues(setting).run(context -> {
            RateLimiter limiter = context.getBean(RateLimiter.class);
            RateLimitEndpoint endpoint = context.getBean(RateLimitEndpoint.class);
            Fields caller = new Fields(Map.of("policy", "jobs", "caller", "a"));
            limiter.tryAcquire("jobs", "a");

            assertThat(endpoint.post("usage", caller, OPERATOR).getStatus()).isEqualTo(200);
            assertThat(endpoint.post("reset", caller, OPERATOR).getStatus()).isEqualTo(status);
            assertThat(limiter.peek("jobs", "a").allowed()).isEqualTo(status == 200);
            assertThat(endpoint.post("override", new Fields(Map.of("policy", "jobs", "mode", "off")), OPERATOR)
                            .getStatus())
                    .isEqualTo(status);
            assertThat(endpoint.post("remove-override", new Fields(Map.of("id", "jobs:mode")), OPERATOR)
                            .getStatus())
                    .isEqualTo(status);
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void startUpSaysHowToGrantWhatIsWithheld(CapturedOutput log) {
        exposed.withPropertyValues("management.endpoints.enabled-by-default=true")
                .run(context -> assertThat(log).contains("ratelimit.access=unrestricted", "show-callers=always"));
    }

    @Test
    void theEndpointAnswersWithLimitingOff() {
        exposed.withPropertyValues("ratelimit.enabled=false")
                .run(context -> assertThat(
                                context.getBean(RateLimitEndpoint.class).summary(OPERATOR))
                        .containsEntry("policies", Map.of()));
    }

    @Test
    void aNativeImageGetsTheDashboard() {
        RuntimeHints hints = new RuntimeHints();
        new RateLimitEndpointAutoConfiguration.Hints()
                .registerHints(hints, getClass().getClassLoader());

        assertThat(RuntimeHintsPredicates.resource().forResource("dev/ratelimit/spring/actuate/dashboard.html"))
                .accepts(hints);
    }
}
