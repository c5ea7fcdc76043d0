package dev.ratelimit.spring.method;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.Caller;
import dev.ratelimit.DecisionListener;
import dev.ratelimit.Mode;
import dev.ratelimit.Outcome;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class MethodsTest {
    private static final String POLICIES = """
            ratelimit.policies:
              quota:    { limit: 10/h }
              failures: { limit: 2/h, count: failures }
              per-user: { limit: 1/h, plans.pro: 2/h }
              trial:    { limit: 1/h, mode: shadow }
              alone:    { limit: 1 concurrent, key: global }
            """;

    private final List<Outcome> outcomes = new CopyOnWriteArrayList<>();

    private void run(BiConsumer<Service, RateLimiter> test) {
        Workers.with(POLICIES, Service.class)
                .withBean(DecisionListener.class, () -> (policy, caller, outcome) -> outcomes.add(outcome))
                .run(context -> test.accept(context.getBean(Service.class), context.getBean(RateLimiter.class)));
    }

    @Test
    void aLimitWithoutAKeyIsOneBudgetThatAnOverrideCanChange() {
        run((service, limiter) -> {
            service.send("a");
            service.send("b");
            assertThatThrownBy(() -> service.send("c"))
                    .isInstanceOf(RateLimitExceededException.class)
                    .hasMessageContaining("'Service.send'");
            assertThat(service.runs()).isEqualTo(2);
            assertThat(outcomes).containsExactly(Outcome.ALLOWED, Outcome.ALLOWED, Outcome.REJECTED);

            limiter.overrides().on("Service.send").setMode(Mode.SHADOW);
            service.send("c");
            assertThat(service.runs()).isEqualTo(3);
            assertThat(outcomes).endsWith(Outcome.SHADOW_REJECTED);
        });
    }

    @Test
    void keysAndCostsComeFromArguments() {
        run((service, limiter) -> {
            service.charge("a", 3);
            service.charge("a", 1.5);
            service.charge("a", -4);
            service.charge("a", null);
            service.charge("A", 1);
            service.charge(null, 10);

            assertThat(limiter.peek("quota", "a").remaining()).isEqualTo(3);
            assertThat(limiter.peek("quota", "A").remaining()).isEqualTo(9);
            assertThatThrownBy(() -> service.charge(" ", 1)).isInstanceOf(RateLimitExceededException.class);
            assertThatThrownBy(() -> service.charge("b", 1e30)).hasMessageContaining("COST_EXCEEDS_LIMIT");
            assertThatThrownBy(() -> service.charge(new Object(), 1)).hasMessageContaining("a new caller each time");
            assertThat(service.runs()).isEqualTo(6);
        });
    }

    @Test
    void anExceptionIsAFailureWhetherItIsThrownOrSignalled() {
        run((service, limiter) -> {
            service.future("a", CompletableFuture.completedFuture("")).join();
            service.mono("b", Mono.just("")).block();
            service.flux("c", Flux.just("", "")).blockLast();
            assertThat(List.of("a", "b", "c"))
                    .allSatisfy(id ->
                            assertThat(limiter.peek("failures", id).remaining()).isEqualTo(2));

            IOException failure = new IOException();
            assertThat(service.future("a", CompletableFuture.failedFuture(failure)))
                    .isCompletedExceptionally();
            assertThatThrownBy(service.mono("b", Mono.error(failure))::block).hasCause(failure);
            assertThatThrownBy(service.flux("c", Flux.just("").concatWith(Mono.error(failure)))::blockLast)
                    .hasCause(failure);
            assertThatThrownBy(() -> service.fail("D", failure)).isSameAs(failure);
            assertThat(List.of("a", "b", "c", "d"))
                    .allSatisfy(id ->
                            assertThat(limiter.peek("failures", id).remaining()).isEqualTo(1));
        });
    }

    @Test
    void aPublisherIsLimitedEachTimeThatItIsSubscribedTo() {
        run((service, limiter) -> {
            Mono<String> failing = service.mono("a", Mono.error(new IllegalStateException()));
            assertThat(outcomes).isEmpty();

            assertThatThrownBy(failing.retry(5).subscribeOn(Schedulers.parallel())::block)
                    .isInstanceOf(RateLimitExceededException.class);
            assertThat(service.runs()).isEqualTo(2);
            assertThatThrownBy(service.future("a", CompletableFuture.completedFuture(""))::join)
                    .hasCauseInstanceOf(RateLimitExceededException.class);
        });
    }

    @Test
    void cancellingTheReturnedFutureCancelsTheWork() {
        run((service, limiter) -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            service.future("a", work).cancel(true);
            assertThat(work).isCancelled();
        });
    }

    @Test
    void callsWaitForTheirTurnsAndOneThatGivesUpIsRefunded() {
        run((service, limiter) -> {
            long started = System.nanoTime();
            service.paced();
            service.paced();
            service.paced();
            // The clock stands still, so the waits are 50 and 100 ms.
            assertThat(Duration.ofNanos(System.nanoTime() - started))
                    .isBetween(Duration.ofMillis(150), Duration.ofSeconds(3));
            assertThat(outcomes).containsExactly(Outcome.ALLOWED, Outcome.DELAYED, Outcome.DELAYED);

            service.slow().block();
            Disposable waiting = service.slow().subscribe();
            Waits.eventually().until(() -> outcomes.size() == 5);
            waiting.dispose();
            Waits.eventually()
                    .until(() -> limiter.peek("Service.slow", "").retryAfter().toSeconds() == 60);

            Thread.currentThread().interrupt();
            assertThatThrownBy(service::paced).isInstanceOf(CancellationException.class);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(service.runs()).isEqualTo(4);
        });
    }

    @Test
    void aPlaceIsHeldUntilAFutureOrAPublisherEnds() {
        run((service, limiter) -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            CompletableFuture<String> running = service.alone(work);
            assertThatThrownBy(service.stream(Flux.empty())::blockLast).hasMessageContaining("TOO_MANY_CONCURRENT");
            work.complete("done");
            assertThat(running).isCompletedWithValue("done");

            Disposable stream = service.stream(Flux.never()).subscribe();
            Waits.eventually().until(() -> service.runs() == 1);
            assertThat(service.alone(work)).isCompletedExceptionally();
            stream.dispose();

            assertThat(service.stream(Flux.just("a")).repeat(20).count().block())
                    .isEqualTo(21);
        });
    }

    @Test
    void aPlainFutureHoldsItsPlaceUntilItEndsAndItsExceptionIsAFailure() {
        run((service, limiter) -> {
            FutureTask<String> work = new FutureTask<>(() -> {
                throw new IOException();
            });
            assertThat(service.submit(work)).isSameAs(work);
            assertThatThrownBy(service.stream(Flux.empty())::blockLast).hasMessageContaining("TOO_MANY_CONCURRENT");

            work.run();

            Waits.eventually().until(() -> limiter.peek("alone", "").remaining() == 1);
            assertThat(service.submitAs("a", work)).isDone();
            assertThat(limiter.peek("failures", "a").remaining()).isEqualTo(1);
        });
    }

    @Test
    void aScheduledRunIsSkipped() {
        run((service, limiter) -> {
            service.sweep();
            service.sweep();
            service.sweepLater().block();
            service.sweepLater().block();
            assertThat(service.runs()).isEqualTo(2);
        });
    }

    @Test
    void aKeyThatNeedsARequestTakesTheThreadsUserOrFailsUnlessInShadow() {
        run((service, limiter) -> {
            assertThatThrownBy(service::personal)
                    .hasMessageContainingAll("personal()", "'per-user'", "needs a request");
            service.onTrial();
            assertThat(service.runs()).isEqualTo(1);

            SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "", "ROLE_PRO"));
            try {
                service.personal();
            } finally {
                SecurityContextHolder.clearContext();
            }
            assertThat(limiter.peek("per-user", Caller.of("ann", "pro")).remaining())
                    .isEqualTo(1);
        });
    }

    static class Service {
        private final AtomicInteger runs = new AtomicInteger();

        int runs() {
            return runs.get();
        }

        @RateLimited(limit = "2/h")
        void send(String to) {
            runs.incrementAndGet();
        }

        @RateLimited(policy = "quota", key = "#customer", costExpression = "#p1")
        void charge(Object customer, Number cost) {
            runs.incrementAndGet();
        }

        @RateLimited(policy = "failures", key = "#id")
        void fail(String id, IOException failure) throws IOException {
            throw failure;
        }

        @RateLimited(policy = "failures", key = "#id")
        CompletableFuture<String> future(String id, CompletableFuture<String> work) {
            return work;
        }

        @RateLimited(policy = "failures", key = "#id")
        Mono<String> mono(String id, Mono<String> work) {
            runs.incrementAndGet();
            return work;
        }

        @RateLimited(policy = "failures", key = "#id")
        Flux<String> flux(String id, Flux<String> work) {
            return work;
        }

        @RateLimited(limit = "20/s burst 1", maxWait = "5s")
        void paced() {
            runs.incrementAndGet();
        }

        @RateLimited(limit = "1/min", maxWait = "5m")
        Mono<Integer> slow() {
            return Mono.just(runs.incrementAndGet());
        }

        @Scheduled(fixedDelay = 1)
        @RateLimited(limit = "1/h")
        void sweep() {
            runs.incrementAndGet();
        }

        @Scheduled(fixedDelay = 1)
        @RateLimited(limit = "1/h")
        Mono<Integer> sweepLater() {
            return Mono.fromCallable(runs::incrementAndGet);
        }

        @RateLimited("alone")
        CompletableFuture<String> alone(CompletableFuture<String> work) {
            return work;
        }

        @RateLimited("alone")
        Future<String> submit(Future<String> work) {
            return work;
        }

        @RateLimited(policy = "failures", key = "#id")
        Future<String> submitAs(String id, Future<String> work) {
            return work;
        }

        @RateLimited("alone")
        Flux<String> stream(Flux<String> work) {
            runs.incrementAndGet();
            return work;
        }

        @RateLimited("per-user")
        void personal() {}

        @RateLimited("trial")
        void onTrial() {
            runs.incrementAndGet();
        }
    }
}
