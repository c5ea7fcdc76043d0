package dev.ratelimit.redis;

import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.TestRedis;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** How much a decision asks of Redis, counted in script calls and in the commands that they run. */
class RedisWorkContractTest {
    private static final Pattern COMMAND_COUNT = Pattern.compile("cmdstat_([^:]+):calls=(\\d+)");

    /** What every store runs once a second, and what this test runs itself. */
    private static final Set<String> BACKGROUND =
            Set.of("evalsha", "eval", "type", "sadd", "pttl", "pexpire", "scard", "hget", "hset", "info");

    @AutoClose
    private final RedisRig rig = new RedisRig();

    private final TestClock clock = new TestClock();

    private RateLimiter limiter(Policy.Builder... policies) {
        RateLimiter.Builder limiter = RateLimiter.builder(rig.store(clock));
        Arrays.stream(policies).map(Policy.Builder::build).forEach(limiter::policy);
        return limiter.build();
    }

    @Test
    void aLoneDecisionLeavesAtOnceAndIsOneCallWhateverItsKeys() {
        RateLimiter limiter = limiter(Arrays.stream(Algorithm.values())
                .map(algorithm -> Policy.named(algorithm.name())
                        .algorithm(algorithm)
                        .limit("5/min", "9/h")
                        .ban(Duration.ofHours(1)))
                .toArray(Policy.Builder[]::new));

        limiter.tryAcquire(limiter.policies().stream()
                .map(policy -> Charge.of(policy.name(), "alice", 1))
                .toList());

        assertThat(rig.calls()).containsExactly(1);
        assertThat(rig.keys()).hasSize(10);
    }

    @Test
    void decisionsThatArriveWhileRedisIsBusyShareACallThatWritesTheirKeyOnce() {
        RateLimiter limiter = limiter(Policy.named("api").limit("1000/min"));

        Map<String, Long> commands = commandsOf(() -> whileRedisIsBusy(limiter, 100));

        assertThat(rig.calls()).containsExactlyInAnyOrder(1, 99);
        assertThat(commands).as("each call sets the key and its receipt").isEqualTo(Map.of("mget", 2L, "set", 4L));
    }

    @Test
    void farFromRedisTheFirstSixteenDecisionsWaitForNoOtherCall() {
        RateLimiter limiter = limiter(Policy.named("api").limit("1000/min"));
        rig.holdReplies();
        CompletableFuture<Decision> slow = limiter.tryAcquireAsync("api", "alice");
        clock.advance(Duration.ofMillis(5));
        rig.releaseReplies();
        slow.join();

        whileRedisIsBusy(limiter, 20);

        assertThat(rig.calls()).hasSize(1 + 16 + 2).filteredOn(size -> size > 1).containsExactly(2, 2);
    }

    @Test
    void underLightLoadFourDecisionsWaitForNoOtherCallAndAfterABurstTheyGatherAgain() {
        RateLimiter limiter = limiter(Policy.named("api").limit("1000/min"));
        IntStream.range(0, 16).forEach(i -> limiter.tryAcquire("api", "alice"));

        whileRedisIsBusy(limiter, 20);
        whileRedisIsBusy(limiter, 4);

        assertThat(rig.calls().subList(16, 21)).containsExactlyInAnyOrder(1, 1, 1, 1, 16);
        assertThat(rig.calls().subList(21, rig.calls().size())).containsExactlyInAnyOrder(1, 3);
    }

    @Test
    void aBacklogLeavesInCallsOfBoundedSize() {
        whileRedisIsBusy(limiter(Policy.named("api").limit("9000/min")), 5000);

        assertThat(Collections.max(rig.calls())).isEqualTo(200);
    }

    @Test
    void oneThreadsDecisionsReachRedisInOrderWhicheverThreadSendsThem() {
        RateLimiter limiter = limiter(Policy.named("api").limit("20_000/min"));

        List<CompletableFuture<Decision>> decisions = IntStream.range(0, 20_000)
                .mapToObj(i -> limiter.tryAcquireAsync("api", "alice"))
                .toList();

        assertThat(IntStream.range(0, 20_000)
                        .filter(i -> decisions.get(i).join().remaining() != 19_999 - i)
                        .count())
                .as("decisions out of order")
                .isZero();
    }

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void aLargeLimitAndCostTakeTheSameCommandsAsSmallOnes(Algorithm algorithm) {
        RateLimiter limiter =
                limiter(Policy.named("api").algorithm(algorithm).limit("2/h").plan("large", "100_000/h"));

        Map<String, Long> small = commandsOf(() -> limiter.tryAcquire("api", "alice"));
        Map<String, Long> large = commandsOf(() -> limiter.tryAcquire("api", Caller.of("bob", "large"), 99_999));

        assertThat(large)
                .isEqualTo(small)
                .isEqualTo(
                        algorithm == SLIDING_LOG
                                ? Map.of("mget", 1L, "getrange", 1L, "set", 2L)
                                : Map.of("mget", 1L, "set", 2L));
    }

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void aRefusalAndAPeekWriteNothing(Algorithm algorithm) {
        RateLimiter limiter = limiter(Policy.named("api").algorithm(algorithm).limit("1/h"));
        limiter.tryAcquire("api", "alice");
        clock.advance(Duration.ofMinutes(1));

        Map<String, Long> commands = commandsOf(() -> {
            limiter.tryAcquire("api", "alice");
            limiter.peek("api", "bob");
        });

        assertThat(commands)
                .isEqualTo(algorithm == SLIDING_LOG ? Map.of("mget", 2L, "getrange", 2L) : Map.of("mget", 2L));
    }

    @Test
    void aLongSlidingLogIsSearchedAndAppendedToRatherThanCopied() {
        RateLimiter limiter = limiter(Policy.named("api").algorithm(SLIDING_LOG).limit("3002/h"));
        for (int i = 0; i < 3000; i++) {
            clock.advance(Duration.ofMillis(1));
            limiter.tryAcquire("api", "alice");
        }
        clock.advance(Duration.ofMillis(1));

        assertThat(commandsOf(() -> limiter.tryAcquire("api", "alice")))
                .isEqualTo(Map.of("mget", 1L, "getrange", 2L, "setrange", 2L, "set", 1L));
        Map<String, Long> search = commandsOf(() -> limiter.tryAcquire("api", "alice", 2000));
        assertThat(search).containsOnlyKeys("mget", "getrange");
        assertThat(search.get("getrange")).as("pages read, of 47").isBetween(3L, 14L);
    }

    @Test
    void aSlidingLogInSteadyUseStaysWithinTwiceItsLimit() {
        RateLimiter limiter = limiter(Policy.named("api").algorithm(SLIDING_LOG).limit("100/100s"));
        for (int i = 0; i < 500; i++) {
            clock.advance(Duration.ofSeconds(1));
            limiter.tryAcquire("api", "alice").orThrow();
        }

        long entries = TestRedis.shared().commands().strlen(rig.keys().get(0)) / 16 - 1;
        assertThat(entries).isBetween(100L, 200L);
    }

    @Test
    void overridesAddNothingToARequest() {
        RateLimiter limiter = limiter(Policy.named("api").limit("1/h"));
        limiter.overrides().setLimit("api", Limit.parseAll("500/h"), null);
        limiter.overrides().setCallerLimit("api", Caller.of("alice"), Limit.parseAll("900/h"), null);
        long before = commandCounts().get("evalsha");

        Map<String, Long> commands =
                commandsOf(() -> IntStream.range(0, 200).forEach(i -> limiter.tryAcquire("api", "alice")));

        assertThat(commands).isEqualTo(Map.of("mget", 200L, "set", 400L));
        assertThat(commandCounts().get("evalsha") - before)
                .as("script calls, with two more for each second that passed")
                .isBetween(200L, 260L);
    }

    private void whileRedisIsBusy(RateLimiter limiter, int decisions) {
        rig.holdReplies();
        List<CompletableFuture<Decision>> asked = IntStream.range(0, decisions)
                .mapToObj(i -> limiter.tryAcquireAsync("api", "alice"))
                .toList();
        rig.releaseReplies();
        assertThat(asked).map(CompletableFuture::join).allMatch(decision -> decision.allowed() && !decision.degraded());
        assertThat(asked)
                .map(decision -> decision.join().remaining())
                .as("in the order of asking")
                .isSortedAccordingTo(Comparator.reverseOrder());
    }

    private static Map<String, Long> commandsOf(Runnable work) {
        Map<String, Long> before = commandCounts();
        work.run();
        Map<String, Long> run = commandCounts();
        run.replaceAll((command, count) -> count - before.getOrDefault(command, 0L));
        run.entrySet().removeIf(entry -> entry.getValue() == 0 || BACKGROUND.contains(entry.getKey()));
        return run;
    }

    private static Map<String, Long> commandCounts() {
        return COMMAND_COUNT
                .matcher(TestRedis.shared().commands().info("commandstats"))
                .results()
                .collect(Collectors.toMap(found -> found.group(1), found -> Long.parseLong(found.group(2))));
    }
}
