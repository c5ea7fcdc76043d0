package dev.ratelimit.spring.method;

import static dev.ratelimit.spring.policy.Annotations.annotationsOn;

import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.policy.Annotations;
import dev.ratelimit.spring.policy.InvalidSettingException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A method that {@link RateLimited} applies to.
 *
 * @param type the bean's class, or its interface if nothing stands behind the proxy
 */
record LimitedMethod(Class<?> type, Method method, Kind kind) {
    enum Kind {
        /** Charged with its request. It needs a proxy only if its limits read its arguments. */
        HANDLER,
        /** A method of an HTTP service interface, whose calls go out. */
        HTTP_CLIENT,
        SCHEDULED,
        OTHER
    }

    /** By name, since an application that is no web application may lack the class. */
    private static final List<String> MAPPINGS = List.of(
            "org.springframework.web.bind.annotation.RequestMapping",
            "org.springframework.web.service.annotation.HttpExchange");

    /** The container calls their methods, which are none of the work that a class's annotation means. */
    private static final List<Class<?>> CALLBACKS = List.of(
            Object.class,
            AutoCloseable.class,
            SmartLifecycle.class,
            InitializingBean.class,
            SmartInitializingSingleton.class,
            DisposableBean.class);

    private static final List<String> CALLED_ON_THE_TARGET =
            List.of("jakarta.annotation.PostConstruct", "jakarta.annotation.PreDestroy");

    /** Throws for a class's annotation that applies to no method. */
    static List<LimitedMethod> in(Class<?> type) {
        List<Method> methods = methodsOf(type);
        boolean classIsLimited = annotationsOn(type).isPresent(RateLimited.class);
        // A controller's annotation is for its handlers, and not for its exception handlers and helpers.
        boolean coversAll = classIsLimited && methods.stream().noneMatch(method -> isHandler(type, method));
        List<LimitedMethod> limited = methods.stream()
                .filter(method -> Annotations.isOnMethod(type, method)
                        || (classIsLimited && (coversAll ? isWork(type, method) : isHandler(type, method))))
                .map(method -> new LimitedMethod(type, method, kindOf(type, method)))
                .toList();
        if (classIsLimited && limited.isEmpty()) {
            throw new InvalidSettingException(
                    "@RateLimited on " + type.getName(),
                    "the class has no method that a proxy could limit; remove the annotation");
        }
        return limited;
    }

    /** Stops start-up unless calls through a subclass of the bean's class reach the method. */
    void requireOverridable() {
        if (Modifier.isFinal(type.getModifiers())) {
            throw unreachable("its class is final", "remove that, or in Kotlin make the class open");
        }
        int modifiers = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (modifiers != 0) {
            throw unreachable("it is " + Modifier.toString(modifiers), "remove that");
        }
        if (!Modifier.isPublic(method.getModifiers())
                && !Modifier.isProtected(method.getModifiers())
                && !method.getDeclaringClass().getPackageName().equals(type.getPackageName())) {
            throw unreachable("it is package-private in another package", "make it public");
        }
        if (kind == Kind.HANDLER
                && (annotationsOn(method).isPresent(Async.class)
                        || annotationsOn(type).isPresent(Async.class))) {
            throw unreachable("@Async gives it its arguments apart from its request", "move @Async to a service");
        }
        if (isCalledOnTheTarget(method)) {
            throw unreachable("Spring calls it on the bean itself", "move the work to another bean");
        }
    }

    InvalidSettingException unreachable(String reason, String remedy) {
        return new InvalidSettingException(
                toString(),
                reason + ", so no proxy can limit it; " + remedy + ", or call RateLimiter.tryAcquire in the method");
    }

    private static List<Method> methodsOf(Class<?> type) {
        try {
            Method[] declared = ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS);
            // Only getMethods has the default methods of an interface's own super-interfaces.
            return Stream.concat(Arrays.stream(declared), Arrays.stream(type.getMethods()))
                    .map(method -> BridgeMethodResolver.findBridgedMethod(
                            type.isInterface() ? method : ClassUtils.getMostSpecificMethod(method, type)))
                    .filter(method -> method.getDeclaringClass() != Object.class)
                    .distinct()
                    .toList();
        } catch (IllegalStateException | LinkageError optionalDependencyMissing) {
            // Spring could not proxy this class either, so it is a library's.
            return List.of();
        }
    }

    private static boolean isWork(Class<?> type, Method method) {
        return !Modifier.isPrivate(method.getModifiers())
                && !Modifier.isStatic(method.getModifiers())
                && !annotationsOn(method).isPresent(RateLimited.Exempt.class)
                && !isCalledOnTheTarget(method)
                && CALLBACKS.stream()
                        .noneMatch(callbacks -> callbacks.isAssignableFrom(type)
                                && ClassUtils.hasMethod(callbacks, method.getName(), method.getParameterTypes()));
    }

    private static boolean isCalledOnTheTarget(Method method) {
        return CALLED_ON_THE_TARGET.stream().anyMatch(annotationsOn(method)::isPresent);
    }

    /** An HTTP client is made from an interface with the same mappings as a controller's. */
    private static Kind kindOf(Class<?> type, Method method) {
        if (MAPPINGS.stream().anyMatch(annotationsOn(method)::isPresent)) {
            return type.isInterface() && !annotationsOn(type).isPresent(Controller.class)
                    ? Kind.HTTP_CLIENT
                    : Kind.HANDLER;
        }
        return annotationsOn(method).isPresent(Scheduled.class) ? Kind.SCHEDULED : Kind.OTHER;
    }

    private static boolean isHandler(Class<?> type, Method method) {
        return kindOf(type, method) == Kind.HANDLER;
    }

    @Override
    public String toString() {
        return Annotations.describe(type, method);
    }
}
