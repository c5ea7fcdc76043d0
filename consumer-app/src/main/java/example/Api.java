package example;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimitContext;
import dev.ratelimit.spring.RateLimited;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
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

    /** On WebFlux, only a model attribute takes a form's field. */
    record Guess(String code) {}

    @PostMapping("/code")
    void checkCode(Guess guess, RateLimitContext context) {
        if (!guess.code().equals("right")) {
            context.failed();
        }
    }

    /** Stands for a gateway's upstream, which has limits of its own. */
    @PostMapping("/echo")
    ResponseEntity<String> echo(Guess guess) {
        return ResponseEntity.ok().header("RateLimit-Limit", "5000").body("code=" + guess.code());
    }

    @GetMapping("/store")
    String store() {
        return limiter.storeStatus().toString();
    }
}
