package dev.ratelimit.recipes;

import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.CallerResolver;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RestController;

@RestController
class SaasApi {
    private final RateLimiter limiter;

    SaasApi(RateLimiter limiter) {
        this.limiter = limiter;
    }

    @Bean
    static CallerResolver customer() {
        return request -> (Caller) request.getAttribute("caller");
    }

    @GetMapping("/v1/forecast")
    String forecast() {
        return "sunny";
    }

    @GetMapping("/v1/usage")
    Map<String, Long> left(@RequestAttribute Caller caller) {
        return limiter.peek("quota", caller).budgets().stream()
                .collect(Collectors.toMap(budget -> budget.limit().toString(), Budget::remaining));
    }
}
