package dev.ratelimit.spring.method;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.spring.method.LimitedMethod.Kind;
import dev.ratelimit.spring.policy.CompiledPolicies;
import dev.ratelimit.spring.policy.CurrentPolicies;
import dev.ratelimit.spring.policy.InvalidSettingException;
import dev.ratelimit.spring.policy.Key;
import dev.ratelimit.spring.policy.KeyedPolicy;
import dev.ratelimit.spring.policy.Resolvers;
import dev.ratelimit.text.Names;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Compiles every limited method at start-up, those of lazy beans too, so that no fault waits for a call. */
public final class MethodChecks implements SmartInitializingSingleton {
    private static final List<Key.Kind> WITHOUT_REQUEST = List.of(Key.Kind.GLOBAL, Key.Kind.ARGUMENT);
    private static final List<Key.Kind> OF_A_USER = List.of(Key.Kind.USER, Key.Kind.CLAIM);

    private final LimitedMethodsPostProcessor proxies;
    private final Map<LimitedMethod, Boolean> proxiedAtStartUp = new HashMap<>();
    private final CurrentPolicies policies;
    private final ApplicationContext context;

    public MethodChecks(LimitedMethodsPostProcessor proxies, CurrentPolicies policies, ApplicationContext context) {
        this.proxies = proxies;
        this.policies = policies;
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        proxies.requireNoneMissed();
        long calls = check(policies::get);
        context.getBean(RateLimiter.class)
                .overrides()
                .addCheck((policy, override) -> policies.get().annotations().checkOverride(policy, override));
        if (calls > 0) {
            LogFactory.getLog(MethodChecks.class).info("Methods with rate limits, beside handlers: " + calls);
        }
    }

    /** Throws {@link InvalidSettingException} for a fault, and else returns how many of the methods are no handlers. */
    public synchronized long check(Supplier<CompiledPolicies> compiled) {
        // Sorted, so that every instance gives a method's policies the same names.
        List<LimitedMethod> methods = Arrays.stream(context.getBeanDefinitionNames())
                .flatMap(name -> methodsOf(name).stream())
                .distinct()
                .sorted(Comparator.comparing(limited -> limited.type().getName() + " " + limited.method()))
                .toList();
        boolean hasRequests = context.getBeanNamesForType(Resolvers.class).length > 0;
        int calls = 0;
        for (LimitedMethod limited : methods) {
            if (limited.kind() != Kind.HANDLER) {
                compiled.get()
                        .annotations()
                        .ofCall(limited.type(), limited.method())
                        .policies()
                        .forEach(policy -> {
                            requireKey(limited, policy, hasRequests);
                        });
                calls++;
            } else if (hasRequests) {
                // Its mapping may be no bean, as with Spring Data REST, and is then compiled only by a request.
                compiled.get().annotations().check(limited.type(), limited.method());
                requireProxy(limited);
            }
        }
        return calls;
    }

    /** A handler is given a proxy only at start-up, and only if its annotations then read its arguments. */
    private void requireProxy(LimitedMethod handler) {
        boolean needed = proxies.needsProxy(handler);
        if (!proxiedAtStartUp.computeIfAbsent(handler, absent -> needed) && needed) {
            throw new InvalidSettingException(
                    handler.toString(), "its key has become an expression, which takes a restart");
        }
    }

    private List<LimitedMethod> methodsOf(String bean) {
        List<LimitedMethod> known = proxies.methodsOf(bean);
        Class<?> type = known == null ? context.getType(bean, false) : null;
        if (type == null || type.isInterface() || Proxy.isProxyClass(type)) {
            return known == null ? List.of() : known;
        }
        List<LimitedMethod> foreseen = proxies.methodsIn(ClassUtils.getUserClass(type));
        foreseen.stream().filter(proxies::needsProxy).forEach(LimitedMethod::requireOverridable);
        return foreseen;
    }

    /** A listener's thread can have a user without a request. A scheduler's has neither. */
    private static void requireKey(LimitedMethod limited, KeyedPolicy policy, boolean hasRequests) {
        boolean scheduled = limited.kind() == Kind.SCHEDULED;
        for (Key.Part part : policy.key().parts()) {
            if (!WITHOUT_REQUEST.contains(part.kind())
                    && (scheduled || !(hasRequests || OF_A_USER.contains(part.kind())))) {
                throw new InvalidSettingException(
                        limited.toString(),
                        "the policy " + Names.quote(policy.name()) + " has the key " + policy.key()
                                + ", which needs a request, and " + (scheduled ? "a scheduled run" : "this application")
                                + " has none; use the key global, or one from the arguments");
            }
        }
    }
}
