package dev.ratelimit.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.ApiVersionConfigurer;
import org.springframework.web.reactive.config.WebFluxConfigurer;

/** The limiter must agree with what other parts of WebFlux make of a request. */
class UnusualRequestsTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        return WebApp.with("""
                spring.webflux.hiddenmethod.filter.enabled: true
                ratelimit.policies:
                  account: { limit: 9/h, key: "param:user", paths: PUT /account }
                  orders:  { limit: 9/h, key: global, paths: /api/v1/orders }
                """, Api.class).reactive();
    }

    @Test
    void aFormThatAnEarlierFilterHasReadStillGivesItsKeyAndItsMethod() {
        assertThat(app.form("/account", "_method=PUT&user=iris").body()).isEqualTo("iris");
        assertThat(used("account", "iris")).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1", "V1", "1", "1.0"})
    void everySpellingOfAVersionInThePathMeetsItsPolicies(String version) {
        assertThat(app.get("/api/" + version + "/orders").body()).isEqualTo("orders");
        assertThat(used("orders", "")).isEqualTo(1);
    }

    record Account(String user) {}

    @RestController
    static class Api implements WebFluxConfigurer {
        @Override
        public void configureApiVersioning(ApiVersionConfigurer versions) {
            versions.usePathSegment(1, path -> path.value().startsWith("/api/")).setDefaultVersion("1");
        }

        @PutMapping("/account")
        String account(Account account) {
            return account.user();
        }

        @GetMapping(path = "/api/{version}/orders", version = "1")
        String orders() {
            return "orders";
        }
    }
}
