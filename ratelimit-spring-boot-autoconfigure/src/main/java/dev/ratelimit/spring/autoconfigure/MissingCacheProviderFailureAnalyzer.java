package dev.ratelimit.spring.autoconfigure;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.core.NestedExceptionUtils;

/** Names the dependency for a cache provider that an application may expect the starter to bring. Boot names none. */
class MissingCacheProviderFailureAnalyzer implements FailureAnalyzer {
    private static final Map<String, String> DEPENDENCIES = Map.of(
            "REDIS", "org.springframework.boot:spring-boot-starter-data-redis",
            "CAFFEINE", "com.github.ben-manes.caffeine:caffeine");

    @Override
    public @Nullable FailureAnalysis analyze(Throwable failure) {
        String message = String.valueOf(
                NestedExceptionUtils.getMostSpecificCause(failure).getMessage());
        return DEPENDENCIES.entrySet().stream()
                .filter(provider -> message.contains("(caching type is '" + provider.getKey() + "')"))
                .findAny()
                .map(provider -> new FailureAnalysis(
                        message,
                        "Add " + provider.getValue() + ", which the rate limiter does not bring, or remove"
                                + " spring.cache.type.",
                        failure))
                .orElse(null);
    }
}
