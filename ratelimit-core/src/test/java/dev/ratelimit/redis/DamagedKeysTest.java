package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.admitted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Someone else's commands on our keys. */
@Tag("slow")
class DamagedKeysTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess server = fleet.own(RedisProcess.start());
    private final RedisCommands<String, String> redis = server.commands();
    private final TestClock clock = new TestClock();

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void theCallerStartsAfreshOrIsRepairedAndItsNeighbourIsUntouched(Algorithm algorithm) {
        RateLimiter limiter = addInstance(algorithm);
        fleet.load();
        Map<String, Consumer<String>> damages = new LinkedHashMap<>();
        damages.put("deleted", redis::del);
        damages.put("text", key -> redis.set(key, "hello"));
        damages.put("empty", key -> redis.set(key, ""));
        damages.put("list", replacing(key -> redis.rpush(key, "x")));
        damages.put("hash", replacing(key -> redis.hset(key, "x", "y")));
        damages.put("persisted", redis::persist);
        long fresh = take(limiter, "untouched", "other").budgets().get(0).remaining();

        damages.forEach((damage, apply) -> {
            take(limiter, damage, "neighbour of " + damage);
            keysOf(limiter, damage).forEach(apply);
            Decision decision = take(limiter, damage, "neighbour of " + damage);

            assertThat(decision.budgets().get(0).remaining())
                    .as(damage)
                    .isEqualTo(damage.equals("persisted") ? fresh - 1 : fresh);
            assertThat(decision.budgets().get(1).remaining()).as(damage).isEqualTo(fresh - 1);
            assertThat(keysOf(limiter, damage)).as(damage).isNotEmpty().allMatch(key -> redis.pttl(key) > 0);
        });
        fleet.assertNoOutage();
    }

    /** A value of the right length is the worst case, since it is read. It must neither fail a batch nor hang Redis. */
    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void scrambledBytesHarmNobodyElse(Algorithm algorithm) {
        RateLimiter limiter = addInstance(algorithm);
        Random random = new Random(algorithm.toString().hashCode());
        for (int round = 0; round < 100; round++) {
            String caller = "caller-" + round;
            for (int i = 0; i < 3; i++) {
                take(limiter, caller, "neighbour-" + round);
                clock.advance(Duration.ofMillis(1));
            }
            for (String key : keysOf(limiter, caller)) {
                int bits = 8 * redis.strlen(key).intValue();
                random.ints(1 + random.nextInt(12), 0, bits).forEach(bit -> redis.setbit(key, bit, random.nextInt(2)));
            }
            clock.advance(Duration.ofMillis(random.nextInt(2) * 3_000_000L));
            limiter.refund(take(limiter, caller, "neighbour-" + round));
            assertThat(take(limiter, "bystander-" + round, "neighbour-" + round).allowed())
                    .isTrue();
        }
        fleet.assertNoOutage();
    }

    @Test
    void aHugeCountInTheLongFormFailsNoCall() {
        RateLimiter limiter = addInstance(Policy.of("p", "20_000_000/90d"));
        Decision charged = limiter.tryAcquire("p", "a");
        String key = keysOf(limiter, "a").get(0);
        int topOfUsed = 23 * 8;
        redis.setbit(key, topOfUsed, 1);

        limiter.refund(charged);

        assertThat(limiter.tryAcquire("p", "b").degraded()).isFalse();
        assertThat(Duration.ofMillis(redis.pttl(key)).toDays()).isBetween(10 * 365L, 13 * 365L);
        fleet.assertNoOutage();
    }

    @Test
    void aBanOfAnotherTypeIsReplaced() {
        RateLimiter limiter = addInstance(
                Policy.named("p").limit("1/min").ban(Duration.ofHours(1)).build());
        admitted(limiter, "p", "a", 2);
        keysOf(limiter, "a").forEach(replacing(key -> redis.sadd(key, "x")));
        clock.advance(Duration.ofSeconds(2));
        assertThat(limiter.tryAcquire("p", "a").allowed()).isTrue();
        assertThat(limiter.tryAcquire("p", "a").retryAfter()).isEqualTo(Duration.ofHours(1));
        fleet.assertNoOutage();
    }

    @Test
    void holdsAndPlacesOfAnotherTypeAreReplaced() {
        RateLimiter limiter = addInstance(Policy.named("p")
                .limit("9/h", "2 concurrent")
                .count(Count.FAILURES)
                .build());
        Decision running = take(limiter, "a");
        keysOf(limiter, "a").forEach(replacing(key -> redis.sadd(key, "x")));
        limiter.finish(running, Ending.SUCCESS);

        assertThat(take(limiter, "a").budgets()).map(Budget::remaining).containsExactly(8L, 1L);
        assertThat(keysOf(limiter, "a")).hasSize(3).allMatch(key -> redis.pttl(key) > 0);
        fleet.assertNoOutage();
    }

    @Test
    void theStoresOwnKeysAreRepaired() {
        String prefix = "rl1:{" + fleet.namespace() + "}:";
        List.of("instances", "overrides", "probe", "canary", "settings")
                .forEach(name -> redis.rpush(prefix + name, "x"));
        RateLimiter limiter = addInstance(Algorithm.TOKEN_BUCKET);
        limiter.overrides().setLimit("p", Limit.parseAll("2/h"), null);
        assertThat(admitted(limiter, "p", "a", 3)).isEqualTo(2);
        redis.persist(prefix + "instances");
        Waits.eventually().until(() -> redis.pttl(prefix + "instances") > 0);
        fleet.assertNoOutage();
    }

    private static Decision take(RateLimiter limiter, String... callers) {
        List<Charge> charges =
                Arrays.stream(callers).map(caller -> Charge.of("p", caller, 1)).toList();
        return limiter.reserve(Decision.unlimited(), charges, Duration.ofHours(1));
    }

    private Consumer<String> replacing(Consumer<String> create) {
        return key -> {
            redis.del(key);
            create.accept(key);
        };
    }

    private List<String> keysOf(RateLimiter limiter, String caller) {
        return redis.keys("*:p:*" + limiter.fingerprint("p", Caller.of(caller)));
    }

    private RateLimiter addInstance(Algorithm algorithm) {
        Policy.Builder policy = Policy.named("p").limit("100/h").algorithm(algorithm);
        return addInstance(
                (algorithm == Algorithm.LEAKY_BUCKET ? policy.maxWait(Duration.ofMinutes(10)) : policy).build());
    }

    private RateLimiter addInstance(Policy policy) {
        return fleet.add(
                LettuceConnector.create(server.uri()),
                store -> store.clientClock(clock).timeout(Duration.ofSeconds(10)),
                policy);
    }
}
