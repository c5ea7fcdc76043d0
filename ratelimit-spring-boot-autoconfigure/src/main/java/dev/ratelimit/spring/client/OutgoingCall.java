package dev.ratelimit.spring.client;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.spring.policy.Admissions;
import dev.ratelimit.spring.policy.Call;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;

/** The admission of an outgoing call, which also heeds the partner's answers. */
final class OutgoingCall extends Call {
    private static final BinaryOperator<Duration> LONGER = BinaryOperator.maxBy(Comparator.naturalOrder());

    /** Asking for a pause takes about this long, so after a shorter wait the decision's own word is as fresh. */
    private static final Duration ROUND_TRIP = Duration.ofMillis(1);

    private final List<Owed> owed;
    private volatile long queuedNanos;
    private volatile boolean lostTurn;

    OutgoingCall(Admissions shared, List<Owed> owed) {
        super(shared, owed);
        this.owed = owed;
    }

    @Override
    public CompletableFuture<Decision> admit(Executor executor) {
        CompletableFuture<Decision> turn = decide(executor);
        if (turn.isDone() && !hasWaited(decision())) {
            return turn;
        }
        queuedNanos = System.nanoTime();
        CompletableFuture<Decision> result = new CompletableFuture<>();
        awaitTurn(turn, result, executor);
        return result;
    }

    /** Returns how to end the call once its body has been read. */
    Ending answered(HttpStatusCode status, HttpHeaders headers) {
        Duration pause = status.value() == 429 || status.value() == 503 ? RetryAfter.in(headers) : Duration.ZERO;
        if (!pause.isZero()) {
            pausable().forEach(each -> limiter.pause(each.policy().name(), each.caller(), pause));
        }
        refundIf((policy, caller) -> policy.refundOn().contains(status.value()));
        if (status.value() == 401) {
            failed();
        }
        return status.is5xxServerError() ? Ending.ERROR : status.isError() ? Ending.FAILURE : Ending.SUCCESS;
    }

    /**
     * Whether the call keeps its permit until its body has been read. An interceptor that tries again after an error or
     * a redirect may never close that response, and would then wait for its own permit.
     */
    boolean lastsThroughBody(HttpStatusCode status) {
        return decision().hasHolds() && status.is2xxSuccessful();
    }

    /** All of a call's turns share one max-wait. */
    @Override
    protected Duration longestWait() {
        if (!lostTurn) {
            return super.longestWait();
        }
        long waitedNanos = System.nanoTime() - queuedNanos;
        return pausable()
                .map(each -> each.policy().policy().maxWait().minusNanos(waitedNanos))
                .reduce(Duration.ZERO, LONGER);
    }

    /** A turn may have been taken long before a pause began. If it comes during the pause, the call takes another. */
    @SuppressWarnings("FutureReturnValueIgnored") // Each callback passes its outcome to the result.
    private void awaitTurn(CompletableFuture<Decision> turn, CompletableFuture<Decision> result, Executor executor) {
        result.whenComplete((decision, thrown) -> {
            if (result.isCancelled()) {
                turn.cancel(false);
                endAs(Ending.REFUNDED);
            }
        });
        turn.thenCompose(decision ->
                        hasWaited(decision) ? longestPause(executor) : CompletableFuture.completedFuture(Duration.ZERO))
                .thenAccept(pause -> {
                    if (pause.isZero() || result.isDone()) {
                        result.complete(decision());
                    } else {
                        lostTurn = true;
                        startOver();
                        awaitTurn(decide(executor), result, executor);
                    }
                })
                .exceptionally(thrown -> {
                    result.completeExceptionally(thrown);
                    return null;
                });
    }

    private static boolean hasWaited(Decision decision) {
        return decision.allowed() && decision.delay().compareTo(ROUND_TRIP) > 0;
    }

    private Stream<Owed> pausable() {
        return owed.stream().filter(each -> each.policy().policy().isPausable());
    }

    private CompletableFuture<Duration> longestPause(Executor executor) {
        return pausable()
                .map(each -> limiter.pausedFor(each.policy().name(), each.caller(), executor))
                .reduce(
                        CompletableFuture.completedFuture(Duration.ZERO),
                        (one, other) -> one.thenCombine(other, LONGER));
    }
}
