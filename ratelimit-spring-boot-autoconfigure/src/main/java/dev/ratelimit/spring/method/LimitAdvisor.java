package dev.ratelimit.spring.method;

import dev.ratelimit.spring.policy.Annotations;
import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.CurrentRequest;
import dev.ratelimit.spring.policy.MethodLimits;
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
    private record Compiled(Annotations by, MethodLimits limits) {}

    private final class Intercepted {
        final LimitedMethod limited;
        final @Nullable ReactiveAdapter publisher;
        private volatile @Nullable Compiled compiled;

        Intercepted(LimitedMethod limited) {
            this.limited = limited;
            publisher = MethodCall.publisherOf(limited.method());
        }

        MethodCall callOf(MethodInvocation invocation) {
            return new MethodCall(limited, limits(), invocation, calls.get());
        }

        /** They are kept until a refresh replaces the annotations. */
        private MethodLimits limits() {
            Annotations current = policies.get().get().annotations();
            Compiled known = compiled;
            if (known == null || known.by != current) {
                known = new Compiled(
                        current,
                        limited.kind() == LimitedMethod.Kind.HANDLER
                                ? current.of(limited.type(), limited.method(), limited.method()::getName)
                                : current.ofCall(limited.type(), limited.method()));
                compiled = known;
            }
            return known.limits;
        }
    }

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
        return intercepted.publisher == null
                ? intercepted.callOf(invocation).run()
                : PublisherMethods.limit(() -> intercepted.callOf(invocation), intercepted.publisher);
    }

    private Optional<Intercepted> find(Method called) {
        return byCalled.computeIfAbsent(
                called,
                absent -> types.stream()
                        .filter(called.getDeclaringClass()::isAssignableFrom)
                        .findFirst()
                        .map(type ->
                                methods.getOrDefault(called, methods.get(AopUtils.getMostSpecificMethod(called, type))))
                        .map(Intercepted::new));
    }
}
