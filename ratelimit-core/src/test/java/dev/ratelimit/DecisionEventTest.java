package dev.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ratelimit.store.CallerThread;
import dev.ratelimit.testing.RedisRig;
import dev.ratelimit.testing.TestClock;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class DecisionEventTest {
    @Test
    void aListenerHearsEverythingAndNeverOnRedissThread() {
        List<DecisionEvent> events = new CopyOnWriteArrayList<>();
        Set<String> threads = ConcurrentHashMap.newKeySet();
        TestClock clock = new TestClock();
        Caller acme = Caller.of("acme", "pro");
        try (RedisRig rig = new RedisRig()) {
            RateLimiter limiter = RateLimiter.builder(rig.store(clock))
                    .policy(Policy.named("api")
                            .limit("1/s")
                            .plan("pro", "100/min", "4/day")
                            .build())
                    .eventListener(event -> {
                        throw new IllegalStateException("changes nothing");
                    })
                    .eventListener(events::add)
                    .eventListener(event -> threads.add(Thread.currentThread().getName()))
                    .build();
            List<Charge> charges = List.of(Charge.of("api", acme, 3));

            rig.holdReplies();
            CompletableFuture<Decision> first = limiter.tryAcquireAsync(charges);
            rig.releaseReplies();
            first.join();
            CallerThread thread = new CallerThread();
            thread.await(limiter.reserveAsync(new Reservation(
                    Decision.unlimited(),
                    charges,
                    Duration.ZERO,
                    true,
                    () -> false,
                    thread,
                    () -> "GET /v1/items",
                    Duration.ZERO,
                    Runnable::run)));

            assertThat(events)
                    .extracting(
                            DecisionEvent::caller,
                            DecisionEvent::outcome,
                            DecisionEvent::route,
                            DecisionEvent::cost,
                            DecisionEvent::usage)
                    .containsExactly(
                            tuple(acme, Outcome.ALLOWED, null, 3L, 0.75),
                            tuple(acme, Outcome.REJECTED, "GET /v1/items", 3L, 0.75));
            DecisionEvent refusal = events.get(1);
            assertThat(refusal.fingerprint()).isEqualTo(limiter.fingerprint("api", acme));
            assertThat(refusal.budgets()).hasSize(2);
            assertThat(refusal.budget())
                    .extracting(budget -> budget.limit().toString(), Budget::used, Budget::resetsAt)
                    .containsExactly("4/day", 3L, clock.instant().plus(Duration.ofHours(18)));
            assertThat(threads)
                    .hasSize(2)
                    .anyMatch(name -> name.contains("commonPool"))
                    .contains(Thread.currentThread().getName());
        }
    }
}
