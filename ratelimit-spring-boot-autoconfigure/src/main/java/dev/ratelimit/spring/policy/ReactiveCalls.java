package dev.ratelimit.spring.policy;

import dev.ratelimit.Decision;
import dev.ratelimit.Ending;
import dev.ratelimit.spring.policy.Call.Owed;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Admits calls without blocking. It is apart from {@link Calls}, so that it is loaded only where Reactor is used. */
public final class ReactiveCalls {
    private ReactiveCalls() {}

    /**
     * Opens an admission for each subscription. One that works for no caller asks for its target anew, since it may be
     * subscribed to for as long as the application runs, as a scheduled method's is, and must follow a refresh.
     */
    public static Mono<Call> open(Calls calls, Supplier<Call.Target> targets) {
        return ReactiveCalls.<Supplier<Call>>withRequest(calls, request -> {
                    Call.Target target = targets.get();
                    List<Owed> owed = calls.owedBy(target, target.policies(), request);
                    return () -> calls.open(target, owed);
                })
                .map(Supplier::get);
    }

    /**
     * Opens an admission for each try of one call. A try may start on any thread, so the parts of keys that need
     * the current request are read now.
     */
    public static Function<Call.Target, Mono<Call>> triesOf(Calls calls, Call.Target first) {
        List<KeyedPolicy> byRequest = first.policies().stream()
                .filter(policy -> CallKeys.needsRequest(first, policy))
                .toList();
        if (byRequest.isEmpty()) {
            return target -> open(calls, () -> target);
        }
        Mono<List<CallKeys>> known =
                withRequest(calls, request -> calls.readKeys(first, byRequest, request, CallKeys::detached));
        return target -> {
            List<KeyedPolicy> others = new ArrayList<>(target.policies());
            others.removeAll(byRequest);
            return known.zipWith(
                    withRequest(calls, request -> calls.owedBy(target, others, request)), (early, late) -> {
                        Stream<Owed> byInboundCaller = early.stream()
                                .filter(keys -> target.policies().contains(keys.policy()))
                                .map(keys -> keys.of(target).owed());
                        return calls.open(
                                target,
                                Stream.concat(byInboundCaller, late.stream()).toList());
                    });
        };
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

    private static <T> Mono<T> withRequest(Calls calls, Function<@Nullable CurrentRequest, T> reader) {
        CurrentRequest onThread = calls.requestOnThisThread();
        if (onThread != null || Users.onThisThread() != null) {
            // The subscription may come on another thread, or when the server has reused the request for someone else.
            try {
                return Mono.just(reader.apply(onThread));
            } catch (RuntimeException e) {
                return Mono.error(e);
            }
        }
        return Mono.deferContextual(context -> {
            CurrentRequest.Reactive request = context.getOrDefault(CurrentRequest.Reactive.class, null);
            return request == null ? Mono.just(reader.apply(null)) : request.whenKnown(() -> reader.apply(request));
        });
    }
}
