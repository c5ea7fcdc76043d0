package dev.ratelimit.sample;

import dev.ratelimit.Caller;
import dev.ratelimit.spring.CallerResolver;
import jakarta.servlet.http.HttpServletRequest;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Reads the plan off the key's prefix, so that anyone can try each plan. A real API looks the key up here. */
@Component
class Customers implements CallerResolver {
    @Override
    public @Nullable Caller resolve(HttpServletRequest request) {
        String key = request.getHeader("X-API-Key");
        if (key == null || key.isBlank()) {
            return null;
        }
        String plan = Stream.of("pro", "enterprise")
                .filter(paid -> key.startsWith(paid + "-"))
                .findFirst()
                .orElse(null);
        return Caller.of(key, plan);
    }
}
