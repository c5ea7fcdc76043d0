package dev.ratelimit.spring.http;

import java.util.List;

/** The response headers that describe a limit. */
public enum HeaderStyle {
    /** RateLimit-Limit, RateLimit-Remaining and RateLimit-Reset, the last in seconds from now. */
    STANDARD,
    /** RateLimit and RateLimit-Policy, as RFC 9651 lists. */
    STRUCTURED,
    /** X-RateLimit-Limit, X-RateLimit-Remaining and X-RateLimit-Reset, the last in epoch seconds. */
    LEGACY,
    /** Only Retry-After, on a refusal. */
    NONE;

    public List<String> headerNames() {
        return switch (this) {
            case STANDARD -> List.of("RateLimit-Limit", "RateLimit-Remaining", "RateLimit-Reset");
            case STRUCTURED -> List.of("RateLimit", "RateLimit-Policy");
            case LEGACY -> List.of("X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset");
            case NONE -> List.of();
        };
    }
}
