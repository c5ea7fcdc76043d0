package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Decision;
import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing that was under way before a reset outlives it. */
class RedisResetOrderContractTest {
    @AutoClose
    private final RedisRig rig = new RedisRig();

    private final RedisStore store = rig.store(new TestClock());
    private final RateLimiter limiter =
            RateLimiter.builder(store).policy(Policy.of("api", "10/h")).build();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void notADebtThatIsStillQueued(boolean everyone) {
        Decision charged = limiter.tryAcquire("api", "alice");
        CompletableFuture<Decision> inFlight = heldOnItsWay("bob");
        limiter.settle(charged, 10);

        resetAndRelease(everyone);

        assertThat(inFlight.join().allowed()).isTrue();
        assertThat(limiter.peek("api", "alice").remaining()).isEqualTo(10);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void notARefusalThatAnOutageWouldRepeat(boolean everyone) {
        limiter.tryAcquire("api", "alice", 10);
        CompletableFuture<Decision> inFlight = heldOnItsWay("alice");

        resetAndRelease(everyone);
        store.stop();

        assertThat(inFlight.join().allowed()).isFalse();
        Decision inOutage = limiter.tryAcquire("api", "alice");
        assertThat(inOutage.degraded()).isTrue();
        assertThat(inOutage.allowed()).isTrue();
    }

    private CompletableFuture<Decision> heldOnItsWay(String caller) {
        rig.holdReplies();
        CompletableFuture<Decision> decision = limiter.tryAcquireAsync("api", caller);
        rig.passLaterReplies();
        return decision;
    }

    private void resetAndRelease(boolean everyone) {
        CompletableFuture<Boolean> reset =
                CompletableFuture.supplyAsync(() -> everyone ? limiter.resetAll("api") : limiter.reset("api", "alice"));
        assertThat(reset.copy()).failsWithin(Duration.ofMillis(200));
        rig.releaseReplies();
        assertThat(reset.join()).isTrue();
    }
}
