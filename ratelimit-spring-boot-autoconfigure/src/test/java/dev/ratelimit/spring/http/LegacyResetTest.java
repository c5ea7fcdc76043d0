package dev.ratelimit.spring.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LegacyResetTest {
    @ParameterizedTest
    @CsvSource({
        "FIXED_WINDOW, 1/h, 3, 3600",
        "FIXED_WINDOW, 1/h, -3, 3600",
        "TOKEN_BUCKET, 1/month, 3, 2678400",
        "FIXED_WINDOW, 1/1200ms, 3, 2",
        "TOKEN_BUCKET, 1/h, 3, 3601"
    })
    void aWindowsEndIsTheSameHoweverLateTheStoreAnswersAndOtherTimesRoundUp(
            Algorithm algorithm, String limit, long lateMillis, long secondsAhead) {
        TestClock clock = new TestClock();
        long start = clock.instant().getEpochSecond();
        Decision decision = RateLimiter.builder(MemoryStore.create(clock))
                .policy(Policy.named("api").limit(limit).algorithm(algorithm).build())
                .build()
                .tryAcquire("api", "ada");
        clock.advance(Duration.ofMillis(lateMillis));
        RecordedHeaders response = new RecordedHeaders();

        new LimitHeaders(HeaderStyle.LEGACY, clock).write(decision, response);

        assertThat(response.get("X-RateLimit-Reset")).containsExactly(Long.toString(start + secondsAhead));
    }
}
