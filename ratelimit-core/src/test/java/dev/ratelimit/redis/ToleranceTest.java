package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TcpProxy;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Policies with a tolerance, at default settings. */
class ToleranceTest {
    private static final Policy QUOTA =
            Policy.named("quota").limit("1000/month").tolerance(0.1).build();

    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());
    private final AtomicInteger sent = new AtomicInteger();

    /** Spares a test the seconds in which instances count each other. */
    private record Counted(int instances) implements InstanceCount {
        @Override
        public boolean isCountedByAll(long nanos) {
            return true;
        }
    }

    @Test
    void aCallerWellWithinItsLimitDoesNotWaitAndIsReportedWithinASecond() {
        RateLimiter limiter = addInstance(2, QUOTA);
        RateLimiter other = addInstance(2, QUOTA);
        limiter.tryAcquire("quota", "a");

        long began = System.nanoTime();
        List<Long> remaining = Stream.generate(
                        () -> limiter.tryAcquire("quota", "a").remaining())
                .limit(3)
                .toList();

        assertThat(remaining).containsExactly(998L, 997L, 996L);
        assertThat(sent).hasValue(1);
        Fleet.awaitRemaining(other, "quota", "a", 996);
        assertThat(Duration.ofNanos(System.nanoTime() - began))
                .isBetween(Duration.ofMillis(600), Duration.ofMillis(1000));
        fleet.assertNoOutage();
    }

    @Test
    void oneInstanceAloneAdmitsExactlyTheLimitAndASmallLimitStaysExact() {
        RateLimiter limiter = addInstance(
                2, QUOTA, Policy.named("small").limit("19/month").tolerance(0.1).build());

        assertThat(Fleet.admitted(limiter, "small", "a", 19)).isEqualTo(19);
        assertThat(sent).hasValue(19);
        assertThat(Fleet.admitted(limiter, "quota", "a", 1100)).isEqualTo(1000);
        assertThat(sent.get() - 19)
                .as("the last hundred, and a report for every 25")
                .isBetween(130, 260);
    }

    @Test
    void aRequestOnExactAndTolerantPoliciesIsAllOrNothingAndSparesTheGlobalShard() {
        Policy all = Policy.named("all")
                .limit("100_000/month")
                .global()
                .tolerance(0.1)
                .build();
        RateLimiter limiter = fleet.add(
                LettuceConnector.create(redis.uri()),
                store -> store.shards(4)
                        .instanceCount(new Counted(1))
                        .callListener((jobs, nanos) -> sent.addAndGet(jobs)),
                all);

        long admitted = IntStream.range(0, 40 * 30)
                .filter(i -> limiter.tryAcquire(
                                List.of(Charge.of("all", "", 1), Charge.of(Fleet.TIGHT, "caller" + i / 30, 1)))
                        .allowed())
                .count();

        assertThat(admitted).isEqualTo(40 * Fleet.TIGHT_LIMIT);
        assertThat(sent.get())
                .as("one for each admission, and each caller's first refusal")
                .isBetween(40 * 21, 40 * 22);
        assertThat(limiter.peek("all", "").remaining()).isEqualTo(100_000 - admitted);
    }

    @Test
    void refundsAndDebtsCountWhetherOrNotTheChargeHasBeenReported() {
        RateLimiter limiter = addInstance(1, QUOTA);
        limiter.tryAcquire("quota", "a");
        limiter.refund(limiter.tryAcquire("quota", "a", 5));
        Decision reported = limiter.tryAcquire("quota", "a", 7);
        assertThat(limiter.peek("quota", "a").remaining()).isEqualTo(992);
        limiter.refund(reported);
        assertThat(limiter.peek("quota", "a").remaining()).isEqualTo(999);

        limiter.settle(limiter.tryAcquire("quota", "a"), 2000);

        assertThat(limiter.tryAcquire("quota", "a").allowed()).isFalse();
    }

    @Test
    void whatWasSpentAheadCountsInAnOutageAndAfterItAndAtAStop() {
        RateLimiter limiter = addInstance(1, QUOTA);
        RateLimiter other = addInstance(1, QUOTA);
        assertThat(Fleet.admitted(limiter, "quota", "a", 31)).isEqualTo(31);
        fleet.breakRedis(redis);

        assertThat(limiter.tryAcquire("quota", "a"))
                .returns(true, Decision::degraded)
                .returns(968L, Decision::remaining);
        fleet.repairRedis(redis);
        Fleet.awaitRemaining(other, "quota", "a", 968);

        Fleet.admitted(limiter, "quota", "a", 8);
        fleet.store(0).stop();
        assertThat(other.peek("quota", "a").remaining()).isEqualTo(960);
    }

    /** To a thread that reads the clock and is then overtaken, the clock seems to have stepped back. */
    @ParameterizedTest(name = "overtaken by a request that {0}")
    @ValueSource(strings = {"asks Redis", "spends ahead"})
    void aRequestThatIsOvertakenAtTheStartOfAWindowLosesNoTokens(String other) {
        TestClock clock = new TestClock();
        RateLimiter limiter = fleet.add(
                LettuceConnector.create(redis.uri()),
                store -> store.instanceCount(new Counted(1)).clientClock(clock),
                Policy.named("api")
                        .algorithm(Algorithm.FIXED_WINDOW)
                        .limit("1000/min")
                        .tolerance(0.1)
                        .build());
        if (other.equals("spends ahead")) {
            clock.advance(Duration.ofSeconds(-1));
            limiter.tryAcquire("api", "a").orThrow();
            clock.advance(Duration.ofSeconds(1));
        }
        limiter.tryAcquire("api", "a").orThrow();

        clock.advance(Duration.ofMillis(-1));
        limiter.tryAcquire("api", "a").orThrow();
        clock.advance(Duration.ofMillis(2));

        assertThat(limiter.peek("api", "a").remaining()).isEqualTo(998);
    }

    @Test
    void tokensAreReportedToThePlanThatAdmittedThem() {
        RedisRig rig = fleet.own(new RedisRig());
        RateLimiter limiter = RateLimiter.builder(
                        rig.store(store -> store.instanceCount(new Counted(1)).clientClock(new TestClock())))
                .policy(Policy.named("api")
                        .limit("1000/h")
                        .plan("pro", "9000/day")
                        .tolerance(0.1)
                        .build())
                .build();
        Caller onPro = Caller.of("a", "pro");
        limiter.tryAcquire("api", "a");

        rig.holdReplies();
        CompletableFuture<Decision> inFlight = limiter.tryAcquireAsync(List.of(Charge.of("api", onPro, 1)));
        CompletableFuture<Decision> meanwhile = limiter.tryAcquireAsync("api", "a", 3);
        rig.releaseReplies();
        inFlight.join().orThrow();
        meanwhile.join().orThrow();
        limiter.tryAcquire("api", onPro, 10).orThrow();

        assertThat(limiter.peek("api", "a").remaining()).isEqualTo(996);
        assertThat(limiter.peek("api", onPro).remaining()).isEqualTo(8989);
    }

    @Test
    void aBalanceThatAFloodPushesOutIsReportedBeforeTheNextIsRead() {
        RateLimiter limiter = fleet.add(
                LettuceConnector.create(redis.uri()),
                store -> store.instanceCount(new Counted(1)).memoryCap(MemoryCap.DEFAULT.withCallers(10)),
                QUOTA);
        Fleet.admitted(limiter, "quota", "a", 11);

        IntStream.range(0, 40).forEach(i -> limiter.tryAcquire(Fleet.TIGHT, "invented" + i));

        assertThat(limiter.tryAcquire("quota", "a").remaining()).isEqualTo(988);
    }

    @Test
    void aReplyThatOutlivesItsBalanceIsNotSpentFrom() {
        RedisRig rig = fleet.own(new RedisRig());
        RateLimiter limiter = RateLimiter.builder(rig.store(
                        store -> store.instanceCount(new Counted(1)).memoryCap(MemoryCap.DEFAULT.withCallers(10))))
                .policy(QUOTA)
                .build();
        IntStream.range(0, 9).forEach(i -> limiter.tryAcquire("quota", "heavy" + i, 900));
        limiter.tryAcquire("quota", "a");

        rig.holdReplies();
        CompletableFuture<Decision> tooLargeToSpendAhead = limiter.tryAcquireAsync("quota", "a", 200);
        assertThat(Fleet.admitted(limiter, "quota", "a", 10)).isEqualTo(10);
        CompletableFuture<Decision> pushesItOut = limiter.tryAcquireAsync("quota", "newcomer");
        rig.releaseReplies();
        CompletableFuture.allOf(tooLargeToSpendAhead, pushesItOut).join();

        assertThat(limiter.tryAcquire("quota", "a").remaining()).isEqualTo(788);
    }

    @Test
    @Tag("slow")
    void anInstanceThatStopsUnderLoadReportsAllAndDoesNotWaitForTheLoadToEnd() {
        Policy vast =
                Policy.named("vast").limit("1_000_000_000/month").tolerance(0.1).build();
        TcpProxy distant = fleet.own(new TcpProxy(redis.port()));
        distant.delayReplies(Duration.ofMillis(20));
        RateLimiter limiter =
                fleet.add(LettuceConnector.create(RedisURI.create(RedisProcess.HOST, distant.port())), vast);
        Waits.pause(Duration.ofSeconds(8));
        AtomicInteger admitted = new AtomicInteger();
        int threads = 2;
        CompletableFuture<Void> load = CompletableFuture.runAsync(() -> Crowd.run(threads, thread -> {
            while (!limiter.tryAcquire("vast", "a").degraded()) {
                admitted.incrementAndGet();
            }
            return thread;
        }));
        Waits.eventually().until(() -> admitted.get() > 100_000);

        long began = System.nanoTime();
        fleet.store(0).stop();

        assertThat(Duration.ofNanos(System.nanoTime() - began))
                .as("without heartbeats, it would go on spending ahead for 1.5 s at least")
                .isLessThan(Duration.ofMillis(1500));
        load.join();
        assertThat(addInstance(1, vast).peek("vast", "a").budget().used())
                .as("give or take the requests that were under way")
                .isCloseTo(admitted.get(), within((long) threads));
    }

    @Test
    @Tag("slow")
    void instancesThatCountEachOtherStayWithinTheToleranceAndANewOneFirstWaitsToBeCounted() {
        for (int i = 0; i < 4; i++) {
            fleet.add(
                    LettuceConnector.create(redis.uri()),
                    store -> store.callListener((jobs, nanos) -> sent.addAndGet(jobs)),
                    QUOTA);
        }
        assertThat(Fleet.admitted(fleet.instance(3), "quota", "early", 20)).isEqualTo(20);
        assertThat(sent).hasValue(20);
        Waits.pause(Duration.ofSeconds(8));

        for (int caller = 0; caller < 20; caller++) {
            String id = "caller" + caller;
            List<Long> admitted = Crowd.run(16, thread -> Fleet.admitted(fleet.instance(thread % 4), "quota", id, 200));
            assertThat(admitted.stream().mapToLong(count -> count).sum()).isBetween(1000L, 1100L);
        }
        int before = sent.get();
        assertThat(Fleet.admitted(fleet.instance(3), "quota", "late", 10)).isEqualTo(10);
        assertThat(fleet.instance(3).tryAcquireAsync("quota", "late")).isCompleted();
        assertThat(sent.get()).isGreaterThan(before);
        fleet.assertNoOutage();
    }

    @Test
    void whatNeedsAnExactCountTakesNoTolerance() {
        List<UnaryOperator<Policy.Builder>> settings = List.of(
                policy -> policy.ban(Duration.ofHours(1)),
                policy -> policy.maxWait(Duration.ofSeconds(1)),
                policy -> policy.algorithm(Algorithm.LEAKY_BUCKET),
                policy -> policy.count(Count.FAILURES),
                policy -> policy.plan("pro", "3 concurrent"),
                policy -> policy.pausable());

        assertThat(settings)
                .allSatisfy(setting -> assertThatThrownBy(() -> setting.apply(
                                        Policy.named("p").limit("9/s").tolerance(0.05))
                                .build())
                        .hasMessageContaining("needs an exact count"));
        assertThatThrownBy(() -> Policy.named("p").limit("9/s").tolerance(0.26).build())
                .hasMessageContaining("between 0 and 25%");
    }

    private RateLimiter addInstance(int counted, Policy... policies) {
        return fleet.add(
                LettuceConnector.create(redis.uri()),
                store -> store.instanceCount(new Counted(counted)).callListener((jobs, nanos) -> sent.addAndGet(jobs)),
                policies);
    }
}
