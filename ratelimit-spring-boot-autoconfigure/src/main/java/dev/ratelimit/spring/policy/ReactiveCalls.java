package dev.ratelimit.spring.policy;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.spring.policy.Call.Owed;
import java.util.List;
import java.util.function.Function;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Admits calls without blocking. It is apart from {@link Calls}, so that it is loaded only where Reactor is used. */
public final class ReactiveCalls {
    private ReactiveCalls() {}

    /** Opens an admission for each subscription. */
    public static Mono<Call> open(Calls calls, Call.Target target) {
        return owedBy(calls, target).map(owed -> calls.open(target, owed));
    }

    /** Completes empty when the call may go ahead. A refusal or a cancellation ends the call. */
    public static Mono<Void> admit(Call call, Function<Decision, RuntimeException> refusal) {
        // What follows must be free to block if the subscriber's thread was.
        Scheduler scheduler = Schedulers.isInNonBlockingThread() ? Schedulers.parallel() : Schedulers.boundedElastic();
        return Mono.fromFuture(() -> call.admit(scheduler::schedule))
                .doOnCancel(() -> call.endAs(Ending.REFUNDED))
                .flatMap(decision -> {
                    if (decision.allowed()) {
                        return Mono.empty();
                    }
                    call.endAs(Ending.REFUNDED);
                    return Mono.error(refusal.apply(decision));
                });
    }

    private static Mono<List<Owed>> owedBy(Calls calls, Call.Target target) {
        CurrentRequest onThread = calls.requestOnThisThread();
        if (onThread != null || Users.onThisThread() != null) {
            // The subscription may come on another thread, or when the server has reused the request for someone else.
            try {
                return Mono.just(calls.owedBy(target, onThread));
            } catch (RuntimeException e) {
                return Mono.error(e);
            }
        }
        return Mono.deferContextual(context -> {
            CurrentRequest.Reactive request = context.getOrDefault(CurrentRequest.Reactive.class, null);
            return request == null
                    ? Mono.just(calls.owedBy(target, null))
                    : request.whenKnown(() -> calls.owedBy(target, request));
        });
    }
}
