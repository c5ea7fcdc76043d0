package dev.ratelimit.spring.reactive;

import dev.ratelimit.spring.http.HttpAdmission;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.core.PriorityOrdered;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.result.method.InvocableHandlerMethod;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * The last stage: it charges for the handler that was really reached, after a forward or a wrong forecast. WebFlux has
 * no interceptors, so this is the first of its handler adapters, and passes an admitted request to the one that fits.
 */
final class HandlerStage implements HandlerAdapter, PriorityOrdered, SmartInitializingSingleton {
    private final ApplicationContext context;

    /** Actuator's own port has adapters of its own, and inherits this one. */
    private final Map<ApplicationContext, List<HandlerAdapter>> adapters = new ConcurrentHashMap<>();

    /** The handlers that have been reached, and whose limits read their arguments. */
    private final Set<Method> withArgumentStage = ConcurrentHashMap.newKeySet();

    private volatile List<HandlerDecorator> decorators = List.of();

    HandlerStage(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        decorators =
                context.getBeanProvider(HandlerDecorator.class).orderedStream().toList();
        for (HandlerAdapter adapter : adaptersOf(context)) {
            if (adapter instanceof RequestMappingHandlerAdapter) {
                watchExceptions(adapter);
            }
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public boolean supports(Object handler) {
        return true;
    }

    @Override
    public Mono<HandlerResult> handle(ServerWebExchange exchange, Object handler) {
        LimitedExchange limited = LimitedExchange.of(exchange);
        return limited == null
                ? invoke(exchange, handler)
                : limited.admit(
                        HttpAdmission.Stage.HANDLER,
                        exchange,
                        handler,
                        () -> invokeAdmitted(limited, exchange, handler));
    }

    private Mono<HandlerResult> invokeAdmitted(LimitedExchange limited, ServerWebExchange exchange, Object handler) {
        if (limited.admission().route().readsArguments() && handler instanceof HandlerMethod method) {
            withArgumentStage.add(method.getMethod());
        }
        return invoke(exchange, handler);
    }

    /** The adapter asks its finder for each request's handler, with the resolvers of its arguments. */
    private Advisor argumentStages() {
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> {
            Object made = call.proceed();
            if (made instanceof InvocableHandlerMethod handler && withArgumentStage.contains(handler.getMethod())) {
                ArgumentStage.install(handler);
            }
            return made;
        });
        advisor.setMappedName("getRequestMappingMethod");
        return advisor;
    }

    private Mono<HandlerResult> invoke(ServerWebExchange exchange, Object handler) {
        for (HandlerAdapter adapter :
                adaptersOf(Objects.requireNonNullElse(exchange.getApplicationContext(), context))) {
            if (adapter.supports(handler)) {
                Mono<HandlerResult> invocation = Mono.defer(() -> adapter.handle(exchange, handler));
                for (HandlerDecorator decorator : decorators) {
                    invocation = decorator.around(handler, exchange, invocation);
                }
                return invocation;
            }
        }
        return Mono.error(new IllegalStateException("No HandlerAdapter: " + handler));
    }

    private List<HandlerAdapter> adaptersOf(ApplicationContext server) {
        return adapters.computeIfAbsent(
                server,
                absent ->
                        BeanFactoryUtils.beansOfTypeIncludingAncestors(server, HandlerAdapter.class, true, false)
                                .values()
                                .stream()
                                .filter(adapter -> adapter != this)
                                .sorted(AnnotationAwareOrderComparator.INSTANCE)
                                .toList());
    }

    /**
     * A catch-all {@code @ExceptionHandler} would turn {@code Decision.orThrow()} or a wrong password into a 500. The
     * adapter calls such handlers itself and has no hook before that, so this listens in where it looks for one. For a
     * refusal it finds none, and the error goes on to the limiter's filter.
     */
    private void watchExceptions(HandlerAdapter adapter) {
        DirectFieldAccessor fields = new DirectFieldAccessor(adapter);
        Object finder = Objects.requireNonNull(fields.getPropertyValue("methodResolver"));
        NameMatchMethodPointcutAdvisor listener = new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> {
            if (call.getArguments()[0] instanceof Throwable thrown
                    && call.getArguments()[1] instanceof ServerWebExchange exchange) {
                LimitedExchange limited = LimitedExchange.of(exchange);
                if (limited != null && limited.isRefusal(thrown)) {
                    return null;
                }
            }
            return call.proceed();
        });
        listener.setMappedName("getExceptionHandlerMethod");
        ProxyFactory proxy = new ProxyFactory(finder);
        proxy.setProxyTargetClass(true);
        proxy.addAdvisors(listener, argumentStages());
        // The other methods are called for every request. Frozen, the proxy passes them straight on.
        proxy.setFrozen(true);
        fields.setPropertyValue(
                "methodResolver", proxy.getProxy(finder.getClass().getClassLoader()));
    }
}
