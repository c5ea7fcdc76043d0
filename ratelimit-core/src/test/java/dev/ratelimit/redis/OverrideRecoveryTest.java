package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.TIGHT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Limit;
import dev.ratelimit.OnOutage;
import dev.ratelimit.Overrides;
import dev.ratelimit.Policy;
import dev.ratelimit.PolicyOverride;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Logs;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RestoreArgs;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of overrides, and what the log says, when Redis loses data. */
class OverrideRecoveryTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    @AutoClose
    private final Logs losses = Logs.of(DataLossCheck.class);

    private RedisProcess redis;

    @BeforeEach
    void startRedis() {
        redis = fleet.own(RedisProcess.start());
    }

    @Test
    void overridesSurviveAnEmptyRestartAndLostUsageIsLogged() {
        RateLimiter limiter = add();
        PolicyOverride timed = limiter.overrides()
                .on(TIGHT)
                .caller(Caller.of("vip"))
                .callerName("vip")
                .reason("launch")
                .duration(Duration.ofHours(1))
                .block();
        limiter.tryAcquire(TIGHT, "alice", 5);
        assertThat(losses.lines()).isEmpty();

        redis.close();
        fleet.awaitOutage();
        redis = fleet.own(RedisProcess.start(redis.port()));
        fleet.assertRecovers();

        assertThat(add().overrides().list()).containsExactly(timed);
        assertThat(limiter.peek(TIGHT, "alice").remaining()).isEqualTo(Fleet.TIGHT_LIMIT);
        assertThat(losses.lines()).singleElement().asString().startsWith("WARNING Redis has lost data");
    }

    @Test
    void aBlockHoldsInAnOutageEvenWhereTheOutageAdmitsEveryone() {
        RateLimiter limiter = add();
        limiter.addPolicy(
                Policy.named("open").limit("9/h").onOutage(OnOutage.ALLOW).build());
        limiter.overrides().on("open").caller(Caller.of("mallory")).block();
        redis.close();
        fleet.awaitOutage();

        assertThat(limiter.tryAcquire("open", "mallory").refusal()).isEqualTo(Refusal.BLOCKED);
        assertThat(limiter.tryAcquire("open", "alice").allowed()).isTrue();
    }

    @Test
    void aFlushIsNoticedWithoutAnOutage() {
        PolicyOverride kept = raise(add(), "kept");
        try (Logs logs = Logs.of(Overrides.class)) {
            redis.commands().flushall();
            Waits.within(Duration.ofSeconds(2)).until(() -> !losses.lines().isEmpty());
            assertThat(logs.lines()).containsExactly("WARNING Restored 1 rate limit overrides that Redis had lost");
        }
        assertThat(add().overrides().list()).containsExactly(kept);
        fleet.assertNoOutage();
    }

    @Test
    void volatileLruEvictsNoOverrideAndIsWarnedOf() {
        redis.run("CONFIG SET maxmemory-policy volatile-lru");
        redis.run("CONFIG SET maxmemory 4mb");
        PolicyOverride timed =
                add().overrides().on(TIGHT).duration(Duration.ofHours(1)).block();
        assertThat(losses.lines()).singleElement().asString().contains("evicts keys under volatile-lru when");
        fleet.store(0).stop();

        IntStream.range(0, 300)
                .forEach(i -> redis.commands().set("cache:" + i, "x".repeat(50_000), SetArgs.Builder.ex(3600)));

        assertThat(add().overrides().list()).containsExactly(timed);
        assertThat(losses.lines()).last().asString().matches("WARNING Redis has evicted \\d+ keys.*noeviction.*");
    }

    /** The absent instance holds the override still. Past 100 removals, Redis no longer has this one by name. */
    @ParameterizedTest
    @CsvSource({
        "0, false, false",
        "0, true, false",
        "0, true, true",
        "250, false, false",
        "250, true, false",
        "250, true, true"
    })
    void aRemovalHoldsWhenAnInstanceThatMissedItReturns(int laterRemovals, boolean flushed, boolean absentIsFirst) {
        RateLimiter present = add();
        PolicyOverride kept = raise(present, "kept");
        PolicyOverride removed = raise(present, "removed");
        assertThat(add().overrides().list()).contains(removed);
        fleet.store(1).stop();
        present.overrides().remove(removed.id());
        PolicyOverride missed = raise(present, "missed");
        IntStream.range(0, laterRemovals)
                .forEach(i ->
                        present.overrides().remove(raise(present, "brief-" + i).id()));
        fleet.store(0).stop();
        if (flushed) {
            redis.commands().flushall();
        }

        fleet.store(absentIsFirst ? 1 : 0).start();
        fleet.store(absentIsFirst ? 0 : 1).start();

        assertThat(add().overrides().list()).containsExactlyInAnyOrder(kept, missed);
        assertAllHold(kept, missed);
        assertThat(redis.commands().hlen(key("overrides"))).isEqualTo(4);
        assertThat(redis.commands().hstrlen(key("overrides"), "history")).isLessThan(3400);
    }

    @Test
    void whatANewInstanceDidOnTheEmptyRedisIsMergedWithWhatOthersHold() {
        PolicyOverride held = raise(add(), "held");
        raise(fleet.instance(0), "rewritten");
        fleet.store(0).stop();
        redis.commands().flushall();
        RateLimiter newcomer = add();
        newcomer.overrides().remove(raise(newcomer, "brief").id());
        PolicyOverride rewritten =
                newcomer.overrides().on(TIGHT).caller(Caller.of("rewritten")).block();

        fleet.store(0).start();

        assertAllHold(held, rewritten);
    }

    @Test
    void aRestartFromAnOlderSnapshotUndoesNoChangeAndIsLogged() {
        RateLimiter limiter = add();
        PolicyOverride removed = raise(limiter, "removed");
        List<String> keys = List.of(key("overrides"), key("canary"));
        List<byte[]> snapshot = keys.stream().map(redis.commands()::dump).toList();
        limiter.overrides().remove(removed.id());
        PolicyOverride later = raise(limiter, "later");
        fleet.store(0).stop();
        fleet.store(0).start();
        fleet.store(0).stop();
        assertThat(losses.lines()).isEmpty();

        for (int i = 0; i < keys.size(); i++) {
            redis.commands().restore(keys.get(i), snapshot.get(i), new RestoreArgs().replace());
        }
        fleet.store(0).start();

        assertThat(add().overrides().list()).containsExactly(later);
        assertThat(losses.lines()).hasSize(1);
    }

    @Test
    void theHashExpiresOnlyWhileItHoldsNoOverride() {
        RateLimiter limiter = add();
        String id = raise(limiter, "alice").id();
        assertThat(redis.commands().ttl(key("overrides"))).isEqualTo(-1);
        limiter.overrides().remove(id);
        assertThat(Duration.ofSeconds(redis.commands().ttl(key("overrides"))))
                .isBetween(Duration.ofDays(29), Duration.ofDays(30));
        assertThat(limiter.overrides().remove("history")).isFalse();
    }

    @Test
    @Tag("slow")
    void anIdleInstanceSendsUnderThreeCommandsASecond() {
        add();
        Waits.pause(Duration.ofSeconds(9));
        redis.commands().configResetstat();
        Waits.pause(Duration.ofSeconds(18));

        String commands = redis.commands().info("stats").replaceAll("(?s).*total_commands_processed:(\\d+).*", "$1");

        assertThat(Integer.parseInt(commands) / 18.0).isBetween(2.0, 3.0);
    }

    private void assertAllHold(PolicyOverride... overrides) {
        Waits.within(Duration.ofSeconds(2))
                .untilAsserted(() -> assertThat(fleet.instances())
                        .allSatisfy(it -> assertThat(it.overrides().list()).containsExactlyInAnyOrder(overrides)));
    }

    private RateLimiter add() {
        return fleet.add(LettuceConnector.create(redis.uri()));
    }

    private String key(String name) {
        return "rl1:{" + fleet.namespace() + "}:" + name;
    }

    private static PolicyOverride raise(RateLimiter limiter, String caller) {
        return limiter.overrides().setCallerLimit(TIGHT, Caller.of(caller), Limit.parseAll("99/366d"), null);
    }
}
