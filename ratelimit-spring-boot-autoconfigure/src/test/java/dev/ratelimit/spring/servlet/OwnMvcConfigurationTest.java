package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.web.servlet.config.annotation.EnableWebMvc;

/** With {@code @EnableWebMvc}, Spring Boot's MVC set-up backs off. */
class OwnMvcConfigurationTest {
    @Test
    void failedFormLoginsStillCount() {
        String policy =
                "ratelimit.policies.login: { limit: 2/h, key: param:username, paths: POST /login, count: failures }";
        try (WebApp app = WebApp.with(policy, OwnMvc.class, SecurityTest.Rules.class)
                .security()
                .start()) {
            assertThat(IntStream.range(0, 3)
                            .map(i -> app.form("/login", "username=ann&password=wrong")
                                    .status()))
                    .containsExactly(302, 302, 429);
        }
    }

    @EnableWebMvc
    static class OwnMvc {}
}
