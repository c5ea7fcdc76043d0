package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Algorithm;
import dev.ratelimit.Budget;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.OnOutage;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Refusal;
import dev.ratelimit.Reservation;
import dev.ratelimit.memory.MemoryCap;
import dev.ratelimit.store.CallerThread;
import dev.ratelimit.testing.Crowd;
import dev.ratelimit.testing.Fleet;
import dev.ratelimit.testing.Pauses;
import dev.ratelimit.testing.RedisProcess;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import dev.ratelimit.testing.Waits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An instance that is busy, starved or slow, at default settings, beside a Redis that is well. */
class OverloadTest {
    @RegisterExtension
    final Fleet fleet = new Fleet();

    private final RedisProcess redis = fleet.own(RedisProcess.start());

    @ParameterizedTest(name = "{0} times for {1} ms")
    @CsvSource({"40, 75", "3, 1500"})
    @Tag("slow")
    void aJvmThatIsStoppedAdmitsNobodyWhoHasUsedUpTheMonth(int times, int millis) {
        Policy quota = Policy.of("quota", "1/month");
        RateLimiter warm = addInstance(quota);
        IntStream.range(0, 20_000)
                .mapToObj(i -> warm.tryAcquireAsync("quota", "caller" + i))
                .toList()
                .forEach(CompletableFuture::join);
        CompletableFuture<Void> pauses = CompletableFuture.runAsync(
                () -> Pauses.stopThisJvm(times, Duration.ofMillis(millis), Duration.ofMillis(25)),
                task -> new Thread(task).start());
        // It has seen none of the callers, so an outage would give each of them a share.
        RateLimiter cold = addInstance(quota);
        AtomicInteger asked = new AtomicInteger();

        List<Boolean> anyAdmitted = Crowd.run(256, thread -> {
            boolean admitted = false;
            do {
                int number = asked.getAndIncrement();
                if (number == 1000) {
                    redis.run("CLIENT KILL TYPE normal");
                }
                admitted |= cold.tryAcquire("quota", "caller" + number % 20_000).allowed();
            } while (!pauses.isDone());
            return admitted;
        });

        pauses.join();
        assertThat(anyAdmitted).containsOnly(false);
        fleet.assertNoOutage();
    }

    @Test
    void aLoopOfNonBlockingCallsGetsExactlyWhatIsGranted() {
        RateLimiter limiter = addInstance(Policy.of("quota", "100_000/month"));

        List<CompletableFuture<Boolean>> asked = IntStream.range(0, 200_000)
                .mapToObj(i -> limiter.tryAcquireAsync("quota", "a").thenApply(Decision::allowed))
                .toList();

        assertThat(asked.stream().filter(CompletableFuture::join).count()).isEqualTo(100_000);
        assertThat(limiter.storeStatus().outages()).isZero();
    }

    @Test
    void pastTheQueuesCapRequestsAreRefusedAndNeverAdmitted() {
        try (RedisRig rig = new RedisRig()) {
            RateLimiter limiter = RateLimiter.builder(
                            rig.store(store -> store.memoryCap(MemoryCap.DEFAULT.withBytes(7_000_000))))
                    .policy(Policy.named("open")
                            .limit("1_000_000/h")
                            .onOutage(OnOutage.ALLOW)
                            .build())
                    .build();
            rig.holdReplies();
            List<CompletableFuture<Decision>> asked = IntStream.range(0, 10_500)
                    .mapToObj(i -> limiter.tryAcquireAsync("open", "a"))
                    .toList();
            rig.releaseReplies();

            assertThat(asked.subList(0, 10_000))
                    .allMatch(decision -> decision.join().allowed());
            assertThat(asked.subList(10_000, 10_500))
                    .allMatch(decision -> decision.join().refusal() == Refusal.RATE_LIMITER_UNAVAILABLE);
            assertThat(limiter.storeStatus().degradedDecisions()).isEqualTo(500);
            assertThat(fleet.log()).singleElement().asString().contains("10000 decisions are waiting");
            assertThat(limiter.tryAcquire("open", "a").allowed()).isTrue();
        }
    }

    @Test
    void anInterruptedWaitIsRefunded() {
        try (RedisRig rig = new RedisRig()) {
            RateLimiter limiter = RateLimiter.builder(rig.store())
                    .policy(Policy.of("p", "9/month", "9 concurrent"))
                    .build();
            CallerThread thread = new CallerThread();
            rig.holdReplies();
            CompletableFuture<Decision> asked = limiter.reserveAsync(new Reservation(
                    Decision.unlimited(), List.of(Charge.of("p", "a", 1)), Duration.ZERO, true, () -> false, thread));

            Thread.currentThread().interrupt();
            Assertions.assertThrows(InterruptedException.class, () -> thread.awaitInterruptibly(asked));
            rig.releaseReplies();

            Fleet.awaitRemaining(limiter, "p", "a", 9);
        }
    }

    @Test
    void aSlowListenerDelaysOnlyItsOwnRequest() {
        addInstance();
        RateLimiter limiter = RateLimiter.builder(fleet.store(0))
                .policy(Policy.of("p", "100/month"))
                .listener((policy, caller, outcome) -> Waits.pause(Duration.ofMillis(20)))
                .build();
        Set<Thread> heardOn = ConcurrentHashMap.newKeySet();
        RateLimiter watched = RateLimiter.builder(fleet.store(0))
                .policy(Policy.of("p", "100/month"))
                .listener((policy, caller, outcome) -> heardOn.add(Thread.currentThread()))
                .build();

        assertThat(Crowd.run(200, i -> limiter.tryAcquire("p", "a")))
                .filteredOn(Decision::allowed)
                .hasSize(100);
        IntStream.range(0, 100).forEach(i -> watched.tryAcquire("p", "b"));

        assertThat(heardOn).containsExactly(Thread.currentThread());
        fleet.assertNoOutage();
    }

    @Test
    @Tag("slow")
    void refundsFromTheStartOfAFullSlidingLogCauseNoOutage() {
        TestClock clock = new TestClock();
        Policy log = Policy.named("log")
                .limit("100_000/h")
                .algorithm(Algorithm.SLIDING_LOG)
                .build();
        RateLimiter limiter = fleet.add(LettuceConnector.create(redis.uri()), store -> store.clientClock(clock), log);
        addInstance();
        List<Decision> oldest = new ArrayList<>();
        for (int i = 0; i < 100_000; i++) {
            clock.advance(Duration.ofNanos(1000));
            Decision decision = limiter.tryAcquire("log", "a").orThrow();
            if (i < 400) {
                oldest.add(decision);
            }
        }
        fleet.load();

        oldest.subList(0, 200).forEach(limiter::refund);
        for (Decision decision : oldest.subList(200, 400)) {
            limiter.refund(decision);
            Waits.pause(Duration.ofMillis(1));
        }

        assertThat(limiter.peek("log", "a").remaining()).isEqualTo(400);
        fleet.assertNoOutage();
    }

    /** A table that searched them one by one would compare five billion pairs, and not end within the minute. */
    @Test
    @Tag("slow")
    void idsWithOneHashCodeAreRefusedLikeAnyOthers() {
        RateLimiter limiter = addInstance(Policy.of("p", "1/h"));
        List<String> ids = IntStream.range(0, 1 << 17)
                .mapToObj(i ->
                        Integer.toBinaryString(i | 1 << 17).replace("0", "Aa").replace("1", "BB"))
                .toList();
        assertThat(ids.stream().map(String::hashCode).distinct()).hasSize(1);

        List<Integer> admitted = Crowd.run(
                64,
                thread -> IntStream.range(0, 2 * ids.size() / 64)
                        .map(i -> limiter.tryAcquire("p", ids.get(i / 2 * 64 + thread))
                                        .allowed()
                                ? 1
                                : 0)
                        .sum());

        assertThat(admitted).containsOnly(ids.size() / 64);
    }

    @Test
    @Tag("slow")
    void holdsOutlastTheirLeaseWhileTheWorkRunsAndLapseWhenNobodyCouldFinishIt() {
        Policy login = Policy.named("login")
                .limit("20/15m", "21 concurrent")
                .count(Count.FAILURES)
                .ban(Duration.ofHours(1))
                .build();
        RateLimiter limiter = addInstance(login);
        RateLimiter other = addInstance(login);
        List<Charge> charges = List.of(Charge.of("login", "a", 1));
        List<Decision> running = Stream.generate(() -> limiter.attempt(charges).orThrow())
                .limit(20)
                .toList();
        limiter.attempt(List.of(Charge.of("login", "abandoned", 1))).orThrow();
        System.gc();

        Waits.pause(Duration.ofSeconds(14));

        assertThat(other.peek("login", "abandoned").budgets())
                .map(Budget::remaining)
                .containsExactly(20L, 21L);
        assertThat(other.tryAcquire(charges).budgets())
                .noneMatch(Budget::banned)
                .map(Budget::remaining)
                .containsExactly(0L, 1L);
        running.forEach(attempt -> limiter.finish(attempt, Ending.SUCCESS));
        Fleet.awaitRemaining(other, "login", "a", 20);
    }

    private RateLimiter addInstance(Policy... policies) {
        return fleet.add(LettuceConnector.create(redis.uri()), policies);
    }
}
