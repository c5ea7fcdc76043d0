package dev.ratelimit.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.Caller;
import dev.ratelimit.Charge;
import dev.ratelimit.Decision;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.Reservation;
import dev.ratelimit.testing.TestClock;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.function.BooleanSupplier;

/** One caller's requests on some policies, against a clock that the test moves. */
record Timeline(RateLimiter limiter, TestClock clock, List<String> policies, Caller caller) {
    private static final Map<String, Long> NANOS = Map.of(
            "us", 1_000L,
            "ms", 1_000_000L,
            "s", 1_000_000_000L,
            "min", 60_000_000_000L,
            "h", 3_600_000_000_000L,
            "d", 86_400_000_000_000L);

    /** Reads a sum such as {@code 1.5s} or {@code 1min -1us}. */
    static Duration time(String text) {
        return Arrays.stream(text.split(" ", -1))
                .map(term -> new BigDecimal(term.replaceAll("[a-z]", ""))
                        .multiply(BigDecimal.valueOf(NANOS.get(term.replaceAll("[^a-z]", "")))))
                .map(nanos -> Duration.ofNanos(nanos.longValueExact()))
                .reduce(Duration.ZERO, Duration::plus);
    }

    Timeline after(String time) {
        clock.advance(time(time));
        return this;
    }

    Timeline at(String instant) {
        clock.set(Instant.parse(instant));
        return this;
    }

    Timeline as(String callerId) {
        return as(Caller.of(callerId));
    }

    Timeline as(Caller other) {
        return new Timeline(limiter, clock, policies, other);
    }

    Timeline onPlan(String plan) {
        return as(Caller.of(caller.id(), plan));
    }

    Timeline on(String... others) {
        return new Timeline(limiter, clock, List.of(others), caller);
    }

    List<Charge> charges(long cost) {
        return policies.stream().map(policy -> Charge.of(policy, caller, cost)).toList();
    }

    Verdict ask(long cost) {
        return new Verdict(limiter, limiter.tryAcquire(charges(cost)));
    }

    /** Asks as a web request does: willing to wait for a turn, and as an attempt that is ended later. */
    Verdict reserve(long cost) {
        return reserve(Decision.unlimited(), cost);
    }

    Verdict reserve(Decision earlier, long cost) {
        return new Verdict(limiter, limiter.reserve(earlier, charges(cost), Duration.ofDays(366)));
    }

    /** As {@link #reserve}, for a request that a later stage may refuse. */
    Verdict earlyStage(long cost) {
        Reservation step =
                new Reservation(Decision.unlimited(), charges(cost), Duration.ZERO, false, () -> false, Runnable::run);
        return new Verdict(limiter, limiter.reserveAsync(step).join());
    }

    /** Asks for one token, and runs the action just before it would first wait for what others hold. */
    CompletableFuture<Decision> waitingForHolds(Decision earlier, Runnable beforeWaiting) {
        BooleanSupplier mayWait = () -> {
            beforeWaiting.run();
            return true;
        };
        return limiter.reserveAsync(
                new Reservation(earlier, charges(1), Duration.ofDays(366), true, mayWait, ForkJoinPool.commonPool()));
    }

    Verdict peek() {
        return new Verdict(limiter, limiter.peek(charges(1)));
    }

    Timeline hasLeft(long tokens) {
        assertThat(peek().decision().remaining()).as("tokens left").isEqualTo(tokens);
        return this;
    }

    /** Asks for single tokens until one is refused. */
    Timeline admitsExactly(int requests) {
        for (int i = 0; i < requests; i++) {
            ask(1).admitted();
        }
        ask(1).refused();
        return this;
    }
}
