package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Limit;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springdoc.core.models.GroupedOpenApi;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Mono;

/** The endpoint, the dashboard and springdoc on WebFlux. */
class ReactiveOperationsTest extends SharedAppTest {
    private static final String ENDPOINT = "/actuator/ratelimit";
    private static final String SETTINGS = """
            management.endpoints.web.exposure.include: health, ratelimit
            management.endpoint.ratelimit: { access: unrestricted, show-callers: always }
            ratelimit:
              trusted-proxies: none
              policies:
                per-key: { limit: 2/h, key: api-key, paths: /v1/** }
                all:     { limit: 50/h, key: ip, paths: /** }
            """;

    @Override
    protected WebApp.Builder application() {
        return WebApp.with(SETTINGS, Api.class).reactive().actuator().openApi();
    }

    private Reply post(String action, String json) {
        return app.send("POST", ENDPOINT + "/" + action, json, "Content-Type", "application/json");
    }

    @Test
    void theEndpointReportsExplainsAndResets() {
        assertThat(app.statuses(3, "/v1/items/7", "X-API-Key", "k")).containsExactly(200, 200, 429);

        assertThat(app.get(ENDPOINT).body()).contains("\"rejected\":1", "GET /v1/items/{id}");
        assertThat(post("explain", "{\"path\": \"/v1/items/7\", \"apiKey\": \"k\", \"address\": \"127.0.0.1\"}")
                        .body())
                .contains("per-key", "\"remaining\":0");
        assertThat(post("reset", "{\"policy\": \"per-key\", \"apiKey\": \"k\"}").status())
                .isEqualTo(200);
        assertThat(app.get("/v1/items/7", "X-API-Key", "k").status()).isEqualTo(200);
    }

    @Test
    void theDashboardAndHealthAreServedToAnAddressThatIsOverItsLimit() {
        app.limiter().tryAcquire("all", "127.0.0.1", 50);

        assertThat(app.get(ENDPOINT + "/dashboard", "Accept", "text/html").body())
                .contains("<html");
        assertThat(app.get(ENDPOINT + "/live").status()).isEqualTo(200);
        assertThat(app.get("/actuator/health/liveness").status()).isEqualTo(200);
        assertThat(app.get("/actuator").status()).isEqualTo(429);
    }

    @Test
    void anUnreadableBodyIsExplained() {
        Reply reply = post("usage", "{\"apiKey\": s3cret}");

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.body()).contains("must be one JSON object").doesNotContain("s3cret");
    }

    @Test
    void actuatorsOwnPortIsNotLimited() {
        try (WebApp other = WebApp.with(SETTINGS + "management.server: { address: 127.0.0.1, port: 0 }", Api.class)
                .reactive()
                .actuator()
                .start()) {
            other.limiter().tryAcquire("all", "127.0.0.1", 50);
            String port = other.context().getEnvironment().getProperty("local.management.port");

            assertThat(RestClient.create()
                            .get()
                            .uri("http://127.0.0.1:" + port + ENDPOINT)
                            .retrieve()
                            .body(String.class))
                    .contains("per-key");
            assertThat(other.get("/v1/items/7").status()).isEqualTo(429);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/v3/api-docs", "/v3/api-docs/v1"})
    void openApiDocumentsShowTheLimitsInForce(String document) {
        assertThat(app.get(document).body())
                .contains("2/h per API key", "7/min per user", "\"429\"")
                .doesNotContain("RateLimitContext");

        app.limiter().overrides().setLimit("per-key", Limit.parseAll("30/h"), Duration.ofMinutes(1));
        assertThat(app.get(document).body()).contains("30/h per API key");
        app.clock().advance(Duration.ofMinutes(1));
    }

    @RestController
    static class Api {
        @GetMapping("/v1/items/{id}")
        @RateLimited(limit = "7/min")
        Mono<String> item(@PathVariable String id, RateLimitContext context) {
            return Mono.just(id);
        }

        @Bean
        GroupedOpenApi v1() {
            return GroupedOpenApi.builder().group("v1").pathsToMatch("/v1/**").build();
        }
    }
}
