package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Budget;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.script.KeyLayout;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShardsTest {
    private static final int SHARDS = 4;

    private final RedisRig rig = new RedisRig();

    @AfterEach
    void closeStores() {
        rig.close();
    }

    @Test
    void aRefusalOnOneShardCostsNothingOnTheOthersAndGivesTheLongestWait() {
        RateLimiter limiter = limiter(Policy.of("p", "5/5min"), Policy.of("slow", "1/h"));
        for (int spent = 0; spent < 12; spent++) {
            String prefix = spent + "-";
            limiter.tryAcquire("p", prefix + spent, 5);
            List<Charge> charges = IntStream.range(0, 12)
                    .mapToObj(i -> Charge.of("p", prefix + i, 1))
                    .toList();

            assertThat(limiter.tryAcquire(charges).retryAfter()).isEqualTo(Duration.ofMinutes(1));
            assertThat(charges.stream()
                            .mapToLong(
                                    charge -> limiter.peek("p", charge.caller()).remaining())
                            .sum())
                    .isEqualTo(11 * 5);

            limiter.tryAcquire("slow", prefix);
            assertThat(limiter.tryAcquire(List.of(charges.get(spent), Charge.of("slow", prefix, 1)))
                            .retryAfter())
                    .isEqualTo(Duration.ofHours(1));
        }
    }

    @Test
    void aGlobalBudgetIsSpentExactlyAndRefusedCallersKeepTheirOwn() {
        Policy[] policies = {
            Policy.of("own", "10/h"),
            Policy.named("all").limit("100/h").global().build()
        };
        List<RateLimiter> instances = List.of(limiter(policies), limiter(policies));
        List<Long> admitted = Crowd.run(
                16,
                caller -> IntStream.range(0, 30)
                        .mapToObj(i -> instances
                                .get(caller % 2)
                                .tryAcquire(List.of(Charge.of("all", "", 1), Charge.of("own", "caller-" + caller, 1))))
                        .filter(Decision::allowed)
                        .count());

        assertThat(admitted.stream().mapToLong(Long::longValue).sum()).isEqualTo(100);
        assertThat(IntStream.range(0, 16)
                        .mapToObj(caller -> 10
                                - instances
                                        .get(caller % 2)
                                        .peek("own", "caller-" + caller)
                                        .remaining()))
                .containsExactlyElementsOf(admitted);
    }

    @Test
    void aBanStartsOnEveryShardOfARefusedRequestAndAFloodAcrossShardsIsNotSent() {
        RateLimiter limiter =
                limiter(Policy.named("p").limit("1/h").ban(Duration.ofDays(1)).build(), Policy.of("other", "9/h"));
        List<Charge> spent = IntStream.range(0, 12)
                .mapToObj(i -> Charge.of("p", "caller" + i, 1))
                .toList();
        limiter.tryAcquire(spent).orThrow();

        assertThat(limiter.tryAcquire(spent).budgets()).hasSize(12).allMatch(Budget::banned);

        List<Charge> flood = Stream.concat(
                        IntStream.range(0, 12).mapToObj(i -> Charge.of("other", "neighbour" + i, 1)),
                        Stream.of(spent.get(0)))
                .toList();
        limiter.tryAcquire(flood);
        limiter.peek(flood);
        int calls = rig.calls().size();
        IntStream.range(0, 100)
                .forEach(i -> assertThat(limiter.tryAcquire(flood).allowed()).isFalse());
        assertThat(rig.calls()).hasSize(calls);
    }

    @Test
    void aFloodThatAnotherShardRefusesBansNobodyAndCostsNothing() {
        RateLimiter limiter = limiter(
                Policy.named("address").limit("3/h").ban(Duration.ofDays(1)).build(), Policy.of("user", "1/h"));
        for (int user = 0; user < 8; user++) {
            List<Charge> charges = List.of(Charge.of("address", "shared", 1), Charge.of("user", "user" + user, 1));
            limiter.tryAcquire(charges.subList(1, 2)).orThrow();

            assertThat(Crowd.run(30, i -> limiter.tryAcquire(charges))).noneMatch(Decision::allowed);

            assertThat(limiter.peek("address", "shared").remaining()).isEqualTo(3);
        }
    }

    @ParameterizedTest
    @CsvSource({"user-%d", "10.1.%d.1", "%08x"})
    void similarIdsSpreadEvenly(String pattern) {
        RateLimiter limiter = limiter(Policy.of("p", "1/min"));
        IntStream.range(0, 2000)
                .mapToObj(i -> limiter.tryAcquireAsync("p", String.format(pattern, i)))
                .toList()
                .forEach(CompletableFuture::join);
        Map<Integer, Long> bySlot =
                rig.keys().stream().collect(Collectors.groupingBy(SlotHash::getSlot, Collectors.counting()));
        assertThat(bySlot.values()).hasSize(SHARDS).allMatch(keys -> keys > 425 && keys < 575);
    }

    @ParameterizedTest
    @CsvSource({"3, 3", "6, 3", "8, 4", "16, 5", "128, 7"})
    void nodesWithEqualRangesGetEqualNumbersOfShards(int shards, int nodes) {
        Map<Integer, Long> byNode = KeyLayout.shards("shop", shards).stream()
                .collect(Collectors.groupingBy(
                        layout -> SlotHash.getSlot(layout.probe()) * nodes / SlotHash.SLOT_COUNT,
                        Collectors.counting()));
        assertThat(byNode.values()).hasSize(nodes).allMatch(count -> Math.abs(count - (double) shards / nodes) < 1);
    }

    private RateLimiter limiter(Policy... policies) {
        RateLimiter limiter = RateLimiter.builder(
                        rig.store(store -> store.shards(SHARDS).clientClock(new TestClock())))
                .build();
        List.of(policies).forEach(limiter::addPolicy);
        return limiter;
    }
}
