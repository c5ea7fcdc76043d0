package dev.ratelimit.recipes;

import dev.ratelimit.RateLimiter;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Shop {
    private final RateLimiter limiter;

    Shop(RateLimiter limiter) {
        this.limiter = limiter;
    }

    @PostMapping("/accounts")
    Map<String, String> register(@RequestParam String email) {
        if (!email.contains("@")) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "That is no email address");
        }
        return Map.of("account", email);
    }

    @PostMapping("/payments")
    String pay(@RequestParam String card) {
        limiter.tryAcquire("payments", card.replaceAll("\\D", "")).orThrow();
        return "paid";
    }
}
