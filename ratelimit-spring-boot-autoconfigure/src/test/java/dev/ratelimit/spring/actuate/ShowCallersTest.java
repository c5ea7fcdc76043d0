package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.spring.testing.WebApp;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;

/** An application that exposes every endpoint to everyone. */
class ShowCallersTest {
    private static final String ENDPOINT = "/actuator/ratelimit";
    private static final String ADDRESS = "203.0.113.7";
    private static final String[] SIGNED_IN = {"Authorization", WebApp.basic("ada", "secret")};
    private static final String[] STRANGER = {"Accept", "application/json"};

    enum Sees {
        NAMES,
        FINGERPRINTS,
        STAND_INS
    }

    static class OpenToAll {
        @Bean
        SecurityFilterChain filters(HttpSecurity http) {
            return http.csrf(csrf -> csrf.ignoringRequestMatchers("/actuator/**"))
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            management.endpoint.ratelimit.cache.time-to-live: 1h | NAMES        | STAND_INS
            ratelimit.key-secret: pepper                         | NAMES        | FINGERPRINTS
            management.endpoint.ratelimit.access: unrestricted   | NAMES        | FINGERPRINTS
            management.endpoint.ratelimit.show-callers: always   | NAMES        | NAMES
            management.endpoint.ratelimit.show-callers: never    | FINGERPRINTS | STAND_INS
            """)
    void whoSeesWhat(String setting, Sees operator, Sees stranger) {
        try (WebApp app = WebApp.with("""
                ratelimit.trusted-proxies: private
                ratelimit.policies.api: { limit: 1/h, key: user, paths: /api }
                spring.security.user: { name: ada, password: "{noop}secret" }
                management.endpoints.web.exposure.include: "*"
                """ + setting, OpenToAll.class)
                .security()
                .actuator()
                .start()) {
            assertThat(app.statuses(2, "/api", SIGNED_IN)).endsWith(429);
            assertThat(app.statuses(2, "/api", "X-Forwarded-For", ADDRESS)).endsWith(429);
            app.limiter()
                    .overrides()
                    .on("api")
                    .caller(Caller.of("ada"))
                    .operator("olga")
                    .reason("a trial")
                    .setLimit(Limit.parseAll("2/h"));

            assertSees(operator, app, SIGNED_IN);
            assertSees(stranger, app, STRANGER);
            assertThat(app.get(ENDPOINT + "/overrides", SIGNED_IN).body()).contains("olga", "a trial");
            String toStranger = app.get(ENDPOINT + "/overrides", STRANGER).body();
            assertThat(List.of(toStranger.contains("olga"), toStranger.contains("a trial")))
                    .containsOnly(stranger == Sees.NAMES || setting.endsWith("unrestricted"));
        }
    }

    static class AnonymousOnWebFlux {
        @Bean
        SecurityWebFilterChain filters(ServerHttpSecurity http) {
            return http.csrf(ServerHttpSecurity.CsrfSpec::disable)
                    .anonymous(Customizer.withDefaults())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }
    }

    @Test
    void theAnonymousUserOfWebFluxIsNotSignedIn() {
        try (WebApp app = WebApp.with("""
                ratelimit.trusted-proxies: private
                ratelimit.policies.api: { limit: 1/h, key: user, paths: /api }
                spring.security.user: { name: ada, password: "{noop}secret" }
                management.endpoints.web.exposure.include: "*"
                """, AnonymousOnWebFlux.class)
                .reactive()
                .security()
                .actuator()
                .start()) {
            assertThat(app.statuses(2, "/api", SIGNED_IN)).endsWith(429);
            assertThat(app.statuses(2, "/api", "X-Forwarded-For", ADDRESS)).endsWith(429);
            app.limiter().overrides().on("api").caller(Caller.of("ada")).setLimit(Limit.parseAll("2/h"));

            assertSees(Sees.NAMES, app, SIGNED_IN);
            assertSees(Sees.STAND_INS, app, STRANGER);
        }
    }

    private static void assertSees(Sees expected, WebApp app, String[] reader) {
        String fingerprint = app.limiter().fingerprint("api", Caller.of("ada"));
        String[] asJson = {reader[0], reader[1], "Content-Type", "application/json"};
        String ofPolicy = app.send("POST", ENDPOINT + "/refusals", "{\"policy\": \"api\"}", asJson)
                .body();
        assertThat(ofPolicy).contains("\"fingerprint\"").doesNotContain("\"ada\"", ADDRESS);
        assertThat(ofPolicy.contains(fingerprint)).isEqualTo(expected != Sees.STAND_INS);
        assertThat(app.send("POST", ENDPOINT + "/refusals", "{\"user\": \"ada\"}", asJson)
                        .status())
                .isEqualTo(expected == Sees.NAMES ? 200 : 403);
        for (String page : List.of("", "/live", "/overrides")) {
            String body = app.get(ENDPOINT + page, reader).body();
            assertThat(body).contains("\"fingerprint\"");
            assertThat(body.contains(fingerprint)).as(body).isEqualTo(expected != Sees.STAND_INS);
            boolean named = expected == Sees.NAMES && !page.equals("/overrides");
            assertThat(List.of(body.contains("\"ada\""), body.contains(ADDRESS)))
                    .as(body)
                    .containsOnly(named);
        }
        assertThat(List.of(
                        post(app, "usage", "{\"policy\": \"api\", \"user\": \"ada\"}", reader),
                        post(app, "explain", "{\"method\": \"GET\", \"path\": \"/api\", \"user\": \"ada\"}", reader)))
                .containsOnly(expected == Sees.NAMES ? 200 : 403);
    }

    private static int post(WebApp app, String action, String body, String[] reader) {
        return app.send("POST", ENDPOINT + "/" + action, body, "Content-Type", "application/json", reader[0], reader[1])
                .status();
    }
}
