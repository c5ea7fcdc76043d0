package dev.ratelimit.spring.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.redis.ScriptConnector;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.autoconfigure.RateLimitAutoConfiguration;
import dev.ratelimit.spring.autoconfigure.RateLimitWebAutoConfiguration;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.TestRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;

/** Each YAML example of ours in the manual starts an application, with nothing added but the beans that it names. */
class YamlExamplesTest {
    private static final Pattern YAML = Pattern.compile("(?ms)^ *```ya?ml\\R(.*?)^ *```");
    private static final Pattern OURS = Pattern.compile("(?m)^ratelimit[:.]");
    private static final Pattern RESOLVER = Pattern.compile("bean:([\\w-]+)");

    @ParameterizedTest
    @MethodSource("examples")
    void anApplicationStartsWith(String yaml) {
        applicationWith(yaml).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aFaultyExampleWouldFail() {
        for (String fault : List.of("limt: 1/s", "limit: 1/fortnight", "limit: 1/s, key: user, paths: ^/a.*")) {
            applicationWith("ratelimit.policies.a: { " + fault + " }")
                    .run(context -> assertThat(context).getFailure().hasStackTraceContaining("ratelimit.policies.a."));
        }
    }

    static List<Named<String>> examples() throws IOException {
        List<Named<String>> examples = new ArrayList<>();
        for (Path page : Manual.pages()) {
            String text = Files.readString(page);
            YAML.matcher(text).results().forEach(block -> {
                String yaml = block.group(1).stripTrailing().stripIndent();
                if (OURS.matcher(yaml).find()) {
                    long line = text.substring(0, block.start(1)).lines().count();
                    examples.add(Named.of(page.getFileName() + ":" + line, yaml));
                }
            });
        }
        return examples;
    }

    /** The connector stands in for whatever Redis the example names. */
    private static WebApplicationContextRunner applicationWith(String yaml) {
        WebApplicationContextRunner application = new WebApplicationContextRunner()
                .withPropertyValues("spring.application.name=example")
                .withInitializer(context -> context.getEnvironment().merge(WebApp.environment(yaml)))
                .withBean(
                        ScriptConnector.class,
                        () -> LettuceConnector.create(TestRedis.shared().uri()))
                .withConfiguration(AutoConfigurations.of(
                        WebMvcAutoConfiguration.class,
                        RateLimitAutoConfiguration.class,
                        RateLimitWebAutoConfiguration.class));
        for (String bean : RESOLVER.matcher(yaml)
                .results()
                .map(key -> key.group(1))
                .distinct()
                .toList()) {
            application = application.withBean(bean, CallerResolver.class, () -> request -> null);
        }
        return application;
    }
}
