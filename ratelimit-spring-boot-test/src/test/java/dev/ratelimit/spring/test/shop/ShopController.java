package dev.ratelimit.spring.test.shop;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import java.time.Clock;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ShopController {
    private final RateLimiter limiter;
    private final Clock clock;

    ShopController(RateLimiter limiter, Clock clock) {
        this.limiter = limiter;
        this.clock = clock;
    }

    @GetMapping("/quote")
    @RateLimited(limit = "2/min")
    String quote() {
        return clock.instant().toString();
    }

    @GetMapping("/v1/report")
    void report(RateLimitContext context) {
        context.settle(10);
    }

    @PostMapping("/pay")
    void pay() {
        limiter.tryAcquire("payments", "card").orThrow();
    }
}
