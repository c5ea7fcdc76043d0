package dev.ratelimit.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.RateLimited;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class KeySecretTest {
    @RestController
    static class Api {
        @GetMapping("/")
        @RateLimited(limit = "1/h", key = "header:Authorization")
        void limited() {}
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ratelimit.api-key-header: Authorization",
                "ratelimit.api-key-header: ' proxy-authorization'",
                "ratelimit.policies.api: { limit: 1/h, key: 'user+header:AUTHORIZATION', paths: /** }"
            })
    void aSettingThatHashesPasswordsNeedsASecret(String setting) {
        assertNeedsSecret(Contexts.web(setting));
    }

    @Test
    void soDoesAnAnnotation() {
        assertNeedsSecret(Contexts.web("").withBean(Api.class));
    }

    private static void assertNeedsSecret(WebApplicationContextRunner application) {
        application.run(context -> assertThat(Contexts.analysis(context)).contains("ratelimit.key-secret"));
        application
                .withPropertyValues("ratelimit.key-secret=")
                .run(context -> assertThat(Contexts.analysis(context)).contains("ratelimit.key-secret"));
        application
                .withPropertyValues("ratelimit.key-secret=pepper")
                .run(context -> assertThat(context).hasNotFailed());
    }
}
