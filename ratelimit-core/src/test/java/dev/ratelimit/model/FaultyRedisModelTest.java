package dev.ratelimit.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.redis.LettuceConnector;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The whole store, with its balances, shards and fallback, at the default timeout and over a faulty way to Redis. */
class FaultyRedisModelTest {
    private static final int SEEDS = Integer.getInteger("histories", 30) / 30;
    private static final int SHARDS = 4;
    private static final int LIMIT = 400;
    private static final int CALLERS = 5;

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());
    private final TestClock clock = new TestClock();
    private final Map<String, Integer> seen = new ConcurrentHashMap<>();
    private final List<FaultyRedis> ways = new ArrayList<>();

    @Test
    void whileConnectionsComeBackInTimeEveryAnswerIsTheModels() {
        addInstance(1);
        ways.get(0).strike(false);
        for (int seed = 0; seed < 3 * SEEDS; seed++) {
            for (Algorithm algorithm : Algorithm.values()) {
                Dice dice = new Dice(seed * 11L + algorithm.name().hashCode());
                List<Policy> policies = List.of(
                        dice.policy("first" + algorithm + seed, algorithm),
                        dice.policy("second" + algorithm + seed, algorithm));
                new History(dice, clock, fleet.store(0), policies, seen).play(60, history -> {
                    history.act();
                    if (dice.oneIn(3)) {
                        history.tick(0.3);
                    }
                });
            }
        }
        assertThat(seen).containsKeys("late", "call lost", "reply lost", "ALLOWED", "RATE_LIMITED", "refund");
        fleet.assertNoOutage();
    }

    /** Time stands still, so the model is a sum: what each budget's requests were finally charged. */
    @Test
    void throughOutagesNoShareIsExceededAndRedisEndsUpWithEveryTokenOnce() {
        Policy[] policies = Stream.of(
                        Algorithm.TOKEN_BUCKET, Algorithm.FIXED_WINDOW, Algorithm.SLIDING_LOG, Algorithm.SLIDING_WINDOW)
                .flatMap(algorithm -> Stream.of(Count.COST, Count.FAILURES)
                        .map(count -> Policy.named(algorithm + "-" + count)
                                .limit(LIMIT + "/h")
                                .algorithm(algorithm)
                                .count(count)
                                .build()))
                .toArray(Policy[]::new);
        addInstance(2, policies);
        addInstance(3, policies);
        fleet.awaitCount(2);
        for (int seed = 0; seed < SEEDS; seed++) {
            String round = seed + "-";
            long firstSeed = seed * 100L;
            Map<Charge, Long> charged = new ConcurrentHashMap<>();
            ways.forEach(way -> way.strike(true));

            Crowd.run(
                    8,
                    thread -> play(
                            new Dice(firstSeed + thread),
                            fleet.instance(thread % 2),
                            List.of(policies),
                            round,
                            charged));

            ways.forEach(FaultyRedis::calm);
            fleet.assertRecovers();
            assertThat(charged).hasSize(policies.length * CALLERS);
            charged.forEach((budget, tokens) -> {
                assertThat(tokens).isBetween(1L, (long) LIMIT - 1);
                Fleet.awaitRemaining(
                        fleet.instance(0), budget.policy(), budget.caller().id(), LIMIT - tokens);
            });
            assertTightLimitHeld(new Dice(firstSeed), round);
        }
        assertThat(seen).containsKeys("late", "call lost", "reply lost", "refused", "on Redis", "on a share");
    }

    /** Requests on up to three callers, and so on several shards, some of them refused by their last charge. */
    private Void play(Dice dice, RateLimiter limiter, List<Policy> policies, String round, Map<Charge, Long> charged) {
        for (int step = 0; step < 250; step++) {
            List<Charge> budgets = Stream.generate(
                            () -> Charge.of(dice.oneOf(policies).name(), round + dice.evenly(1, CALLERS), 0))
                    .limit(dice.evenly(1, 3))
                    .distinct()
                    .toList();
            long cost = dice.evenly(1, 3);
            List<Charge> charges = new ArrayList<>(budgets.stream()
                    .map(each -> Charge.of(each.policy(), each.caller(), cost))
                    .toList());
            boolean impossible = dice.oneIn(6);
            if (impossible) {
                charges.add(Charge.of(Fleet.TIGHT, "greedy" + step, Fleet.TIGHT_LIMIT + 1));
            }
            Decision decision = limiter.attempt(charges);
            seen.merge(decision.degraded() ? "on a share" : "on Redis", 1, Integer::sum);
            assertThat(decision.allowed()).as("%s", decision).isEqualTo(!impossible);
            Waits.pause(Duration.ofMillis(dice.evenly(0, 4)));
            long realCost = dice.oneIn(3) ? dice.evenly(0, 4) : cost;
            Ending ending = dice.oneOf(List.of(Ending.SUCCESS, Ending.FAILURE, Ending.FAILURE, Ending.REFUNDED));
            limiter.settle(decision, realCost);
            limiter.finish(decision, ending);
            for (Charge budget : decision.allowed() && ending != Ending.REFUNDED ? budgets : List.<Charge>of()) {
                boolean countsCost = limiter.policy(budget.policy()).count() == Count.COST;
                charged.merge(budget, countsCost ? realCost : ending == Ending.FAILURE ? 1 : 0, Long::sum);
            }
        }
        return null;
    }

    /**
     * Each request on a share finds exactly half of what Redis last told its instance was left, less what it has spent.
     */
    private void assertTightLimitHeld(Dice dice, String round) {
        ways.forEach(way -> way.strike(true));
        for (int caller = 0; caller < 40; caller++) {
            long[] shares = {Fleet.TIGHT_LIMIT / 2, Fleet.TIGHT_LIMIT / 2};
            int admitted = 0;
            for (int step = 0; step < 30; step++) {
                int instance = (int) dice.evenly(0, 1);
                Decision decision = fleet.instance(instance).tryAcquire(Fleet.TIGHT, round + caller);
                if (decision.degraded()) {
                    assertThat(decision.allowed()).isEqualTo(shares[instance] > 0);
                    shares[instance] = Math.max(0, shares[instance] - 1);
                    assertThat(decision.remaining()).isEqualTo(shares[instance]);
                } else {
                    assertThat(decision.remaining()).isGreaterThanOrEqualTo(Fleet.TIGHT_LIMIT - admitted - 1);
                    assertThat(decision.allowed() || admitted >= Fleet.TIGHT_LIMIT)
                            .isTrue();
                    shares[instance] = (decision.remaining() + 1) / 2;
                }
                admitted += decision.allowed() ? 1 : 0;
            }
        }
        ways.forEach(FaultyRedis::calm);
        fleet.assertRecovers();
    }

    private void addInstance(long seed, Policy... policies) {
        FaultyRedis way = new FaultyRedis(LettuceConnector.create(redis.uri()), seed, seen);
        ways.add(way);
        fleet.add(way, store -> store.shards(SHARDS).clientClock(clock), policies);
    }
}
