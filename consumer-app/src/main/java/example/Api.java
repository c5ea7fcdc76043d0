package example;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Api {
    private final RateLimiter limiter;

    Api(RateLimiter limiter) {
        this.limiter = limiter;
    }

    @GetMapping("/hello")
    @RateLimited(limit = "2/h")
    String hello() {
        return "Hello";
    }

    @GetMapping("/shared")
    @RateLimited("shared")
    void shared() {}

    @PostMapping("/code")
    void checkCode(@RequestParam String code, RateLimitContext context) {
        if (!code.equals("right")) {
            context.failed();
        }
    }

    @GetMapping("/store")
    String store() {
        return limiter.storeStatus().toString();
    }
}
