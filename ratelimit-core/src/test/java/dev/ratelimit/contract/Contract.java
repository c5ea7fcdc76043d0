package dev.ratelimit.contract;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What each part of the contract stands on. The clock starts at 2030-01-01T00:00:00Z. */
interface Contract {
    Store store();

    /** A limiter on this test's store and clock. All limiters of one test share their usage. */
    RateLimiter.Builder limiter();

    /** Alice's requests, each charged to all of these policies. */
    Timeline timeline(RateLimiter.Builder limiter, Policy.Builder... policies);

    default Timeline timeline(Policy.Builder... policies) {
        return timeline(limiter(), policies);
    }

    default Timeline timeline(Algorithm algorithm, String... limits) {
        return timeline(api(algorithm, limits));
    }

    default Policy.Builder api(Algorithm algorithm, String... limits) {
        return Policy.named("api").algorithm(algorithm).limit(limits);
    }

    @Target(ElementType.METHOD)
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @EnumSource(Algorithm.class)
    @interface EveryAlgorithm {}

    /** All but the leaky bucket, which spaces requests out instead of admitting a burst. */
    @Target(ElementType.METHOD)
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @EnumSource(value = Algorithm.class, names = "LEAKY_BUCKET", mode = EnumSource.Mode.EXCLUDE)
    @interface EveryCountingAlgorithm {}
}
