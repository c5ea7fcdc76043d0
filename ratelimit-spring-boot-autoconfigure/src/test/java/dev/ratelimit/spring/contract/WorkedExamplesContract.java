package dev.ratelimit.spring.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.spring.testing.WebApp.Reply;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

public abstract class WorkedExamplesContract extends HttpContract {
    @Override
    protected WebApp.Builder application() {
        return onStack(WebApp.with("""
                ratelimit:
                  trusted-proxies: none
                  retry-jitter: false
                  policies:
                    per-key: { limit: 60/min, key: api-key, paths: /v1/** }
                    per-ip:  { limit: 6000/min, key: ip, paths: /**, count: requests }
                    global:  { limit: 20000/s, key: global, paths: /** }
                    reports: { limit: 2/h }
                """, Api.class));
    }

    @BeforeEach
    void startAtTheTopOfAMinute() {
        app.clock().set(app.clock().instant().truncatedTo(ChronoUnit.DAYS).plus(Duration.ofDays(1)));
    }

    @Test
    void theEighteenthRequestAtSixtyAMinute() {
        app.statuses(17, "/v1/messages", "X-API-Key", "k");

        assertThat(app.get("/v1/messages", "X-API-Key", "k").standing()).isEqualTo("60 42 18");
    }

    @Test
    void aRefusalSaysWhenToRetry() {
        assertThat(app.statuses(6, "/v1/search", "X-API-Key", "k")).containsOnly(200);

        Reply refused = app.get("/v1/search", "X-API-Key", "k");

        assertThat(refused.status()).isEqualTo(429);
        assertThat(refused.standing()).isEqualTo("60 0 10");
        assertThat(refused.header("Retry-After")).isEqualTo("10");
        assertThat(refused.header("Cache-Control")).isEqualTo("no-store");
        assertThat(refused.header("Content-Type")).isEqualTo("application/json");
        assertThat(refused.body()).isEqualTo("""
                {"error":{"code":"rate_limited","message":"Too many requests. Retry in 10 seconds.","policy":"per-key","limit":"60/min"}}""");
        assertThat(app.limiter().peek("per-ip", "127.0.0.1").remaining()).isEqualTo(5994);
        assertThat(app.limiter().peek("global", "").remaining()).isEqualTo(19_940);
        app.clock().advance(Duration.ofSeconds(10));
        assertThat(app.statuses(2, "/v1/search", "X-API-Key", "k")).containsExactly(200, 429);
    }

    @Test
    void aBucketOfTenRefillsOneASecond() {
        assertThat(app.statuses(10, "/bucket")).containsOnly(200);
        assertThat(app.get("/bucket").body()).contains("Retry in 1 second.", "\"GET /bucket\"");
        for (int second = 0; second < 3; second++) {
            app.clock().advance(Duration.ofSeconds(1));
            assertThat(app.statuses(2, "/bucket")).containsExactly(200, 429);
        }
    }

    @ParameterizedTest
    @CsvSource({"/fixed, 10", "/log, 5", "/window, 5"})
    void onlyAFixedWindowDoublesAcrossItsBoundary(String path, int admitted) {
        app.clock().advance(Duration.ofSeconds(59));
        List<Integer> statuses = new ArrayList<>(app.statuses(7, path));
        app.clock().advance(Duration.ofSeconds(2));
        statuses.addAll(app.statuses(7, path));

        assertThat(Collections.frequency(statuses, 200)).isEqualTo(admitted);
    }

    @Test
    void handlersThatNameAPolicyShareItsBudget() {
        assertThat(app.get("/daily").status()).isEqualTo(200);
        assertThat(app.statuses(2, "/weekly")).containsExactly(200, 429);
    }

    @RestController
    static class Api {
        @GetMapping("/v1/messages")
        void messages() {}

        @GetMapping("/v1/search")
        @RateLimited(cost = 10)
        void search() {}

        @GetMapping("/bucket")
        @RateLimited(limit = "1/s burst 10")
        void bucket() {}

        @GetMapping("/fixed")
        @RateLimited(limit = "5/min", algorithm = Algorithm.FIXED_WINDOW)
        void fixed() {}

        @GetMapping("/log")
        @RateLimited(limit = "5/min", algorithm = Algorithm.SLIDING_LOG)
        void log() {}

        @GetMapping("/window")
        @RateLimited(limit = "5/min", algorithm = Algorithm.SLIDING_WINDOW)
        void window() {}

        @GetMapping("/daily")
        @RateLimited("reports")
        void daily() {}

        @GetMapping("/weekly")
        @RateLimited("reports")
        void weekly() {}
    }
}
