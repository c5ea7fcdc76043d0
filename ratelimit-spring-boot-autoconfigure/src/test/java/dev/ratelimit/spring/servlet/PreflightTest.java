package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.testing.WebApp;
import org.junit.jupiter.api.Test;

class PreflightTest {
    private static final String ASKS = "Access-Control-Request-Method";

    @Test
    void onlyWhatABrowserWouldSendIsExempt() {
        try (WebApp app = WebApp.with("ratelimit.policies.all: { limit: 9/day, key: global, paths: /** }")
                .start()) {
            app.send("OPTIONS", "/proxy", "", "Origin", "http://app.test", ASKS, "GET");
            assertThat(app.limiter().peek("all", "").remaining()).isEqualTo(9);

            app.send("OPTIONS", "/proxy", "work", "Origin", "http://app.test", ASKS, "GET");
            app.send("OPTIONS", "/proxy", "", "Origin", "http://app.test", ASKS, "GET", "Cookie", "session=1");
            assertThat(app.limiter().peek("all", "").remaining()).isEqualTo(7);
        }
    }
}
