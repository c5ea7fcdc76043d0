package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Limit;
import dev.ratelimit.spring.testing.WebApp;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The endpoint under policies on every path. */
class OperatorAccessTest {
    private static final String ENDPOINT = "/manage/limits";
    private static final String[] OPERATOR = SignIn.as("operator");
    private static final String[] WRONG = {"Authorization", WebApp.basic("operator", "wrong")};
    private static final String POLICIES = """
            ratelimit:
              trusted-proxies: none
              policies:
                per-ip:   { limit: 100/h, key: ip, paths: /** }
                per-key:  { limit: 100/h, key: api-key, paths: /** }
                per-user: { limit: 100/h, key: user, paths: /** }
                global:   { limit: 100/h, key: global, paths: /** }
                guesses:  { limit: 3/h, key: ip, paths: /**, count: failures, ban: 1h }
            """;

    private static WebApp app;

    @BeforeAll
    static void start() {
        app = WebApp.with(POLICIES + """
                management.endpoints.web:
                  exposure.include: health, ratelimit
                  base-path: /manage
                  path-mapping.ratelimit: limits
                """, SignIn.class, Operators.class)
                .security()
                .actuator()
                .start();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void forgetEarlierTests() {
        app.clock().advance(Duration.ofDays(1));
    }

    @Test
    void noOverrideLocksTheOperatorOutEvenAfterATypo() {
        app.limiter()
                .policies()
                .forEach(policy ->
                        app.limiter().overrides().setLimit(policy.name(), Limit.parseAll("1/h"), Duration.ofHours(5)));
        assertThat(app.statuses(2, "/anything")).containsExactly(404, 429);
        assertThat(app.statuses(2, ENDPOINT, WRONG)).containsOnly(401);

        for (String page : List.of("", "/dashboard", "/live", "/overrides")) {
            assertThat(app.statuses(2, ENDPOINT + page, OPERATOR)).containsOnly(200);
        }
        assertThat(post("usage", "{\"policy\": \"global\"}")).isEqualTo(200);
    }

    @Test
    void nothingButWrongCredentialsOnTheEndpointCountsAgainstTheOperator() {
        assertThat(app.statuses(4, "/anything", WRONG)).endsWith(401, 429);
        assertThat(app.get("/manage/health", WRONG).status()).isEqualTo(429);

        for (int i = 0; i < 4; i++) {
            assertThat(post("reset", "{\"policy\": \"global\"}")).isEqualTo(403);
            assertThat(post("usage", "{}")).isEqualTo(400);
            assertThat(app.get(ENDPOINT).status()).isEqualTo(401);
        }
        assertThat(app.get(ENDPOINT, OPERATOR).status()).isEqualTo(200);
    }

    @Test
    void theEndpointIsNoPlaceToGuessPasswords() {
        assertThat(app.statuses(5, ENDPOINT, WRONG)).containsExactly(401, 401, 401, 429, 429);
        // Admitting the right password now would tell a guesser that it is right.
        assertThat(app.get(ENDPOINT, OPERATOR).status()).isEqualTo(429);
    }

    @Test
    void thePathIsNotExemptWhereTheEndpointIsNotServed() {
        try (WebApp without = WebApp.with(POLICIES).start()) {
            assertThat(without.statuses(4, "/actuator/ratelimit/x")).endsWith(404, 429);
        }
    }

    private static int post(String action, String body) {
        return app.send("POST", ENDPOINT + "/" + action, body, OPERATOR).status();
    }
}
