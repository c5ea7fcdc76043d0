package dev.ratelimit.spring.autoconfigure;

import dev.ratelimit.spring.policy.InvalidSettingException;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Stops start-up if Boot has put the application's caches on Redis unasked, as it does wherever there is a connection
 * factory. The starter may have brought that factory, and then every cached method would newly fail with Redis; or the
 * application had it already, and relies on a shared cache. The two look alike, and either guess would do harm.
 */
final class CacheCheck implements BeanFactoryPostProcessor {
    /** Boot's name for the bean, and for the method that makes it in each provider's configuration. */
    private static final String MANAGER = "cacheManager";

    private final Binder settings;

    CacheCheck(Environment environment) {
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
        if (!isAskedFor() && !hasRedisCacheBeans(beans, boot)) {
            throw new InvalidSettingException(
                    "spring.cache.type",
                    "it is not set, and Boot puts caches on Redis wherever there is one, as there is with the rate"
                            + " limiter. Set it to redis if the caches belong there, or else to caffeine or simple");
        }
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

    private static Class<?> type(String name, ConfigurableListableBeanFactory beans) {
        return ClassUtils.resolveClassName(name, beans.getBeanClassLoader());
    }
}
