package dev.ratelimit.recipes;

import dev.ratelimit.Caller;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import java.time.Instant;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class SaasApi {
    private final RateLimiter limiter;

    SaasApi(RateLimiter limiter) {
        this.limiter = limiter;
    }

    record Usage(String limit, Long used, long remaining, Instant resetsAt) {}

    @GetMapping("/v1/usage")
    List<Usage> usage(@AuthenticationPrincipal Jwt token) {
        if (!token.hasClaim("tenant")) {
            throw new ResponseStatusException(HttpStatus.FORBIDDEN, "The token names no tenant");
        }
        Caller tenant = Caller.of(token.getClaimAsString("tenant"), token.getClaimAsString("plan"));
        Decision now = limiter.peek("quota", tenant);
        if (now.degraded()) {
            throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, "Usage is not known at the moment");
        }
        return now.budgets().stream()
                .map(it -> new Usage(it.limit().toString(), it.used(), it.remaining(), it.resetsAt()))
                .toList();
    }
}
