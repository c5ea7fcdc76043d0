package dev.ratelimit.model;

import static dev.ratelimit.Algorithm.SLIDING_LOG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Policy;
import dev.ratelimit.Store;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.TestRedis;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Gives Lua, Java and a naive model the same seeded histories. {@code -Dhistories=2000} runs many more of them. */
class RedisModelContractTest {
    private static final int HISTORIES = Integer.getInteger("histories", 30);

    @AutoClose
    private final RedisRig rig = new RedisRig();

    private final TestClock clock = new TestClock();
    private final Store redis = rig.store(clock);
    private final Map<String, Integer> seen = new TreeMap<>();

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void allAgreeWhateverTheCostsCorrectionsLimitsAndClock(Algorithm algorithm) {
        for (int seed = 0; seed < HISTORIES; seed++) {
            Dice dice = new Dice(seed * 5L + algorithm.name().hashCode());
            double stride = dice.oneOf(List.of(0.01, 0.3, 2.5));
            history(dice, seed, algorithm).play(60, history -> {
                history.act();
                if (dice.oneIn(2)) {
                    history.tick(stride);
                } else if (dice.oneIn(5)) {
                    history.retry();
                } else if (dice.oneIn(40)) {
                    history.reset();
                }
            });
        }
        assertThat(seen)
                .containsKeys(
                        "ALLOWED",
                        "RATE_LIMITED",
                        "COST_EXCEEDS_LIMIT",
                        "debt",
                        "refund",
                        "step back",
                        "retry",
                        "renewal",
                        "TOO_MANY_CONCURRENT");
    }

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void aBatchIsDecidedAsItsRequestsWouldBeOneByOne(Algorithm algorithm) {
        for (int seed = 0; seed < HISTORIES / 3; seed++) {
            Dice dice = new Dice(-seed * 5L - algorithm.name().hashCode());
            history(dice, seed, algorithm).play(4, history -> {
                rig.holdReplies();
                IntStream.range(0, 40).forEach(i -> history.act());
                rig.releaseReplies();
                history.tick(2.5);
            });
        }
        assertThat(Collections.max(rig.calls())).isGreaterThan(20);
    }

    @ParameterizedTest
    @EnumSource(Algorithm.class)
    void aBatchThatIsChargedByItsTotalsIsDecidedAlike(Algorithm algorithm) {
        for (int seed = 0; seed < HISTORIES / 3; seed++) {
            Dice dice = new Dice(seed * 7L + algorithm.name().hashCode());
            Policy first = Policy.named("first" + seed)
                    .algorithm(algorithm)
                    .limit(dice.evenly(100, 400) + "/7s", dice.evenly(500, 900) + "/min")
                    .build();
            Policy second = Policy.of("second" + seed, dice.evenly(100, 400) + "/11s");
            new History(dice, clock, redis, List.of(first, second), seen).play(12, history -> {
                rig.holdReplies();
                for (int i = 0; i < 25; i++) {
                    history.ask(dice.evenly(1, 5));
                    if (dice.oneIn(12)) {
                        history.handBack();
                    }
                }
                rig.releaseReplies();
                history.tick(0.2);
            });
        }
        assertThat(seen).containsKeys("ALLOWED", "RATE_LIMITED");
    }

    @Test
    void allAgreeOnSlidingLogsOfManyPages() {
        for (int seed = 0; seed < HISTORIES / 15; seed++) {
            Dice dice = new Dice(seed);
            Policy log = Policy.named("log" + seed)
                    .algorithm(SLIDING_LOG)
                    .limit("900/min")
                    .plan("silver", dice.evenly(700, 1400) + "/min")
                    .build();
            new History(dice, clock, redis, List.of(log), seen).play(1500, history -> {
                history.nibble();
                history.tick(0.008);
            });
        }
        assertThat(rig.keys())
                .as("logs of over four pages")
                .anyMatch(key -> TestRedis.shared().commands().strlen(key) > 4 * 1024);
    }

    @Test
    void allAgreeOnManyRefundsToALongSlidingLogInOneBatch() {
        for (int seed = 0; seed < HISTORIES / 10; seed++) {
            Dice dice = new Dice(-seed);
            Policy log = Policy.named("log" + seed)
                    .algorithm(SLIDING_LOG)
                    .limit("500/min")
                    .build();
            new History(dice, clock, redis, List.of(log), seen).play(600, history -> {
                history.nibble();
                if (dice.oneIn(60)) {
                    rig.holdReplies();
                    for (int i = 0; i < 20; i++) {
                        history.handBack();
                        history.nibble();
                    }
                    rig.releaseReplies();
                }
                history.tick(0.02);
            });
        }
        assertThat(Collections.max(rig.calls())).isGreaterThan(30);
    }

    private History history(Dice dice, int seed, Algorithm algorithm) {
        Policy second = dice.policy("second" + seed, dice.oneOf(List.of(Algorithm.values())));
        return new History(dice, clock, redis, List.of(dice.policy("first" + seed, algorithm), second), seen);
    }
}
