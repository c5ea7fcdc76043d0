package dev.ratelimit.spring.autoconfigure;

import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Keeps an application's caches in memory unless it asks for Redis. Boot prefers Redis wherever there is a connection
 * factory, which the starter brings, and every cached method would then fail with Redis. Setting a default {@code
 * spring.cache.type} instead would also displace the providers that Boot ranks above Redis.
 */
final class CacheDefault implements BeanFactoryPostProcessor {
    private static final Log LOG = LogFactory.getLog(CacheDefault.class);

    /** Boot's name for the bean, and for the method that makes it in each provider's configuration. */
    private static final String MANAGER = "cacheManager";

    private final Binder settings;

    CacheDefault(Environment environment) {
        settings = Binder.get(environment);
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        String maker = beans.containsBeanDefinition(MANAGER)
                ? beans.getBeanDefinition(MANAGER).getFactoryBeanName()
                : null;
        if (maker == null
                || !maker.startsWith("org.springframework.boot.")
                || !maker.endsWith(".RedisCacheConfiguration")) {
            return;
        }
        // Boot 4 and Boot 3.5 keep the same classes in different packages.
        String boot = ClassUtils.getPackageName(maker) + ".";
        if (isAskedFor() || hasRedisCacheBeans(beans, boot)) {
            return;
        }
        String provider =
                ClassUtils.isPresent("org.cache2k.extra.spring.SpringCache2kCacheManager", beans.getBeanClassLoader())
                        ? "Cache2k"
                        : "Caffeine";
        makeManagerWith(type(boot + provider + "CacheConfiguration", beans), (BeanDefinitionRegistry) beans);
        LOG.warn(
                "Redis may be here only for the rate limiter, so the application's caches stay in memory (" + provider
                        + "). Set spring.cache.type=redis to share them through Redis, or name another type to end this warning");
    }

    private boolean isAskedFor() {
        return settings.bind("spring.cache.type", String.class).isBound()
                || settings.bind("spring.cache.redis", Bindable.mapOf(String.class, String.class))
                        .isBound();
    }

    private static boolean hasRedisCacheBeans(ConfigurableListableBeanFactory beans, String boot) {
        Class<?> manager = type("org.springframework.data.redis.cache.RedisCacheManager", beans);
        return Stream.of(
                        ResolvableType.forClass(
                                type("org.springframework.data.redis.cache.RedisCacheConfiguration", beans)),
                        ResolvableType.forClass(type(boot + "RedisCacheManagerBuilderCustomizer", beans)),
                        ResolvableType.forClassWithGenerics(type(boot + "CacheManagerCustomizer", beans), manager))
                .anyMatch(type -> beans.getBeanNamesForType(type, true, false).length > 0);
    }

    /** Boot's own configuration makes it, so that {@code spring.cache.*} and customizers apply. */
    private static void makeManagerWith(Class<?> configuration, BeanDefinitionRegistry registry) {
        RootBeanDefinition manager = new RootBeanDefinition();
        manager.setFactoryBeanName(configuration.getName());
        manager.setUniqueFactoryMethodName(MANAGER);
        manager.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        registry.registerBeanDefinition(configuration.getName(), new RootBeanDefinition(configuration));
        registry.removeBeanDefinition(MANAGER);
        registry.registerBeanDefinition(MANAGER, manager);
    }

    private static Class<?> type(String name, ConfigurableListableBeanFactory beans) {
        return ClassUtils.resolveClassName(name, beans.getBeanClassLoader());
    }
}
