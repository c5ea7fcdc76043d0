package dev.ratelimit.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Store;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.testing.TestClock;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PeakUsageTest {
    @Test
    void twoCallersNearTheLimitAreCountedExactlyAmongManyFarFromIt() {
        TestClock clock = new TestClock();
        PeakUsage peaks = new PeakUsage(clock);
        Policy policy = Policy.named("api")
                .limit("1000/s", "100/month")
                .mode(Mode.SHADOW)
                .build();
        try (Store store = MemoryStore.create(clock)) {
            RateLimiter limiter = RateLimiter.builder(store)
                    .policy(policy)
                    .eventListener(peaks)
                    .build();

            limiter.tryAcquire("api", "acme", 90);
            IntStream.range(0, 50_000)
                    .forEach(i -> limiter.tryAcquire("api", "10.0." + i / 256 + "." + i % 256, i % 10 == 0 ? 30 : 1));
            limiter.tryAcquire("api", "globex", 99);
        }

        assertThat(peaks.of(policy)).containsAllEntriesOf(Map.of("50%", 2L, "90%", 2L, "100%", 0L, "over", 0L));
        // Two and a half times the typical error.
        assertThat(peaks.of(policy).get("25%")).isBetween(4_250L, 5_750L);
        assertThat(peaks.of(policy).get("0%")).isBetween(42_500L, 57_500L);
    }
}
