package dev.ratelimit.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Charge;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MemoryStoreTest {
    private static final int CAP = 500;

    private final TestClock clock = new TestClock();
    private final MemoryStore store = MemoryStore.create(clock, MemoryCap.DEFAULT.withCallers(CAP));

    private RateLimiter limiter(Policy... policies) {
        RateLimiter.Builder builder = RateLimiter.builder(store);
        Arrays.stream(policies).forEach(builder::policy);
        return builder.build();
    }

    @Test
    void keepsEveryCallerBelowItsCapAndNoMoreThanTheCapInAFlood() {
        RateLimiter limiter = limiter(Policy.of("api", "1/h"));
        IntStream.range(0, 400).forEach(i -> limiter.tryAcquire("api", "caller " + i));
        assertThat(store.size()).isEqualTo(400);

        IntStream.range(0, 20_000).forEach(i -> limiter.tryAcquire("api", "flood " + i / 2));
        assertThat(store.size()).isBetween(400L, (long) CAP);
    }

    @Test
    void aFloodOfNewCallersFreesNoCallerThatItIsRefusing() {
        RateLimiter limiter = limiter(Policy.of("api", "20/h"));
        List<String> refused =
                IntStream.range(0, 80).mapToObj(i -> "guesser " + i).toList();
        for (String caller : refused) {
            limiter.tryAcquire("api", caller, 20);
            limiter.tryAcquire("api", caller);
        }

        // Each newcomer is seen more often than the refused, so a cache that went by frequency would prefer it.
        IntStream.range(0, 50_000).forEach(i -> limiter.tryAcquire("api", "flood " + i / 10));

        assertThat(store.size()).isLessThanOrEqualTo(CAP);
        assertThat(refused)
                .noneMatch(caller -> limiter.tryAcquire("api", caller).allowed());
    }

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void dropsCallersOnceTheyAreIdle(Algorithm algorithm) {
        RateLimiter limiter = limiter(
                Policy.named("short").limit("1/min").algorithm(algorithm).build(),
                Policy.named("long").limit("1/day").algorithm(algorithm).build());
        IntStream.range(0, 50).forEach(i -> limiter.tryAcquire("short", "caller " + i));
        limiter.tryAcquire("long", "alice");
        assertThat(store.size()).isEqualTo(51);

        clock.advance(Duration.ofMinutes(3));
        limiter.tryAcquire("long", "bob");

        await().until(() -> store.size() == 2);
        assertThat(limiter.tryAcquire("long", "alice").allowed()).isFalse();
    }

    @Test
    void countsALongSlidingLogByItsBytes() {
        MemoryStore small = MemoryStore.create(clock, MemoryCap.DEFAULT.withBytes(1 << 20));
        RateLimiter limiter = RateLimiter.builder(small)
                .policy(Policy.named("api")
                        .limit("1000/h")
                        .algorithm(Algorithm.SLIDING_LOG)
                        .build())
                .build();

        for (int i = 0; i < 200_000; i++) {
            clock.advance(Duration.ofNanos(1000));
            limiter.tryAcquire("api", "caller " + i / 1000);
        }

        // Each log has room for 1,024 entries of 16 bytes.
        assertThat(small.size()).isBetween(45L, 63L);
    }

    @Test
    void keepsABanThatOutlastsTheUsage() {
        RateLimiter limiter = limiter(
                Policy.named("api").limit("1/s").ban(Duration.ofHours(1)).build());
        Stream.of("banned", "banned", "idle").forEach(caller -> limiter.tryAcquire("api", caller));

        clock.advance(Duration.ofMinutes(30));
        limiter.peek("api", "banned");

        await().until(() -> store.size() == 1);
        assertThat(limiter.tryAcquire("api", "banned").retryAfter()).isEqualTo(Duration.ofMinutes(30));
    }

    @ParameterizedTest
    @EnumSource(value = Algorithm.class, names = "LEAKY_BUCKET", mode = EnumSource.Mode.EXCLUDE)
    void threadsThatTakeTheSameBudgetsInOppositeOrdersNeitherDeadlockNorLoseACharge(Algorithm algorithm) {
        RateLimiter limiter = limiter(
                Policy.named("key").limit("5000/h").algorithm(algorithm).build(),
                Policy.named("all")
                        .limit("3000/h")
                        .algorithm(algorithm)
                        .global()
                        .build());
        List<Charge> charges = List.of(Charge.of("key", "a", 1), Charge.of("all", "", 1), Charge.of("key", "b", 1));

        List<Long> admitted = Crowd.run(9, thread -> {
            List<Charge> rotated = new ArrayList<>(charges);
            Collections.rotate(rotated, thread);
            return IntStream.range(0, 1000)
                    .filter(i -> limiter.tryAcquire(rotated).allowed())
                    .count();
        });

        assertThat(admitted.stream().mapToLong(count -> count).sum()).isEqualTo(3000);
        assertThat(limiter.peek("key", "a").remaining()).isEqualTo(2000);
        assertThat(limiter.peek("key", "b").remaining()).isEqualTo(2000);
    }

    @Test
    void resettingOneBudgetUnderLoadLosesNoChargeOnAnother() {
        RateLimiter limiter = limiter(Policy.of("reset", "1_000_000/h"), Policy.of("kept", "1_000_000/h"));
        List<Charge> charges = List.of(Charge.of("reset", "a", 1), Charge.of("kept", "a", 1));

        Crowd.run(
                6,
                thread -> IntStream.range(0, 2000)
                        .filter(i -> switch (thread) {
                            case 0 -> limiter.reset("reset", "a");
                            case 1 -> limiter.resetAll("reset");
                            default -> limiter.tryAcquire(charges).allowed();
                        })
                        .count());

        assertThat(limiter.peek("kept", "a").remaining()).isEqualTo(1_000_000 - 4 * 2000);
    }

    @Test
    void refusesACapThatIsTooSmallToLimitAnyone() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> MemoryCap.DEFAULT.withCallers(9))
                .withMessageContaining("room for 10");
    }
}
