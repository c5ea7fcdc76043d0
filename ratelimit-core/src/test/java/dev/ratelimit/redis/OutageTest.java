package dev.ratelimit.redis;

import static dev.ratelimit.testing.Fleet.TIGHT;
import static dev.ratelimit.testing.Fleet.TIGHT_LIMIT;
import static dev.ratelimit.testing.Fleet.admitted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.OnOutage;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;
import dev.ratelimit.Reservation;
import dev.ratelimit.StoreStatus;
import dev.ratelimit.StoreUnavailableException;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is decided while Redis cannot be asked. Time stands still unless a test moves it. */
class OutageTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());
    private final TestClock clock = new TestClock();

    @Test
    void eachInstanceEnforcesItsShareRoundedUpUnderEveryAlgorithm() {
        List<Algorithm> counting = List.of(
                Algorithm.TOKEN_BUCKET, Algorithm.FIXED_WINDOW, Algorithm.SLIDING_LOG, Algorithm.SLIDING_WINDOW);
        Policy[] policies = counting.stream()
                .map(algorithm -> Policy.named(algorithm.toString())
                        .limit("10/h")
                        .algorithm(algorithm)
                        .build())
                .toArray(Policy[]::new);
        List<RateLimiter> instances =
                IntStream.range(0, 3).mapToObj(i -> addInstance(policies)).toList();
        fleet.awaitCount(3);
        fleet.breakRedis(redis);

        for (RateLimiter instance : instances) {
            assertThat(policies).allSatisfy(policy -> {
                assertThat(admitted(instance, policy.name(), "small", 10)).isEqualTo(4);
                assertThat(instance.tryAcquire(policy.name(), "large", 10).allowed())
                        .as("more than a share, once")
                        .isTrue();
                assertThat(instance.tryAcquire(policy.name(), "large", 10).allowed())
                        .isFalse();
                assertThat(instance.tryAcquire(policy.name(), "too large", 11).refusal())
                        .isEqualTo(Refusal.COST_EXCEEDS_LIMIT);
            });
        }
    }

    @Test
    void allowAdmitsAndDenyRefusesAtNoCostToTheOthers() {
        RateLimiter limiter = addInstance(
                Policy.named("open").limit("1/h").onOutage(OnOutage.ALLOW).build(),
                Policy.named("shut").limit("9/h").onOutage(OnOutage.DENY).build(),
                Policy.named("trial")
                        .limit("9/h")
                        .onOutage(OnOutage.DENY)
                        .mode(Mode.SHADOW)
                        .build());
        admitted(limiter, "open", "a", 1);
        fleet.breakRedis(redis);

        assertThat(admitted(limiter, "open", "a", 5)).isEqualTo(5);
        assertThat(admitted(limiter, "trial", "a", 5)).isEqualTo(5);
        Decision denied = limiter.tryAcquire(List.of(Charge.of(TIGHT, "a", 1), Charge.of("shut", "a", 1)));
        assertThat(denied.refusal()).isEqualTo(Refusal.RATE_LIMITER_UNAVAILABLE);
        assertThat(denied.retryAfter()).isEqualTo(Duration.ofSeconds(1));
        assertThat(limiter.peek(TIGHT, "a").remaining()).isEqualTo(TIGHT_LIMIT);
        assertThat(limiter.storeStatus().degradedDecisions()).isEqualTo(11);
    }

    @Test
    void refusedAndBannedCallersStayRefusedUntilTheirTime() {
        RateLimiter limiter = addInstance(
                Policy.of("plain", "2/min"),
                Policy.named("strict").limit("2/min").ban(Duration.ofHours(1)).build());
        assertThat(admitted(limiter, "plain", "a", 3)).isEqualTo(2);
        assertThat(admitted(limiter, "strict", "a", 3)).isEqualTo(2);
        fleet.breakRedis(redis);

        clock.advance(Duration.ofSeconds(29));
        assertThat(limiter.tryAcquire("plain", "a").retryAfter()).isEqualTo(Duration.ofSeconds(1));
        clock.advance(Duration.ofSeconds(1));
        assertThat(limiter.tryAcquire("plain", "a").allowed()).isTrue();
        clock.advance(Duration.ofMinutes(59));
        assertThat(limiter.tryAcquire("strict", "a").retryAfter()).isEqualTo(Duration.ofSeconds(30));
        assertThat(limiter.tryAcquire("strict", "a", 0).allowed()).isFalse();
        clock.advance(Duration.ofSeconds(30));
        assertThat(limiter.tryAcquire("strict", "a").allowed()).isTrue();
    }

    @Test
    void aRefusalIsNotForgottenForADearerOneOrAnImpossibleOne() {
        RateLimiter limiter = addInstance(
                Policy.named("strict").limit("2/min").ban(Duration.ofHours(1)).build());
        limiter.tryAcquire(TIGHT, "a", TIGHT_LIMIT);
        limiter.tryAcquire(TIGHT, "a", 1);
        limiter.tryAcquire(TIGHT, "a", 5);
        limiter.tryAcquire(TIGHT, "b", TIGHT_LIMIT);
        limiter.tryAcquire(TIGHT, "b", 5);
        admitted(limiter, "strict", "a", 3);
        limiter.tryAcquire("strict", "a", 3);
        fleet.breakRedis(redis);
        clock.advance(Duration.ofSeconds(2)); // past the refusal cache

        assertThat(limiter.tryAcquire(TIGHT, "a", 1).allowed()).isFalse();
        assertThat(limiter.tryAcquire(TIGHT, "a", 5).allowed()).isFalse();
        assertThat(limiter.tryAcquire(TIGHT, "b", 5).allowed()).isFalse();
        assertThat(limiter.tryAcquire("strict", "a").allowed()).isFalse();
    }

    @Test
    void aSecondOutageGrantsNoSecondShare() {
        RateLimiter limiter = addInstance();
        fleet.breakRedis(redis);
        assertThat(admitted(limiter, TIGHT, "a", 15)).isEqualTo(15);
        fleet.repairRedis(redis);
        assertThat(limiter.tryAcquire(TIGHT, "a").remaining()).as("on Redis").isEqualTo(TIGHT_LIMIT - 16);
        fleet.breakRedis(redis);
        assertThat(admitted(limiter, TIGHT, "a", 15)).isEqualTo(TIGHT_LIMIT - 16);
        assertThat(limiter.storeStatus().outages()).isEqualTo(2);
    }

    @Test
    void refundsAndDebtsFallOnTheShareAndReachRedisAfterwards() {
        RateLimiter limiter = addInstance();
        Decision grows = limiter.tryAcquire(TIGHT, "a", 2);
        Decision undone = limiter.tryAcquire(TIGHT, "a", 6);
        fleet.breakRedis(redis);
        limiter.settle(grows, 5);
        limiter.refund(undone);
        Decision onShare = limiter.tryAcquire(TIGHT, "a", 4);
        assertThat(onShare.remaining()).isEqualTo(TIGHT_LIMIT - 5 - 4);
        limiter.settle(limiter.tryAcquire(TIGHT, "a", 1), 3);

        fleet.repairRedis(redis);
        assertThat(limiter.peek(TIGHT, "a").remaining()).isEqualTo(TIGHT_LIMIT - 5 - 4 - 3);
        limiter.refund(onShare);
        assertThat(limiter.peek(TIGHT, "a").remaining()).isEqualTo(TIGHT_LIMIT - 5 - 3);
    }

    @Test
    void aFloodOfNewCallersPushesOutNoneWhoHasUsedMore() {
        RateLimiter limiter = fleet.add(
                LettuceConnector.create(redis.uri()),
                store -> store.memoryCap(MemoryCap.DEFAULT.withCallers(1000)),
                Policy.of("quota", "100/month"));
        limiter.tryAcquire("quota", "customer", 30).orThrow();
        fleet.breakRedis(redis);

        IntStream.range(0, 20_000).forEach(i -> limiter.tryAcquire("quota", "stranger" + i));

        assertThat(admitted(limiter, "quota", "customer", 100)).isEqualTo(70);
    }

    @ParameterizedTest
    @ValueSource(strings = {"getrange", "hget", "hset"})
    void aCommandThatIsTakenFromTheAclIsOneLastingOutage(String command) {
        RateLimiter limiter = addInstance(Policy.named("login")
                .limit("5/h")
                .algorithm(Algorithm.SLIDING_LOG)
                .count(Count.FAILURES)
                .build());
        redis.run("ACL SETUSER default -" + command);

        assertThat(limiter.attempt(List.of(Charge.of("login", "a", 1))).degraded())
                .isTrue();

        Waits.pause(Duration.ofMillis(400));
        assertThat(limiter.storeStatus()).returns(false, StoreStatus::up).returns(1L, StoreStatus::outages);
    }

    @Test
    void anOverrideForOneCallerFreesNoOther() {
        RateLimiter limiter = addInstance();
        assertThat(admitted(limiter, TIGHT, "refused", 30)).isEqualTo(TIGHT_LIMIT);
        limiter.overrides().setCallerLimit(TIGHT, Caller.of("vip"), Limit.parseAll("70/366d"), null);
        limiter.overrides().setLimit(TIGHT, Limit.parseAll("22/366d"), null);
        fleet.breakRedis(redis);

        assertThat(admitted(limiter, TIGHT, "refused", 30)).isEqualTo(2);
    }

    @Test
    void correctLoginsThatAnOutageInterruptsBanNobody() {
        RateLimiter limiter = addInstance(Policy.named("login")
                .limit("5/15m")
                .count(Count.FAILURES)
                .ban(Duration.ofHours(1))
                .build());
        List<Charge> login = List.of(Charge.of("login", "a", 1));
        List<Decision> interrupted =
                Stream.generate(() -> limiter.attempt(login)).limit(5).toList();
        fleet.breakRedis(redis);
        assertThat(limiter.tryAcquire(login).retryAfter()).isEqualTo(Duration.ofSeconds(1));
        interrupted.forEach(attempt -> limiter.finish(attempt, Ending.SUCCESS));
        limiter.finish(limiter.attempt(login).orThrow(), Ending.SUCCESS);
        limiter.finish(limiter.attempt(login).orThrow(), Ending.FAILURE);
        Decision outlastsIt = limiter.attempt(login).orThrow();

        fleet.repairRedis(redis);
        limiter.finish(outlastsIt, Ending.SUCCESS);

        assertThat(limiter.peek(login).remaining()).isEqualTo(4);
    }

    @Test
    void aShareBansNobodyAndTakesNoHeldTokenForSpent() {
        Policy login = Policy.named("login")
                .limit("5/15m")
                .algorithm(Algorithm.SLIDING_LOG)
                .count(Count.FAILURES)
                .ban(Duration.ofHours(1))
                .build();
        RateLimiter elsewhere = addInstance(login);
        RateLimiter limiter = addInstance(login, Policy.of("staged", "1/month"));
        fleet.awaitCount(2);
        List<Charge> charges = List.of(Charge.of("login", "a", 1));
        List<Decision> others =
                Stream.generate(() -> elsewhere.attempt(charges)).limit(5).toList();
        assertThat(limiter.tryAcquire(charges).allowed()).isFalse();
        others.forEach(attempt -> elsewhere.finish(attempt, Ending.SUCCESS));
        Reservation earlyStage = new Reservation(
                Decision.unlimited(),
                List.of(Charge.of("staged", "a", 1)),
                Duration.ZERO,
                false,
                () -> false,
                Runnable::run);
        limiter.finish(limiter.reserveAsync(earlyStage).join(), Ending.SUCCESS);
        fleet.breakRedis(redis);

        assertThat(limiter.tryAcquire("staged", "a").retryAfter()).isEqualTo(Duration.ofDays(31));
        clock.advance(Duration.ofSeconds(12));
        assertThat(admitted(limiter, "login", "a", 9)).isEqualTo(3);
        assertThat(limiter.tryAcquire(charges).budget().banned()).isFalse();
    }

    @Test
    @Tag("slow")
    void workThatOutlastsItsLeaseKeepsItsPlacesAndAttemptsThroughAnOutage() {
        RateLimiter limiter = fleet.add(
                LettuceConnector.create(redis.uri()),
                Policy.of("work", "3 concurrent"),
                Policy.named("login").limit("3/15m").count(Count.FAILURES).build());
        List<Charge> both = List.of(Charge.of("work", "a", 1), Charge.of("login", "a", 1));
        List<Decision> running =
                Stream.generate(() -> limiter.attempt(both).orThrow()).limit(3).toList();
        Supplier<List<Long>> left = () ->
                limiter.peek(both).budgets().stream().map(Budget::remaining).toList();
        Waits.pause(Duration.ofSeconds(13));

        fleet.breakRedis(redis);
        assertThat(left.get()).containsOnly(0L);
        Waits.pause(Duration.ofSeconds(13));
        assertThat(left.get()).containsOnly(0L);
        fleet.repairRedis(redis);
        assertThat(left.get()).containsOnly(0L);

        running.forEach(work -> limiter.finish(work, Ending.SUCCESS));
        assertThat(left.get()).containsOnly(3L);
    }

    @Test
    void placesAreSharedInAnOutageAndAreRightAfterIt() {
        Policy policy = Policy.of("work", "4 concurrent");
        RateLimiter limiter = addInstance(policy);
        RateLimiter other = addInstance(policy);
        fleet.awaitCount(2);
        List<Charge> work = List.of(Charge.of("work", "a", 1));
        Decision before = limiter.attempt(work).orThrow();
        fleet.breakRedis(redis);

        limiter.finish(before, Ending.SUCCESS);
        Decision brief = limiter.attempt(work).orThrow();
        Decision lasting = limiter.attempt(work).orThrow();
        assertThat(limiter.attempt(work).refusal()).isEqualTo(Refusal.TOO_MANY_CONCURRENT);
        limiter.finish(brief, Ending.SUCCESS);
        fleet.repairRedis(redis);

        Fleet.awaitRemaining(other, "work", "a", 3);
        limiter.finish(lasting, Ending.SUCCESS);
        Fleet.awaitRemaining(other, "work", "a", 4);
    }

    @Test
    void aPauseHoldsInAnOutageAndReachesTheOthersAfterIt() {
        Policy partner =
                Policy.named("partner").limit("10/s").global().pausable().build();
        RateLimiter limiter = addInstance(partner);
        RateLimiter other = addInstance(partner);
        fleet.breakRedis(redis);

        limiter.pause("partner", Caller.of(""), Duration.ofMinutes(5));

        assertThat(limiter.tryAcquire("partner", "").retryAfter()).isEqualTo(Duration.ofMinutes(5));
        fleet.repairRedis(redis);
        Waits.eventually().until(() -> other.peek("partner", "").retryAfter().equals(Duration.ofMinutes(5)));
    }

    @Test
    void aPolicyIsSharedAmongTheInstancesThatUseIt() {
        Policy listener = Policy.of("listener", "60/h");
        RateLimiter worker = addInstance(listener);
        addInstance(listener);
        addInstance();
        RateLimiter web = addInstance(listener);
        web.mayNotUse("listener");
        fleet.awaitCount(4);
        Waits.eventually().until(() -> redis.commands().hlen("rl1:{" + fleet.namespace() + "}:users") == 4);
        // Each reads the lists again when it reconnects.
        fleet.breakRedis(redis);
        fleet.repairRedis(redis);
        fleet.breakRedis(redis);

        assertThat(admitted(worker, "listener", "a", 60)).isEqualTo(30);
        assertThat(admitted(worker, TIGHT, "a", 60)).isEqualTo(TIGHT_LIMIT / 4);
        assertThat(admitted(web, "listener", "a", 60)).isEqualTo(15);
    }

    @Test
    void aStoreThatIsUsedBeforeItIsStartedOrWhileItIsStoppedIsNeverSilentlyOff() {
        RedisStore store = fleet.own(
                RedisStore.builder(LettuceConnector.create(redis.uri())).buildUnstarted());
        RateLimiter limiter =
                RateLimiter.builder(store).policy(Policy.of("p", "9/h")).build();
        assertThat(redis.commands().keys("*")).isEmpty();
        assertThat(limiter.tryAcquire("p", "a").degraded()).isFalse();

        store.stop();
        assertThat(limiter.tryAcquire("p", "a").degraded()).isTrue();
        store.start();

        assertThat(limiter.peek("p", "a").remaining()).isEqualTo(7);
        assertThat(fleet.log())
                .satisfiesExactly(
                        line -> assertThat(line).contains("WARNING", "the store is stopped"),
                        line -> assertThat(line).contains("is back"));
    }

    @Test
    void overridesStayInForceAndAResetSaysThatItWasOnlyLocal() {
        RateLimiter limiter = addInstance();
        limiter.overrides().setLimit(TIGHT, Limit.parseAll("3/h"), null);
        limiter.overrides().setCallerLimit(TIGHT, Caller.of("vip"), Limit.parseAll("7/h"), null);
        fleet.breakRedis(redis);

        assertThat(admitted(limiter, TIGHT, "a", 10)).isEqualTo(3);
        assertThat(admitted(limiter, TIGHT, "vip", 10)).isEqualTo(7);
        assertThatExceptionOfType(StoreUnavailableException.class)
                .isThrownBy(() -> limiter.overrides().setMode(TIGHT, Mode.OFF, null));
        assertThat(limiter.reset(TIGHT, "a")).isFalse();
        assertThat(admitted(limiter, TIGHT, "a", 10)).isEqualTo(3);
    }

    @Test
    void anInstanceThatStopsLeavesTheCountAndCanComeBack() {
        RateLimiter stays = addInstance();
        RateLimiter leaves = addInstance();
        fleet.awaitCount(2);
        leaves.refund(leaves.tryAcquire(TIGHT, "a"));
        fleet.store(1).stop();

        assertThat(redis.commands().scard("rl1:{" + fleet.namespace() + "}:instances"))
                .isEqualTo(1);
        assertThat(stays.peek(TIGHT, "a").remaining()).isEqualTo(TIGHT_LIMIT);
        Waits.eventually().until(() -> stays.storeStatus().instances() == 1);
        fleet.store(1).start();
        fleet.assertExact();
        fleet.assertNoOutage();
    }

    @Test
    @Tag("slow")
    void anInstanceThatFallsSilentLeavesTheCountButKeepsItsOwn() {
        TcpProxy proxy = fleet.own(new TcpProxy(redis.port()));
        RateLimiter stays = addInstance();
        addInstance();
        RateLimiter lost = fleet.add(LettuceConnector.create(RedisURI.create(RedisProcess.HOST, proxy.port())));
        fleet.awaitCount(3);
        Waits.within(Duration.ofSeconds(15))
                .during(Duration.ofSeconds(10))
                .until(() -> stays.storeStatus().instances() == 3);
        proxy.close();
        Waits.within(Duration.ofSeconds(14)).until(() -> stays.storeStatus().instances() == 2);
        assertThat(lost.storeStatus().instances()).isEqualTo(3);
    }

    @Test
    void theCountSurvivesAnEmptyRedis() {
        addInstance();
        addInstance();
        fleet.awaitCount(2);
        fleet.breakRedis(redis);
        redis.commands().flushall();
        fleet.repairRedis(redis);
        assertThat(List.of(fleet.store(0), fleet.store(1)))
                .allMatch(store -> store.status().instances() == 2);
    }

    private RateLimiter addInstance(Policy... policies) {
        return fleet.add(LettuceConnector.create(redis.uri()), store -> store.clientClock(clock), policies);
    }
}
