package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.test.context.assertj.ApplicationContextAssertProvider;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;
import org.springframework.core.NestedExceptionUtils;

/** Application contexts without a server, for tests of start-up. */
final class Contexts {
    static final AutoConfigurations OURS = AutoConfigurations.of(
            RateLimitAutoConfiguration.class,
            RateLimitWebAutoConfiguration.class,
            RateLimitContextAutoConfiguration.class);

    private Contexts() {}

    static WebApplicationContextRunner web(String yaml) {
        return new WebApplicationContextRunner()
                .withConfiguration(OURS)
                .withConfiguration(AutoConfigurations.of(WebMvcAutoConfiguration.class))
                .withPropertyValues("ratelimit.store=memory")
                .withInitializer(context -> context.getEnvironment().merge(WebApp.environment(yaml)));
    }

    /** What the failure analyzers print. */
    static String analysis(ApplicationContextAssertProvider<?, ?> context) {
        Throwable failure = context.getStartupFailure();
        assertThat(failure).as("a failure to start").isNotNull();
        FailureAnalysis analysis = new InvalidSettingFailureAnalyzer().analyze(failure);
        assertThat(analysis)
                .as("an analysis of %s", NestedExceptionUtils.getMostSpecificCause(failure))
                .isNotNull();
        return analysis.getDescription();
    }
}
