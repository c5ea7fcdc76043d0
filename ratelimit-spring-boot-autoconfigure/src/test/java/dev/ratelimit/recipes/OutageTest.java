package dev.ratelimit.recipes;

import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.spring.CallerResolver;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.testing.SharedAppTest;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.RedisProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** What a client sees of plans, quotas, late costs, counted outcomes, bans, shadow mode and overrides without Redis. */
class OutageTest extends SharedAppTest {
    private static final String POLICIES = """
            quota-%1$s: { on-outage: %1$s, paths: /%1$s/quota, key: "bean:plan", limit: [9/s, 2/month], plans: { pro: 4/month, vip: unlimited } }
            daily-%1$s: { on-outage: %1$s, paths: /%1$s/daily, key: ip, limit: 1/day, algorithm: fixed-window, zone: Europe/Berlin }
            late-%1$s: { on-outage: %1$s, paths: /%1$s/late, key: ip, limit: 60/min }
            login-%1$s: { on-outage: %1$s, paths: /%1$s/login, key: ip, limit: 3/min, count: failures, ban: 1h }
            shadow-%1$s: { on-outage: %1$s, paths: /%1$s/shadow, key: ip, limit: 1/h, mode: shadow }
            raised-%1$s: { on-outage: %1$s, paths: /%1$s/raised, key: ip, limit: 1/h }
            banned-%1$s: { on-outage: %1$s, paths: /%1$s/banned, key: ip, limit: 1/s, ban: 366d }
            """;
    private static final List<String> SETTINGS = List.of("local", "allow", "deny");

    private final RedisProcess redis = RedisProcess.start();
    private final List<Integer> afterABan = new ArrayList<>();

    @Override
    protected WebApp.Builder application() {
        String yaml = """
                spring.data.redis: { host: %s, port: %d }
                ratelimit:
                  store: redis
                  redis: { clock: client, timeout: 10s }
                  trusted-proxies: private
                  policies:
                """.formatted(RedisProcess.HOST, redis.port());
        return WebApp.with(
                        yaml
                                + SETTINGS.stream()
                                        .map(setting ->
                                                POLICIES.formatted(setting).indent(4))
                                        .collect(Collectors.joining()),
                        Api.class)
                .redis();
    }

    @BeforeAll
    void overrideAndBanAndThenLoseRedis() {
        try (redis) {
            for (String setting : SETTINGS) {
                app.limiter().overrides().setLimit("raised-" + setting, Limit.parseAll("3/h"), null);
                assertThat(app.statuses(2, "/" + setting + "/banned")).containsExactly(200, 429);
            }
        }
        app.clock().advance(Duration.ofMinutes(1));
        for (String setting : SETTINGS) {
            afterABan.add(app.get("/" + setting + "/banned").status());
        }
    }

    @Test
    void aBanFromBeforeTheOutageHoldsOnlyWhereTheInstanceStillLimits() {
        assertThat(afterABan).containsExactly(429, 200, 503);
    }

    @ParameterizedTest
    @CsvSource({
        "/local/quota?plan=free, 2, 429",
        "/local/quota?plan=pro, 4, 429",
        "/local/quota?plan=free&own=3/month, 3, 429",
        "/local/raised, 3, 429",
        "/allow/quota?plan=free, 5,",
        "/allow/late?cost=500, 5,",
        "/allow/raised, 5,",
        "/deny/quota?plan=free, 0, 503",
        "/deny/late?cost=1, 0, 503",
        "/deny/login?status=200, 0, 503",
        "/deny/raised, 0, 503",
        "/local/quota?plan=vip, 5,",
        "/deny/quota?plan=vip, 5,",
        "/local/shadow, 5,",
        "/allow/shadow, 5,",
        "/deny/shadow, 5,",
    })
    void fiveRequests(String path, int admitted, Integer refusal) {
        List<Integer> expected = new ArrayList<>(nCopies(admitted, 200));
        expected.addAll(nCopies(5 - admitted, refusal));

        assertThat(app.statuses(5, path)).isEqualTo(expected);
    }

    @Test
    void aLocalDayFollowsItsZoneWhenTheClocksChange() {
        app.clock().set(Instant.parse("2030-03-30T23:00:00Z"));

        assertThat(app.statuses(2, "/local/daily")).containsExactly(200, 429);
        assertThat(app.get("/local/daily").standing())
                .isEqualTo("1 0 " + Duration.ofHours(23).toSeconds());
    }

    @Test
    void aLateCostIsRefundedToTheLocalShareOrOwedByIt() {
        assertThat(app.get("/local/late?cost=0").remaining()).isEqualTo("60");
        assertThat(app.get("/local/late?cost=90").remaining()).isEqualTo("0");
        assertThat(app.get("/local/late?cost=1").standing()).isEqualTo("60 0 31");
    }

    @Test
    void onlyFailuresCountLocallyAndStartNoBan() {
        for (int failures = 0; failures < 3; failures++) {
            assertThat(app.get("/local/login?status=200").status()).isEqualTo(200);
            awaitUsed("login-local", "127.0.0.1", failures);
            assertThat(app.get("/local/login?status=401").status()).isEqualTo(401);
        }

        assertThat(app.statuses(2, "/local/login?status=200")).containsExactly(429, 429);
        assertThat(app.get("/local/login?status=200").standing()).isEqualTo("3 0 20");
        assertThat(app.statuses(5, "/allow/login?status=401")).containsOnly(401);
        assertThat(app.limiter().reset("login-local", "127.0.0.1"))
                .as("reached Redis")
                .isFalse();
        assertThat(app.get("/local/login?status=200").status()).isEqualTo(200);
    }

    @RestController
    static class Api {
        @Bean
        static CallerResolver plan() {
            return request -> {
                Caller caller = Caller.of("acme", request.getParameter("plan"));
                String own = request.getParameter("own");
                return own == null ? caller : caller.withLimits(own);
            };
        }

        @GetMapping("/*/*")
        ResponseEntity<Void> answer(
                @RequestParam(defaultValue = "200") int status,
                @RequestParam(defaultValue = "1") long cost,
                RateLimitContext limits) {
            limits.settle(cost);
            return ResponseEntity.status(status).build();
        }
    }
}
