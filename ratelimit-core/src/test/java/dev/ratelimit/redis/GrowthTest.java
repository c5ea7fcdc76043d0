package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.memory.MemoryStore;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A million callers, of whom every fourth is also refused once. */
@Tag("slow")
class GrowthTest {
    private static final int CALLERS = 1_000_000;
    private static final int CALLERS_TO_FILL_CACHES = 400_000;
    private static final int IN_FLIGHT = 2000;
    private static final long MEGABYTE = 1 << 20;
    private static final long CAP = MemoryCap.DEFAULT.bytes();

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());

    @Test
    void withRedisTheHeapLevelsOffAndRedisEmpties() {
        assertLevelsOff(addInstance("1/5s"));
        fleet.assertNoOutage();
        assertThat(redis.commands().dbsize()).isGreaterThan(IN_FLIGHT);
        fleet.store(0).close();
        Waits.eventually().until(() -> redis.commands().keys("*:p:*").isEmpty());
        assertThat(redis.commands().keys("*"))
                .hasSizeLessThan(5)
                .allMatch(key -> redis.commands().pttl(key) != -1);
    }

    @Test
    void withoutRedisTheHeapLevelsOff() {
        redis.close();
        assertLevelsOff(addInstance("1/h"));
        assertThat(fleet.store(0).status().degradedDecisions()).isEqualTo(CALLERS + CALLERS / 4);
    }

    @Test
    void theMemoryStoreKeepsToItsBytesWithLongSlidingLogs() {
        TestClock clock = new TestClock();
        RateLimiter limiter = RateLimiter.builder(MemoryStore.create(clock))
                .policy(Policy.named("p")
                        .limit("1000/h")
                        .algorithm(Algorithm.SLIDING_LOG)
                        .build())
                .build();
        long empty = liveBytes();

        for (int i = 0; i < 16_000_000; i++) {
            clock.advance(Duration.ofNanos(1000));
            limiter.tryAcquire("p", "caller-" + i / 1000);
        }

        assertThat(liveBytes() - empty).isBetween(CAP * 3 / 4, CAP * 11 / 10);
        assertThat(limiter.peek("p", "caller-15999").remaining()).isZero();
    }

    /** Keeping as little as each caller's id would add 30 MB. */
    private static void assertLevelsOff(RateLimiter limiter) {
        long empty = liveBytes();
        serve(limiter, 0, CALLERS_TO_FILL_CACHES);
        long filled = liveBytes();
        serve(limiter, CALLERS_TO_FILL_CACHES, CALLERS);
        long last = liveBytes();
        System.out.printf(
                "Heap: +%d MB with full caches, +%d MB at the end%n",
                (filled - empty) / MEGABYTE, (last - empty) / MEGABYTE);
        assertThat(last - filled).isLessThan(20 * MEGABYTE);
        assertThat(last - empty).isLessThan(CAP * 11 / 10);
    }

    private static void serve(RateLimiter limiter, int from, int to) {
        for (int first = from; first < to; first += IN_FLIGHT) {
            List<CompletableFuture<Decision>> asked = new ArrayList<>();
            for (int caller = first; caller < first + IN_FLIGHT; caller++) {
                asked.add(limiter.tryAcquireAsync("p", "caller-" + caller));
                if (caller % 4 == 0) {
                    asked.add(limiter.tryAcquireAsync("p", "caller-" + caller));
                }
            }
            // A full cache may drop a newcomer between its two requests.
            assertThat(asked.stream()
                            .map(CompletableFuture::join)
                            .filter(Decision::allowed)
                            .count())
                    .isBetween((long) IN_FLIGHT, IN_FLIGHT + IN_FLIGHT / 100L);
        }
    }

    private static long liveBytes() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        memory.gc();
        return memory.getHeapMemoryUsage().getUsed();
    }

    private RateLimiter addInstance(String limit) {
        return fleet.add(LettuceConnector.create(redis.uri()), Policy.of("p", limit));
    }
}
