package dev.ratelimit.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.security.core.token.Sha512DigestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RestController;

@ExtendWith(OutputCaptureExtension.class)
class ApiKeysTest extends SharedAppTest {
    @Override
    protected WebApp.Builder application() {
        return Recipes.application("api-keys", Recipes.TEST_CLOCK, Database.class, ApiKeyFilter.class, Api.class);
    }

    @Test
    void theFreePlanHasABurstAndAQuotaThatEndsWithTheMonth() {
        app.clock().set(Instant.parse("2032-02-28T00:00:00Z"));
        String key = customer("ada", "free", null);

        for (int second = 0; second < 20; second++) {
            assertThat(admitted(6, key)).isEqualTo(5);
            app.clock().advance(Duration.ofSeconds(1));
        }

        Reply refused = forecast(key);
        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.standing())
                .isEqualTo("100 0 " + Duration.ofDays(2).minusSeconds(20).toSeconds());
        app.clock().set(Instant.parse("2032-02-29T23:59:59Z"));
        assertThat(admitted(1, key)).isZero();
        app.clock().advance(Duration.ofSeconds(1));
        assertThat(admitted(1, key)).isOne();
        assertThat(left(key)).isEqualTo(Map.of("5/s", 4, "100/month", 99));
    }

    @Test
    void anUpgradeAppliesOnTheNextRequestAndKeepsUsage() {
        String key = customer("bob", "free", null);
        assertThat(admitted(6, key)).isEqualTo(5);

        app.bean(JdbcClient.class)
                .sql("update customer set plan = 'pro' where id = 'bob'")
                .update();

        assertThat(admitted(1, key)).isOne();
        assertThat(left(key)).isEqualTo(Map.of("50/s", 44, "1000000/month", 999_994));
    }

    @Test
    void enterpriseIsUnlimitedUnlessALimitWasNegotiated() {
        String unlimited = customer("globex", "enterprise", null);
        String negotiated = customer("initech", "enterprise", "8/s, 5_000_000/month");

        assertThat(admitted(60, unlimited)).isEqualTo(60);
        assertThat(left(unlimited)).isEmpty();
        assertThat(admitted(10, negotiated)).isEqualTo(8);
        assertThat(left(negotiated)).isEqualTo(Map.of("8/s", 0, "5000000/month", 4_999_992));
    }

    @Test
    void aNegotiatedLimitCanBeUnlimited() {
        assertThat(admitted(8, customer("partner", "free", "unlimited"))).isEqualTo(8);
    }

    @Test
    void aCustomersKeysShareOneQuota() {
        String first = customer("cy", "free", null);

        assertThat(admitted(3, first)).isEqualTo(3);
        assertThat(admitted(3, keyFor("cy"))).isEqualTo(2);
    }

    @Test
    void inventedKeysGetNothingAndCountAgainstTheirAddress() {
        assertThat(app.get("/v1/forecast").status()).isEqualTo(401);
        Reply invented = forecast("invented");

        assertThat(invented.status()).isEqualTo(401);
        assertThat(invented.remaining()).isEqualTo("1998");
    }

    @Test
    void aMisspeltPlanGetsTheDefaultLimitAndIsLoggedOnce(CapturedOutput log) {
        String key = customer("dee", "por", null);

        assertThat(admitted(6, key)).isEqualTo(5);
        assertThat(log.getAll()).containsOnlyOnce("plan 'por'").doesNotContain(key);
    }

    private Reply forecast(String key) {
        return app.get("/v1/forecast", "X-API-Key", key);
    }

    private int admitted(int requests, String key) {
        return Recipes.admitted(requests, i -> forecast(key));
    }

    private Map<?, ?> left(String key) {
        return Recipes.json(app.get("/usage", "X-API-Key", key), "$", Map.class);
    }

    private String customer(String id, String plan, String negotiated) {
        app.bean(JdbcClient.class)
                .sql("insert into customer values (?, ?, ?)")
                .params(id, plan, negotiated)
                .update();
        return keyFor(id);
    }

    private String keyFor(String customer) {
        String key = UUID.randomUUID().toString();
        app.bean(JdbcClient.class)
                .sql("insert into api_key values (?, ?)")
                .params(Sha512DigestUtils.shaHex(key), customer)
                .update();
        return key;
    }

    @RestController
    static class Api {
        @Autowired
        RateLimiter limiter;

        @GetMapping("/v1/forecast")
        String forecast() {
            return "sunny";
        }

        @GetMapping("/usage")
        Map<String, Long> left(@RequestAttribute Caller caller) {
            return limiter.peek("quota", caller).budgets().stream()
                    .collect(Collectors.toMap(budget -> budget.limit().toString(), Budget::remaining));
        }
    }

    static class Database {
        @Bean
        EmbeddedDatabase dataSource() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .addScript("recipes/api-keys.sql")
                    .build();
        }

        @Bean
        JdbcClient jdbcClient(EmbeddedDatabase database) {
            return JdbcClient.create(database);
        }
    }
}
