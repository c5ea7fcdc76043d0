package dev.ratelimit.spring.method;

import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.CurrentRequest;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.ReactiveAdapter;

/** Intercepts the limited methods of one bean. */
final class LimitAdvisor extends StaticMethodMatcherPointcut implements PointcutAdvisor, MethodInterceptor {
    private record Intercepted(
            LimitedMethod limited, @Nullable ReactiveAdapter publisher) {}

    private final Map<Method, Optional<Intercepted>> byCalled = new ConcurrentHashMap<>();
    private final List<Class<?>> types;
    private final Map<Method, LimitedMethod> methods;
    private final Supplier<Calls> calls;
    private final Supplier<CurrentPolicies> policies;

    LimitAdvisor(
            List<Class<?>> types,
            Map<Method, LimitedMethod> methods,
            Supplier<Calls> calls,
            Supplier<CurrentPolicies> policies) {
        this.types = types;
        this.methods = methods;
        this.calls = calls;
        this.policies = policies;
    }

    @Override
    public Pointcut getPointcut() {
        return this;
    }

    @Override
    public Advice getAdvice() {
        return this;
    }

    @Override
    public boolean matches(Method method, Class<?> targetClass) {
        return find(method).isPresent();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Intercepted intercepted = find(invocation.getMethod()).orElseThrow();
        LimitedMethod limited = intercepted.limited;
        if (limited.kind() == LimitedMethod.Kind.HANDLER) {
            CurrentRequest.Blocking request = calls.get().requestOnThisThread();
            if (request != null && request.isHandledBy(limited.method())) {
                request.admit(invocation.getArguments());
                return invocation.proceed();
            }
        }
        MethodCall call = new MethodCall(limited, policies.get().get().annotations(), invocation, calls.get());
        return intercepted.publisher == null ? call.run() : PublisherMethods.limit(call, intercepted.publisher);
    }

    private Optional<Intercepted> find(Method called) {
        return byCalled.computeIfAbsent(
                called,
                absent -> types.stream()
                        .filter(called.getDeclaringClass()::isAssignableFrom)
                        .findFirst()
                        .map(type ->
                                methods.getOrDefault(called, methods.get(AopUtils.getMostSpecificMethod(called, type))))
                        .map(limited -> new Intercepted(limited, MethodCall.publisherOf(limited.method()))));
    }
}
