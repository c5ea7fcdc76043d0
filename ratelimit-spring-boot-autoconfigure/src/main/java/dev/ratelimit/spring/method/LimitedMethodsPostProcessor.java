package dev.ratelimit.spring.method;

import dev.ratelimit.spring.policy.Annotations;
import dev.ratelimit.spring.policy.Calls;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.CurrentRequest;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Puts the limits in front of the beans that have limited methods, and touches no other. It is no auto-proxy creator,
 * which would also switch on the application's dormant advisors. Nor could an advisor's order say where the limit
 * belongs: Spring Retry's order and that of transactions are neighbouring numbers, and the limit goes between them.
 */
public final class LimitedMethodsPostProcessor implements BeanPostProcessor, Ordered {
    private static final @Nullable Class<?> TRANSACTIONS = ClassUtils.isPresent(
                    "org.springframework.transaction.interceptor.TransactionInterceptor", null)
            ? ClassUtils.resolveClassName("org.springframework.transaction.interceptor.TransactionInterceptor", null)
            : null;

    private final Map<Class<?>, List<LimitedMethod>> byType = new ConcurrentHashMap<>();
    private final Map<String, List<LimitedMethod>> byBean = new ConcurrentHashMap<>();
    private final ApplicationContext context;
    private final EarlyBeans early;
    private final Supplier<Calls> calls;
    private final Supplier<CurrentPolicies> policies;

    /** What it needs is looked up on the first call, since beans made this early would miss other post-processors. */
    public LimitedMethodsPostProcessor(ApplicationContext context, EarlyBeans early) {
        this.early = early;
        this.context = context;
        calls = SingletonSupplier.of(() -> context.getBean(Calls.class));
        policies = SingletonSupplier.of(() -> context.getBean(CurrentPolicies.class));
    }

    /** After the auto-proxy creator, and before {@code @Async} and {@code @Retryable} put themselves in front. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 100;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        early.endWith(name);
        // A scoped proxy passes its calls to a bean that is limited itself.
        if (bean instanceof AopInfrastructureBean || (bean instanceof Advised advised && isLimited(advised))) {
            return bean;
        }
        boolean byInterfaces = isKnownByInterfaces(bean);
        Class<?> target = targetOf(bean);
        List<Class<?>> types = typesOf(bean, target, byInterfaces);
        List<LimitedMethod> limited =
                types.stream().flatMap(type -> methodsIn(type).stream()).toList();
        if (limited.isEmpty()) {
            return bean;
        }
        byBean.put(name, limited);
        Map<Method, LimitedMethod> proxied = new HashMap<>();
        for (LimitedMethod method : limited) {
            if (needsProxy(method)) {
                requireReachable(method, bean, byInterfaces);
                proxied.put(method.method(), method);
            }
        }
        if (proxied.isEmpty()) {
            return bean;
        }
        Advisor advisor = new LimitAdvisor(types, proxied, calls, policies);
        if (bean instanceof Advised advised && !advised.isFrozen()) {
            advised.addAdvisor(position(advised, types.contains(target) && types.size() == 1), advisor);
            return bean;
        }
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(!byInterfaces);
        proxy.addAdvisor(advisor);
        return proxy.getProxy(context.getClassLoader());
    }

    /** Stops start-up if a bean that needs a proxy was created too early to get one. */
    void requireNoneMissed() {
        early.byName().forEach((name, bean) -> {
            for (Class<?> type : typesOf(bean, targetOf(bean), isKnownByInterfaces(bean))) {
                for (LimitedMethod method : methodsIn(type)) {
                    if (needsProxy(method) && !(bean instanceof AopInfrastructureBean)) {
                        throw method.unreachable(
                                "its bean '" + name + "' is created early, as or for a post-processor",
                                "inject it there with @Lazy or an ObjectProvider");
                    }
                }
            }
        });
    }

    /** The limited methods of a bean that has been made, or null if it has not or has none. */
    @Nullable
    List<LimitedMethod> methodsOf(String bean) {
        return byBean.get(bean);
    }

    /** Spring MVC shows a handler's arguments only to advice. WebFlux's adapter sees them without a proxy. */
    boolean needsProxy(LimitedMethod limited) {
        return limited.kind() != LimitedMethod.Kind.HANDLER
                || (Annotations.readArguments(limited.type(), limited.method(), context.getEnvironment())
                        && context.getBeanNamesForType(CurrentRequest.Finder.class, true, false).length > 0);
    }

    List<LimitedMethod> methodsIn(Class<?> type) {
        return type.getName().startsWith("org.springframework.")
                        || type.getName().startsWith("java.")
                ? List.of()
                : byType.computeIfAbsent(type, LimitedMethod::in);
    }

    private static boolean isKnownByInterfaces(Object bean) {
        return Proxy.isProxyClass(bean.getClass()) || ClassUtils.isLambdaClass(bean.getClass());
    }

    private static Class<?> targetOf(Object bean) {
        return ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
    }

    /**
     * The interfaces that only the proxy implements, as an HTTP client's or a repository's, and then the class behind
     * it.
     */
    private static List<Class<?>> typesOf(Object bean, Class<?> target, boolean byInterfaces) {
        boolean hasClass = !Proxy.isProxyClass(target) && !ClassUtils.isLambdaClass(target) && !target.isInterface();
        List<Class<?>> types = new ArrayList<>();
        if (byInterfaces) {
            Arrays.stream(bean.getClass().getInterfaces())
                    .filter(type -> !hasClass || !type.isAssignableFrom(target))
                    .filter(type -> !type.getName().startsWith("org.springframework."))
                    .forEach(types::add);
        }
        if (hasClass) {
            types.add(target);
        }
        return types;
    }

    private static void requireReachable(LimitedMethod limited, Object bean, boolean byInterfaces) {
        if (!byInterfaces) {
            limited.requireOverridable();
        } else if (Arrays.stream(bean.getClass().getInterfaces())
                .flatMap(type -> Arrays.stream(type.getMethods()))
                .filter(method -> !Modifier.isStatic(method.getModifiers()))
                .noneMatch(method -> method.equals(limited.method())
                        || AopUtils.getMostSpecificMethod(method, limited.type())
                                .equals(limited.method()))) {
            throw limited.unreachable("it is on none of the interfaces that its bean is proxied by", "add it to one");
        }
    }

    /**
     * Just outside a transaction, and else innermost. Without a class behind the proxy, the last advice does the work.
     */
    private static int position(Advised advised, boolean endsInTarget) {
        Advisor[] advisors = advised.getAdvisors();
        for (int i = 0; i < advisors.length && endsInTarget; i++) {
            if (TRANSACTIONS != null && TRANSACTIONS.isInstance(advisors[i].getAdvice())) {
                return i;
            }
        }
        return endsInTarget ? advisors.length : 0;
    }

    private static boolean isLimited(Advised advised) {
        return Arrays.stream(advised.getAdvisors()).anyMatch(LimitAdvisor.class::isInstance);
    }
}
