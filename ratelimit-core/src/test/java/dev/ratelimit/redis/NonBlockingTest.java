package dev.ratelimit.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.Policy;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.testing.RedisRig;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinWorkerThread;
import org.junit.jupiter.api.Test;

class NonBlockingTest {
    @Test
    void callbacksRunInThePoolAndNotOnRedisClientsThreadOrOneOfTheirOwn() {
        try (RedisRig rig = new RedisRig()) {
            RateLimiter limiter = RateLimiter.builder(rig.store())
                    .policy(Policy.of("api", "1/h"))
                    .build();
            rig.holdReplies();
            CompletableFuture<Thread> ranOn =
                    limiter.tryAcquireAsync("api", "alice").thenApply(decision -> Thread.currentThread());
            rig.releaseReplies();

            // A thread that joins may run the callback itself.
            await().until(ranOn::isDone);
            assertThat(ranOn.join()).isInstanceOf(ForkJoinWorkerThread.class);
        }
    }
}
