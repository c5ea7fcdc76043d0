package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Count;
import dev.ratelimit.Decision;
import dev.ratelimit.Limit;
import dev.ratelimit.Mode;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The refusal cache, seen from outside: which refusals cost a call to Redis. */
class CachedRefusalsTest {
    @AutoClose
    private final RedisRig rig = new RedisRig();

    private final TestClock clock = new TestClock();
    private final RateLimiter limiter = instance();

    private RateLimiter instance() {
        return RateLimiter.builder(rig.store(clock))
                .policy(Policy.named("api").limit("2/h").plan("pro", "9/h").build())
                .policy(Policy.of("quick", "1/300ms"))
                .policy(Policy.named("login").limit("1/h").count(Count.FAILURES).build())
                .policy(Policy.named("trial").limit("1/h").mode(Mode.SHADOW).build())
                .build();
    }

    @Test
    void aFloodFromARefusedCallerCostsOneCallASecondAndItsRetryTimeCountsDown() {
        limiter.tryAcquire("api", "alice", 2);
        for (int millis = 0; millis < 3000; millis += 10) {
            Decision refusal = limiter.tryAcquire("api", "alice");
            assertThat(refusal.retryAfter()).isEqualTo(Duration.ofMinutes(30).minusMillis(millis));
            assertThat(refusal.resetAfter()).isEqualTo(Duration.ofHours(1).minusMillis(millis));
            clock.advance(Duration.ofMillis(10));
        }
        assertThat(rig.calls()).hasSize(1 + 3);
    }

    @Test
    void aFloodOfInventedKeysFromARefusedAddressIsNotSentButAKnownKeyIsRead() {
        limiter.tryAcquire("login", "address");
        limiter.tryAcquire("api", "known", 2);
        clock.advance(Duration.ofMinutes(59));
        limiter.tryAcquire("api", "known");

        for (int i = 0; i < 100; i++) {
            assertThat(limiter.tryAcquire(List.of(Charge.of("api", "key" + i, 1), Charge.of("login", "address", 1)))
                            .retryAfter())
                    .isEqualTo(Duration.ofMinutes(1));
        }

        assertThat(rig.calls()).hasSize(3 + 1);
        assertThat(limiter.tryAcquire(List.of(Charge.of("api", "known", 2), Charge.of("login", "address", 1)))
                        .retryAfter())
                .isEqualTo(Duration.ofMinutes(31));
    }

    @Test
    void aShortWaitIsRememberedToItsLastMicrosecondAndNoLonger() {
        limiter.tryAcquire("quick", "alice");
        limiter.tryAcquire("quick", "alice");
        clock.advance(Duration.ofMillis(300).minusNanos(1000));
        assertThat(limiter.tryAcquire("quick", "alice").allowed()).isFalse();
        assertThat(rig.calls()).hasSize(2);
        clock.advance(Duration.ofNanos(1000));
        assertThat(limiter.tryAcquire("quick", "alice").allowed()).isTrue();
    }

    @Test
    void aRefusalHoldsOnlyForTheSameCallerCostAndPlan() {
        limiter.tryAcquire("api", "alice");
        assertThat(limiter.tryAcquire("api", "alice", 2).allowed()).isFalse();
        assertThat(limiter.tryAcquire("api", "bob", 2).allowed()).isTrue();
        assertThat(limiter.tryAcquire("api", "alice", 1).allowed()).isTrue();
        assertThat(limiter.tryAcquire("api", Caller.of("alice", "pro"), 2).allowed())
                .isTrue();
    }

    @Test
    void aCheaperRequestThatIsAdmittedMeanwhileLengthensTheWait() {
        limiter.tryAcquire("api", "alice");
        assertThat(limiter.tryAcquire("api", "alice", 2).retryAfter()).isEqualTo(Duration.ofMinutes(30));
        limiter.tryAcquire("api", "alice");
        assertThat(limiter.tryAcquire("api", "alice", 2).retryAfter()).isEqualTo(Duration.ofHours(1));
    }

    @Test
    void aResetOnAnotherInstanceIsSeenAfterOneSecondAndByAPeekAtOnce() {
        limiter.tryAcquire("api", "alice", 2);
        limiter.tryAcquire("api", "alice");
        instance().reset("api", "alice");

        clock.advance(Duration.ofMillis(999));
        assertThat(limiter.peek("api", "alice").allowed()).isTrue();
        assertThat(limiter.tryAcquire("api", "alice").allowed()).isFalse();
        clock.advance(Duration.ofMillis(1));
        assertThat(limiter.tryAcquire("api", "alice").allowed()).isTrue();
    }

    @ParameterizedTest
    @EnumSource(Relief.class)
    void reliefOnThisInstanceIsSeenAtOnce(Relief relief) {
        Decision earlier = limiter.tryAcquire("api", "alice", 2);
        assertThat(limiter.tryAcquire("api", "alice").allowed()).isFalse();

        relief.give(limiter, earlier);

        assertThat(limiter.tryAcquire("api", "alice").allowed()).isTrue();
    }

    @ParameterizedTest
    @EnumSource(Relief.class)
    void aRefusalThatReliefOvertookIsNotRemembered(Relief relief) {
        Decision earlier = limiter.tryAcquire("api", "alice", 2);
        rig.holdReplies();
        CompletableFuture<Decision> onItsWay = limiter.tryAcquireAsync("api", "alice");
        rig.passLaterReplies();

        CompletableFuture<Void> given = CompletableFuture.runAsync(() -> relief.give(limiter, earlier));
        // A reset is not done until the calls before it are.
        given.copy().completeOnTimeout(null, 200, TimeUnit.MILLISECONDS).join();
        assertThat(onItsWay).isNotDone();
        rig.releaseReplies();
        given.join();

        assertThat(onItsWay.join().allowed()).isFalse();
        assertThat(limiter.tryAcquire("api", "alice").allowed()).isTrue();
    }

    @Test
    void aRefusalThatHangsOnAttemptsInFlightIsNotRemembered() {
        List<Charge> login = List.of(Charge.of("login", "alice", 1));
        limiter.reserve(Decision.unlimited(), login, Duration.ZERO);
        IntStream.range(0, 3).forEach(i -> limiter.reserve(Decision.unlimited(), login, Duration.ZERO));
        assertThat(rig.calls()).hasSize(4);
    }

    @Test
    void whatShadowWouldRefuseIsNotRemembered() {
        IntStream.range(0, 4).forEach(i -> limiter.tryAcquire("trial", "alice"));
        assertThat(rig.calls()).hasSize(4);
    }

    enum Relief {
        REFUND,
        RESET,
        RESET_ALL,
        RAISED_LIMIT;

        void give(RateLimiter limiter, Decision earlier) {
            switch (this) {
                case REFUND -> limiter.refund(earlier);
                case RESET -> limiter.reset("api", "alice");
                case RESET_ALL -> limiter.resetAll("api");
                case RAISED_LIMIT -> limiter.overrides().setLimit("api", Limit.parseAll("3/h"), null);
            }
        }
    }
}
