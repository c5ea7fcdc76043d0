package dev.ratelimit.spring.autoconfigure;

import static dev.ratelimit.spring.policy.Annotations.annotationsOn;

import dev.ratelimit.spring.RateLimited;
import dev.ratelimit.spring.http.RouteInspector;
import dev.ratelimit.spring.policy.InvalidSettingException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Stops start-up for a {@link RateLimited} that no request can reach, as on a service, where it would do nothing. */
final class StrayAnnotations {
    /** By name, since an application that is no web application may lack the class. */
    private static final List<String> MAPPINGS = List.of(
            "org.springframework.web.bind.annotation.RequestMapping",
            "org.springframework.web.service.annotation.HttpExchange");

    private static final String REMEDY =
            "; move the annotation to a controller's handler method, or call RateLimiter.tryAcquire";

    private StrayAnnotations() {}

    /** Also checks the annotations on handlers whose mapping is no bean, as with Spring Data REST. */
    static void check(ConfigurableListableBeanFactory beans) {
        RouteInspector inspector = beans.getBeanProvider(RouteInspector.class).getIfAvailable();
        Arrays.stream(beans.getBeanDefinitionNames())
                .map(name -> targetType(beans, name))
                .filter(Objects::nonNull)
                .map(ClassUtils::getUserClass)
                .filter(type -> !type.getName().startsWith("org.springframework."))
                .distinct()
                .forEach(type -> check(type, inspector));
    }

    /** An interface proxy's class lacks the annotations of the class behind it. */
    private static @Nullable Class<?> targetType(ConfigurableListableBeanFactory beans, String name) {
        Class<?> type = beans.getType(name, false);
        return type != null && Proxy.isProxyClass(type) ? AutoProxyUtils.determineTargetClass(beans, name) : type;
    }

    private static void check(Class<?> type, @Nullable RouteInspector inspector) {
        Method[] methods;
        try {
            methods = ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS);
        } catch (IllegalStateException | LinkageError optionalDependencyMissing) {
            // Spring MVC could not have read this class either, so it is a library's and no controller.
            return;
        }
        boolean classIsLimited = isLimited(type);
        for (Method method : methods) {
            if (inspector != null && (classIsLimited || isLimited(method)) && isHandler(type, method)) {
                inspector.checkAnnotations(type, method);
            }
            if (isLimited(method) && !isHandler(type, method)) {
                throw new InvalidSettingException(
                        "@RateLimited on " + nameOf(type) + "." + method.getName() + "()",
                        "the method is no request handler, so nothing would be limited" + REMEDY);
            }
        }
        if (classIsLimited && Arrays.stream(methods).noneMatch(method -> isHandler(type, method))) {
            throw new InvalidSettingException(
                    "@RateLimited on " + nameOf(type),
                    "the class has no request handlers, so nothing would be limited" + REMEDY);
        }
    }

    private static String nameOf(Class<?> type) {
        return (Proxy.isProxyClass(type) ? type.getInterfaces()[0] : type).getName();
    }

    private static boolean isLimited(AnnotatedElement element) {
        return annotationsOn(element).isPresent(RateLimited.class);
    }

    /** An HTTP client is made from an interface with the same mappings as a controller's. */
    private static boolean isHandler(Class<?> type, Method method) {
        boolean client = (type.isInterface() || Proxy.isProxyClass(type))
                && !annotationsOn(type).isPresent(Controller.class);
        return !client && MAPPINGS.stream().anyMatch(annotationsOn(method)::isPresent);
    }
}
