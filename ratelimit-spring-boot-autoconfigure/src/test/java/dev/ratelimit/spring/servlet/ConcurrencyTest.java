package dev.ratelimit.spring.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.contract.ConcurrencyContract;
import dev.ratelimit.spring.testing.WebApp;
import dev.ratelimit.testing.Waits;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;

class ConcurrencyTest extends ConcurrencyContract {
    @Override
    protected WebApp.Builder onStack(WebApp.Builder application) {
        return application.beans(Slow.class);
    }

    @Test
    void aPlaceComesBackWhenTheServerTimesAnAsyncRequestOut() {
        assertThat(app.get("/never").status()).isEqualTo(503);
        Waits.eventually().until(() -> used("GET /never", "") == 0);
    }

    @RestController
    static class Slow {
        @GetMapping("/never")
        @RateLimited(limit = "1 concurrent", key = "global")
        DeferredResult<String> never() {
            return new DeferredResult<>(10L);
        }
    }
}
