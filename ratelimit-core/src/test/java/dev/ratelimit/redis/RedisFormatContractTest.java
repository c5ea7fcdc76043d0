package dev.ratelimit.redis;

import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static dev.ratelimit.Ending.FAILURE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Overrides;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.TestRedis;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What is stored in Redis, as literals. Old and new releases share one Redis during a deployment, so a change that
 * needs another literal here needs a new format version too. Values are in hex, with a space between fields.
 */
class RedisFormatContractTest {
    private static final String ALICE = "yhIH5M_wYYL6yE5I";
    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose("shutdown")
    private static final RedisClient CLIENT =
            RedisClient.create(TestRedis.shared().uri());

    private static final RedisCommands<String, byte[]> BYTES = CLIENT.connect(
                    RedisCodec.of(StringCodec.UTF8, ByteArrayCodec.INSTANCE))
            .sync();

    @AutoClose
    private final RedisRig rig = new RedisRig();

    private final String prefix = "rl1:{" + rig.namespace() + "}:";
    private final TestClock clock = new TestClock();

    private RateLimiter limiter(Policy.Builder policy) {
        return RateLimiter.builder(rig.store(clock))
                .clock(clock)
                .policy(policy.build())
                .build();
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        // time, mark, fraction, used, tokens, capacity
        "TOKEN_BUCKET, tb, 4, 33, 40f2269816ba06 80104297 80c3c9010000 060000 0a0000 0a0000",
        "LEAKY_BUCKET, lb, 5, 33, 40f2269816ba06 e203b1d3 80c3c9010000 060000 0a0000 0b0000",
        // end, count
        "FIXED_WINDOW, fw, 8, 55, 002e6e9b16ba06 02000000000000",
        // first, last, base, and then each entry's time and running total
        "SLIDING_LOG, sl, 2, 60, 01000000 02000000 0000000000000000 0042085d5ae81a43 "
                + "0000000000001840 00c99b605ae81a43 0000000000002040",
        // start, end, current, previous
        "SLIDING_WINDOW, sw, 2, 115, 00a7da9716ba06 002e6e9b16ba06 02000000000000 06000000000000"
    })
    void usage(Algorithm algorithm, String initials, long remaining, long secondsUntilWhole, String value) {
        Duration maxWait = algorithm.canThrottle() ? Duration.ofMinutes(1) : Duration.ZERO;
        RateLimiter limiter = limiter(
                Policy.named("Per-Key").limit("10/min").algorithm(algorithm).maxWait(maxWait));
        clock.advance(Duration.ofSeconds(50));
        limiter.tryAcquire("per-key", "alice", 6);
        clock.advance(Duration.ofSeconds(15));
        limiter.reserve(Decision.unlimited(), List.of(Charge.of("per-key", "alice", 2)), maxWait);

        String key = prefix + "perkey:" + initials + "-min:" + ALICE;
        assertThat(rig.keys()).containsExactly(key);
        assertStored(key, value, Duration.ofSeconds(secondsUntilWhole));
        assertThat(limiter.peek("per-key", "alice").remaining()).isEqualTo(remaining);
    }

    @Test
    void aBucketWithUsageSetAside() {
        RateLimiter limiter = limiter(Policy.named("api").limit("10/min").plan("pro", "100/min"));
        limiter.tryAcquire("api", Caller.of("alice", "pro"), 100);
        limiter.tryAcquire("api", "alice");

        // As a bucket in wider fields, and then what is set aside and until when.
        assertStored(
                prefix + "api:tb-min:" + ALICE,
                "0020479416ba06 00204794 000000000000 0a000000000000 0a000000000000 "
                        + "0a000000000000 5a000000000000 00a7da9716ba06",
                Duration.ofMinutes(1));
    }

    @Test
    void aRefusalUnderASlowerLimitRenewsTheExpiry() {
        RateLimiter limiter =
                limiter(Policy.named("api").limit("60/min burst 10").plan("slow", "1/min burst 10"));
        limiter.tryAcquire("api", "alice", 10);
        assertLives(prefix + "api:tb-min:" + ALICE, Duration.ofSeconds(10));
        assertThat(limiter.tryAcquire("api", Caller.of("alice", "slow")).allowed())
                .isFalse();
        assertLives(prefix + "api:tb-min:" + ALICE, Duration.ofMinutes(10));
    }

    @Test
    void attemptsAndBans() {
        RateLimiter limiter = limiter(
                Policy.named("login").limit("1/min").count(Count.FAILURES).ban(HOUR));
        String key = prefix + "login:st:" + ALICE;

        Decision attempt = limiter.attempt(List.of(Charge.of("login", "alice", 1)));
        String holds = prefix + "login:hd:" + ALICE;
        // when it lapses, its tokens, and for its one limit the period and the refund token; and then the summary
        assertThat(BYTES.hvals(holds)).map(value -> value.length).containsExactlyInAnyOrder(32, 24);
        assertLives(holds, Duration.ofMinutes(1));

        limiter.finish(attempt, FAILURE);
        limiter.tryAcquire("login", "alice");
        // banned until, spared until, attempts, attempts until
        assertStored(key, "00c4da6a17ba06 00c4da6a17ba06 00000000000000 00000000000000", HOUR);
        assertThat(rig.keys()).doesNotContain(holds);
    }

    @Test
    void attemptsThatTheFirstReleaseHasInFlightHoldOffABan() {
        RateLimiter limiter =
                limiter(Policy.named("login").limit("1/h").count(Count.FAILURES).ban(Duration.ofDays(1)));
        limiter.tryAcquire("login", "alice");
        String oneAttemptForAMinute = "00000000000000" + "00000000000000" + "01000000000000" + "00a7da9716ba06";
        BYTES.set(prefix + "login:st:" + ALICE, HexFormat.of().parseHex(oneAttemptForAMinute));

        assertThat(limiter.tryAcquire("login", "alice").retryAfter()).isEqualTo(Duration.ofSeconds(1));
        clock.advance(Duration.ofMinutes(1));
        assertThat(limiter.tryAcquire("login", "alice").retryAfter()).isEqualTo(Duration.ofDays(1));
    }

    @Test
    void overrides() {
        Overrides overrides = limiter(Policy.named("Per-Key").limit("1/min")).overrides();
        overrides.setMode("per-key", Mode.SHADOW, HOUR);
        overrides.setLimit("per-key", Limit.parseAll("10/s burst 50", "1000/month"), null);
        overrides.setCallerLimit("per-key", Caller.of("alice"), List.of(), null);

        Map<String, String> stored = TestRedis.shared().commands().hgetall(prefix + "overrides");
        assertThat(stored.remove("")).as("the version").isNotBlank();
        String lapsed = "1||||1970-01-01T00:00:00Z|";
        assertThat(stored.remove("history")).startsWith("0 " + lapsed).endsWith(" 3 1893456000002 0 ");
        assertThat(stored.get("perkey:mode"))
                .endsWith("\0\0" + lapsed + "1893456000000|none|"
                        + "2|perkey|||||MODE||SHADOW|2030-01-01T01:00:00Z|2030-01-01T00:00:00Z||");
        stored.replaceAll((id, value) -> value.substring(0, value.indexOf('\0')));
        assertThat(stored)
                .containsOnly(
                        entry("perkey:mode", "1893459600000 1|||SHADOW|2030-01-01T01:00:00Z|perkey"),
                        entry("perkey:limit", "0 1||1/min, 10/s burst 50, 1000/month|||perkey"),
                        entry("perkey:" + ALICE, "0 1|" + ALICE + "||||perkey"));
        assertThat(BYTES.pttl(prefix + "overrides")).as("kept for good").isEqualTo(-1);
    }

    @Test
    void keysHoldAHashOfEachKindOfCallerAndNoId() {
        RateLimiter limiter = limiter(Policy.named("GET /a/{id}:*").limit("5/15m"));
        limiter.addPolicy(Policy.named("all").limit("5/month").global().build());
        Stream.of(Caller.anonymous("10.0.0.1"), Caller.of("x".repeat(200)))
                .forEach(caller -> limiter.tryAcquire("GET /a/{id}:*", caller));
        limiter.tryAcquire("all", "alice");
        RateLimiter.builder(rig.store(clock))
                .keySecret("pepper")
                .policy(Policy.of("cards", "5/h"))
                .build()
                .tryAcquire("cards", "4111111111111111");

        assertThat(rig.keys())
                .containsExactlyInAnyOrder(
                        prefix + "GET+/a/%7Bid%7D%3A%2A:tb-15m:-6ZoDwxeYRpTLzyu",
                        prefix + "GET+/a/%7Bid%7D%3A%2A:tb-15m:8Z-zbgt8zGd-L954",
                        prefix + "all:fw-month:Xfbg4nYTWdMKgnUF",
                        prefix + "cards:tb-h:YeCGb1XVGDzYPaRe");
    }

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void everyKeyExpiresWhateverWroteItLast(Algorithm algorithm) {
        RateLimiter limiter =
                limiter(Policy.named("api").limit("100/h").algorithm(algorithm).ban(HOUR));
        limiter.refund(limiter.tryAcquire("api", "refunded"));
        limiter.settle(limiter.tryAcquire("api", "in debt"), 150);
        for (int i = 0; i < 101; i++) {
            clock.advance(Duration.ofMillis(1));
            limiter.tryAcquire("api", "banned", algorithm == SLIDING_LOG ? 1 : 50);
        }

        List<String> keys = new ArrayList<>(rig.keys());
        keys.add(prefix + "instances");
        assertThat(keys)
                .hasSize(5)
                .allSatisfy(key -> assertThat(BYTES.pttl(key))
                        .isNotEqualTo(-1)
                        .isLessThan(Duration.ofMinutes(122).toMillis()));
    }

    private static void assertStored(String key, String value, Duration life) {
        assertThat(HexFormat.of().formatHex(BYTES.get(key))).isEqualTo(value.replace(" ", ""));
        assertLives(key, life);
    }

    /** On a client's clock a key lives one more minute, some of which a busy machine may have used. */
    private static void assertLives(String key, Duration life) {
        assertThat(Duration.ofMillis(BYTES.pttl(key))).isBetween(life.plusSeconds(50), life.plusSeconds(61));
    }
}
