package dev.ratelimit.recipes;

import static dev.ratelimit.testing.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.ratelimit.redis.RedisStore;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.Tokens;
import dev.ratelimit.spring.testing.WebApp;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class SaasApiTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        return Recipes.application(
                        "saas",
                        Recipes.TEST_CLOCK + "\nmanagement.endpoints.web.exposure.include: ratelimit",
                        SaasApi.class,
                        Forecasts.class)
                .security()
                .actuator();
    }

    @Test
    void usageSaysWhatIsUsedAndWhenItResetsAndSurvivesAnUpgrade() {
        app.clock().set(Instant.parse("2032-02-28T00:00:00Z"));
        assertThat(Recipes.admitted(6, i -> app.get("/v1/forecast", token("user-" + i, "free"))))
                .isEqualTo(5);
        assertThat(month("free"))
                .isEqualTo(
                        Map.of("limit", "100/month", "used", 5, "remaining", 95, "resetsAt", "2032-03-01T00:00:00Z"));

        assertThat(app.get("/v1/forecast", token("ann", "pro")).status()).isEqualTo(200);
        assertThat(month("pro")).containsEntry("used", 6).containsEntry("remaining", 99_994);
        assertThat(app.get("/v1/usage", token("ann", "enterprise")).body()).isEqualTo("[]");
        assertThat(app.get("/v1/usage", Tokens.bearer("ann", Map.of())).status())
                .isEqualTo(403);
    }

    @Test
    void theEndpointNamesATenantAndLooksItUpOnItsPlan() {
        String[] ann = Tokens.bearer("ann", Map.of("tenant", "globex", "plan", "free"));
        String[] asJson = {ann[0], ann[1], "Content-Type", "application/json"};
        app.statuses(6, "/v1/forecast", ann);

        assertThat(app.get("/actuator/ratelimit", ann).body()).contains("\"policy\":\"quota\",\"caller\":\"globex\"");
        assertThat(app.send(
                                "POST",
                                "/actuator/ratelimit/usage",
                                "{\"policy\":\"quota\",\"caller\":\"globex\",\"plan\":\"pro\"}",
                                asJson)
                        .body())
                .contains("\"remaining\":99995");
        assertThat(app.send("POST", "/actuator/ratelimit/refusals", "{\"caller\":\"globex\"}", asJson)
                        .body())
                .contains("\"limit\":\"5/s\"", "\"plan\":\"free\"");
    }

    @Test
    void ourOwnErrorsSpendNoQuota() {
        assertThat(app.statuses(8, "/v1/broken", token("ann", "free"))).containsOnly(502);

        eventually().untilAsserted(() -> assertThat(month("free")).containsEntry("used", 0));
    }

    @Test
    void inAnOutageUsageGivesNoFigureAndRequestsGoOn() {
        RedisStore store = app.bean(RedisStore.class);
        app.get("/v1/forecast", token("ann", "pro"));
        store.stop();
        try {
            assertThat(app.get("/v1/usage", token("ann", "pro")).status()).isEqualTo(503);
            assertThat(app.limiter().peek("quota", "acme").budgets())
                    .hasSize(2)
                    .allMatch(budget -> budget.used() == null && budget.resetsAt() == null);
            assertThat(app.get("/v1/forecast", token("ann", "pro")).status()).isEqualTo(200);
        } finally {
            store.start();
        }

        eventually().untilAsserted(() -> assertThat(month("pro")).containsEntry("used", 2));
    }

    private Map<String, Object> month(String plan) {
        return JsonPath.read(app.get("/v1/usage", token("ann", plan)).body(), "$[1]");
    }

    private static String[] token(String user, String plan) {
        return Tokens.bearer(user, Map.of("tenant", "acme", "plan", plan));
    }

    @RestController
    static class Forecasts {
        @Bean
        JwtDecoder decoder() {
            return NimbusJwtDecoder.withSecretKey(Tokens.KEY).build();
        }

        @GetMapping("/v1/forecast")
        String forecast() {
            return "sunny";
        }

        @GetMapping("/v1/broken")
        ResponseEntity<Void> broken() {
            return ResponseEntity.status(502).build();
        }
    }
}
