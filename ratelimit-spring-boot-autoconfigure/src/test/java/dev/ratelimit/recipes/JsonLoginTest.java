package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.authentication.dao.DaoAuthenticationProvider;
import org.springframework.security.core.userdetails.UserDetailsService;

@Tag("slow")
class JsonLoginTest {
    @Test
    void guessesAreLimitedByAccountAndByAddressAndRightPasswordsAreFree() {
        try (WebApp app = Recipes.application(
                        "login", Recipes.TEST_CLOCK, JsonLogin.class, SignIn.class, Accounts.class)
                .security()
                .start()) {
            app.limiter().resetAll();

            assertThat(IntStream.range(0, 7).map(i -> logIn(app, "ann", "secret", 1)))
                    .containsOnly(200);
            assertThat(IntStream.range(0, 6).map(i -> logIn(app, i % 2 == 0 ? "ann" : "ANN", "guess", i)))
                    .containsExactly(401, 401, 401, 401, 401, 429);
            assertThat(IntStream.range(0, 20).map(i -> logIn(app, "user" + i, "guess", 99)))
                    .containsOnly(401);
            assertThat(logIn(app, "bob", "secret", 99)).isEqualTo(429);
            assertThat(logIn(app, "bob", "secret", 98)).isEqualTo(200);
        }
    }

    private static int logIn(WebApp app, String name, String password, int host) {
        String body = "{\"username\":\"%s\",\"password\":\"%s\"}".formatted(name, password);
        return app.send(
                        "POST",
                        "/login",
                        body,
                        "Content-Type",
                        "application/json",
                        "X-Forwarded-For",
                        "203.0.113." + host)
                .status();
    }

    static class Accounts {
        @Bean
        AuthenticationManager authenticationManager(UserDetailsService users) {
            return new ProviderManager(new DaoAuthenticationProvider(users));
        }
    }
}
