package dev.ratelimit.spring.method;

import dev.ratelimit.Ending;
import dev.ratelimit.spring.policy.Call;
import dev.ratelimit.spring.policy.ReactiveCalls;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Limits a method that returns a publisher, or suspends. Each subscription is a call, and ends with its last signal.
 */
final class PublisherMethods {
    private PublisherMethods() {}

    /** Inside Spring's proxies a suspending function is a {@code Mono}, or a {@code Flux} if it returns a flow. */
    static ReactiveAdapter ofSuspending(Method method) {
        boolean flow =
                new MethodParameter(method, -1).getParameterType().getName().equals("kotlinx.coroutines.flow.Flow");
        return Objects.requireNonNull(
                ReactiveAdapterRegistry.getSharedInstance().getAdapter(flow ? Flux.class : Mono.class));
    }

    static Object limit(Supplier<MethodCall> underCurrentLimits, ReactiveAdapter adapter) {
        MethodCall target = underCurrentLimits.get();
        boolean skips = target.skipsWhenRefused();
        Flux<Object> limited = ReactiveCalls.open(target.calls, underCurrentLimits::get)
                .flatMapMany(call -> ReactiveCalls.admit(call, target::refusal)
                        .thenMany(Flux.defer(() -> run(target, adapter, call)))
                        .onErrorComplete(thrown -> skips && !call.decision().allowed()));
        // Taking the first value would cancel the work just before it succeeds.
        return adapter.fromPublisher(adapter.isMultiValue() ? limited : limited.singleOrEmpty());
    }

    private static Flux<Object> run(MethodCall target, ReactiveAdapter adapter, Call call) {
        return Flux.from(proceed(target, adapter))
                .doOnComplete(() -> call.end(null))
                .doOnError(call::end)
                .doOnCancel(() -> call.endAs(Ending.UNKNOWN));
    }

    private static Publisher<Object> proceed(MethodCall target, ReactiveAdapter adapter) {
        try {
            // An invocation can proceed only once, and a retry subscribes again.
            return adapter.toPublisher(
                    ((ProxyMethodInvocation) target.invocation).invocableClone().proceed());
        } catch (Throwable e) {
            return Mono.error(e);
        }
    }
}
