package dev.ratelimit.spring.actuate;

import dev.ratelimit.Store;
import dev.ratelimit.redis.ScriptConnector;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Drops Boot's Redis health indicator where only the limiter uses Redis. The starter's dependency switches it on, and
 * during an outage it would have every instance restarted or taken out of service. It stays if the application asks
 * for it, or has a bean that depends on Redis.
 */
final class RedisHealthDefault implements SmartInitializingSingleton {
    private static final Log LOG = LogFactory.getLog(RedisHealthDefault.class);

    private static final String SETTING = "management.health.redis.enabled";
    private static final String BOOT_INDICATOR = "redisHealthContributor";

    /** Boot 4's and Boot 3.5's, which differ only in their packages. */
    private static final List<String> REGISTRIES = List.of(
            "org.springframework.boot.health.registry.HealthContributorRegistry",
            "org.springframework.boot.health.registry.ReactiveHealthContributorRegistry",
            "org.springframework.boot.actuate.health.HealthContributorRegistry",
            "org.springframework.boot.actuate.health.ReactiveHealthContributorRegistry");

    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;

    RedisHealthDefault(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (!isBootsRedisBean(BOOT_INDICATOR) || isAskedFor() || applicationUsesRedis()) {
            return;
        }
        REGISTRIES.stream()
                .filter(name -> ClassUtils.isPresent(name, beans.getBeanClassLoader()))
                .forEach(name -> dropFrom(ClassUtils.resolveClassName(name, beans.getBeanClassLoader())));
        LOG.info("No bean but the rate limiter uses Redis, so Redis is left out of the application's health. Set "
                + SETTING + "=true to keep it in");
    }

    private boolean isAskedFor() {
        Map<String, String> groupSettings = Binder.get(environment)
                .bind("management.endpoint.health.group", Bindable.mapOf(String.class, String.class))
                .orElseGet(Map::of);
        return environment.containsProperty(SETTING)
                || groupSettings.entrySet().stream()
                        .filter(setting -> setting.getKey().contains(".include"))
                        .flatMap(setting -> Arrays.stream(setting.getValue().split(",")))
                        .anyMatch(member -> member.strip().equals("redis"));
    }

    private boolean applicationUsesRedis() {
        // After AOT processing, the indicator itself is recorded as depending on the factory.
        Set<String> seen = new HashSet<>(Set.of(BOOT_INDICATOR));
        return Arrays.stream(beans.getBeanNamesForType(RedisConnectionFactory.class))
                .anyMatch(factory -> servesApplication(factory, seen));
    }

    /** Looks through the templates and the like that Boot makes whether or not anything uses them. */
    private boolean servesApplication(String bean, Set<String> seen) {
        return Arrays.stream(beans.getDependentBeans(bean))
                .filter(seen::add)
                .filter(dependent -> !isLimiter(dependent))
                .anyMatch(dependent -> !isPlumbing(dependent) || servesApplication(dependent, seen));
    }

    private boolean isLimiter(String bean) {
        return beans.containsBean(bean)
                && (beans.isTypeMatch(bean, Store.class) || beans.isTypeMatch(bean, ScriptConnector.class));
    }

    /** Spring Data's repository support registers its beans by class, also where there is no repository. */
    private boolean isPlumbing(String bean) {
        return isBootsRedisBean(bean)
                || (beans.containsBeanDefinition(bean)
                        && Objects.toString(beans.getBeanDefinition(bean).getBeanClassName())
                                .startsWith("org.springframework.data.redis.core."));
    }

    private boolean isBootsRedisBean(String bean) {
        String maker = beans.containsBeanDefinition(bean)
                ? beans.getBeanDefinition(bean).getFactoryBeanName()
                : null;
        return maker != null && maker.startsWith("org.springframework.boot.") && maker.contains(".data.redis.");
    }

    private void dropFrom(Class<?> registryType) {
        Method unregister = ClassUtils.getMethod(registryType, "unregisterContributor", String.class);
        beans.getBeansOfType(registryType)
                .values()
                .forEach(registry -> ReflectionUtils.invokeMethod(unregister, registry, "redis"));
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            REGISTRIES.forEach(name ->
                    hints.reflection().registerTypeIfPresent(loader, name, MemberCategory.INVOKE_PUBLIC_METHODS));
        }
    }
}
